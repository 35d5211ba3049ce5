CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL UNIQUE,
    command TEXT NOT NULL,
    name TEXT NOT NULL,
    time TEXT NOT NULL,
    verdict TEXT NOT NULL,
    errors INTEGER NOT NULL,
    warnings INTEGER NOT NULL,
    manifest TEXT NOT NULL
);
CREATE INDEX runs_by_name ON runs (command, name, id);
CREATE TABLE findings (
    run INTEGER NOT NULL REFERENCES runs,
    "check" TEXT NOT NULL,
    severity TEXT NOT NULL,
    variable TEXT,
    level TEXT,
    count INTEGER NOT NULL,
    summary TEXT NOT NULL,
    accepted TEXT
);
CREATE INDEX findings_by_run ON findings (run);
CREATE TABLE validation_attempts (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    bucket TEXT NOT NULL,
    bucket_utc TEXT NOT NULL,
    every TEXT NOT NULL,
    measure TEXT NOT NULL,
    source REAL,
    target REAL,
    delta REAL,
    status TEXT NOT NULL,
    partial INTEGER NOT NULL
);
CREATE INDEX attempts_by_bucket ON validation_attempts (name, bucket_utc);
CREATE TABLE validation (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    bucket TEXT NOT NULL,
    bucket_utc TEXT NOT NULL,
    every TEXT NOT NULL,
    measure TEXT NOT NULL,
    source REAL,
    target REAL,
    delta REAL,
    status TEXT NOT NULL,
    partial INTEGER NOT NULL,
    PRIMARY KEY (name, every, bucket_utc, measure)
);
CREATE TABLE snapshots (
    run INTEGER PRIMARY KEY REFERENCES runs,
    name TEXT NOT NULL,
    good INTEGER NOT NULL,
    by_columns TEXT NOT NULL,
    detail_columns TEXT NOT NULL
);
CREATE TABLE snapshot_values (
    run INTEGER NOT NULL REFERENCES runs,
    grain TEXT NOT NULL,
    labels TEXT NOT NULL,
    measure TEXT NOT NULL,
    value REAL
);
CREATE INDEX snapshot_values_by_run ON snapshot_values (run);
CREATE TABLE trend_points (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    measure TEXT NOT NULL,
    labels TEXT,
    "partition" TEXT NOT NULL,
    value REAL,
    mean REAL,
    lower REAL,
    upper REAL,
    status TEXT NOT NULL
)
