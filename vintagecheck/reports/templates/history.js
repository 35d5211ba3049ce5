"use strict";
// Route: #run=ID.
const HOURS = Array.from({ length: 24 }, (_, hour) => String(hour).padStart(2, "0"));
const DAILY_OR_LONGER = /(d|w|mo)$/;
const runsById = new Map(data.runs.map((run) => [String(run.id), run]));

const groupRecords = (records, ...fields) => [...Map.groupBy(records, (record) => JSON.stringify(fields.map((field) => record[field]))).values()];
const formatTime = (timestamp) => timestamp.slice(0, "2000-01-01T00:00:00".length).replace("T", " ");
const getDay = ({ bucket }) => bucket.slice(0, "2000-01-01".length);
const getHour = ({ bucket }) => bucket.match(/T(\d\d)/)?.[1] ?? HOURS[0];
const listRunFindings = (runId) => (data.findingIndices[runId] ?? []).map((index) => data.findings[index]);
const createRunFindingList = (findings) => createFindingList(findings, ([status, , text]) => createFindingItem(status, text));

function createBlock(tagName, status, title, properties, text = "") {
  const attributes = { className: `block ${status}`, title, ariaLabel: `${title}: ${status}`, ...properties };
  return createElement(tagName, attributes, status === "fail" ? `×${text}` : text);
}

function showVerdicts() {
  for (const runs of groupRecords(data.runs, "command", "name")) {
    const blocks = runs.map((run) => createBlock("a", run.verdict, formatTime(run.time), { href: `#run=${run.id}` }));
    getElement("verdicts").append(
      createElement("h3", {}, `${runs[0].command} ${runs[0].name}`),
      createElement("div", { className: "blocks" }, blocks),
    );
  }
}

function showRunRoute(route) {
  const run = runsById.get(route.get("run"));
  const panel = getElement("run");
  for (const block of getElement("verdicts").querySelectorAll("a")) block.classList.toggle("selected", block.hash === location.hash);
  panel.replaceChildren();
  if (!run) return null;
  const findings = listRunFindings(run.id);
  panel.append(
    createElement("h2", {}, `${run.command} ${run.name}, ${formatTime(run.time)} UTC: ${run.verdict}`),
    findings.length ? createRunFindingList(findings) : createNote("No errors or warnings."),
  );
  return panel;
}

/** Return a row of blocks for each day, with a block for each hour; or one block for each bucket of a day or more. */
function createBucketSection(buckets) {
  const { name, every } = buckets[0];
  const panel = createElement("div", { className: "deltas" });
  const createBucketBlock = (members, title, text) => {
    const status = members.some((bucket) => bucket.status === "fail") ? "fail" : "pass";
    return createBlock("button", status, title, { onclick: () => showAttempts(panel, members) }, text);
  };
  const createDayRow = ([day, members]) => {
    const bucketsByHour = Map.groupBy(members, getHour);
    const blocks = HOURS.map((hour) => (bucketsByHour.has(hour)
      ? createBucketBlock(bucketsByHour.get(hour), `${day} ${hour}:00`, hour)
      : createElement("span", { className: "block untested", title: `${day} ${hour}:00: not checked` })));
    return createElement("div", { className: "day" }, createElement("span", {}, day), createElement("div", { className: "blocks" }, blocks));
  };
  const days = [...Map.groupBy(buckets, getDay)].reverse();
  const grid = DAILY_OR_LONGER.test(every)
    ? createElement("div", { className: "blocks" }, days.map(([day, members]) => createBucketBlock(members, day, day)))
    : days.map(createDayRow);
  const failing = buckets.filter((bucket) => bucket.status === "fail");
  const showFailing = createElement("button", { className: "link", onclick: () => showAttempts(panel, failing) }, `Show ${formatCount(failing.length, "failing bucket")}`);
  return createElement(
    "section",
    {},
    createElement("h2", {}, `${name}, every ${every}`),
    createNote("Newest day first. Select a block for its deltas. ", failing.length ? showFailing : ""),
    createElement("div", { className: "scroll" }, grid),
    panel,
  );
}

function showAttempts(panel, buckets) {
  const { name, every } = buckets[0];
  const labelsByStart = new Map(buckets.map((bucket) => [bucket.bucket_utc, bucket.bucket]));
  const attempts = data.attempts.filter((attempt) => attempt.name === name && attempt.every === every && labelsByStart.has(attempt.bucket_utc)).reverse();
  const rows = attempts.map((attempt) => [
    labelsByStart.get(attempt.bucket_utc), formatTime(runsById.get(String(attempt.run)).time),
    attempt.measure, attempt.source, attempt.target, attempt.delta, createTag(attempt.status),
  ]);
  const findings = groupRecords(attempts, "bucket_utc").flatMap(([latest]) =>
    listRunFindings(latest.run).filter(([, level]) => level === labelsByStart.get(latest.bucket_utc)));
  panel.replaceChildren(createTable(["bucket", "checked (UTC)", "measure", "source", "target", "delta", "status"], rows), createRunFindingList(findings));
  fitTables();
  panel.scrollIntoView({ block: "nearest" });
}

function createHistoryChart(title, points, getLabel, markerName) {
  const getColumn = (field) => points.map((point) => point[field] ?? null);
  const flagged = [...points.keys()].filter((index) => points[index].status === "fail");
  const traces = { value: getColumn("value") };
  return createChart({ title, x: points.map(getLabel), traces, lower: getColumn("lower"), upper: getColumn("upper"), markers: { [markerName]: flagged } });
}

function showHistoryCharts() {
  const isFailing = (points) => points.at(-1).status === "fail";
  const ordered = data.trends.toSorted((first, second) => first.partition.localeCompare(second.partition, "en", { numeric: true }));
  const trends = groupRecords(ordered, "name", "measure", "labels").sort((first, second) => isFailing(second) - isFailing(first)).map((points) => {
    const { name, measure, labels } = points[0];
    return createHistoryChart(`${name}: ${measure}${labels === null ? "" : ` for ${labels}`}`, points, (point) => point.partition, "outside range");
  });
  const snapshots = groupRecords(data.snapshots, "name", "measure").map((totals) => {
    const points = totals.map((total) => ({ ...total, status: runsById.get(String(total.run)).verdict }));
    return createHistoryChart(`${totals[0].name}: total ${totals[0].measure} by snapshot`, points, (point) => `run ${point.run}`, "failed run");
  });
  getElement("trends").lastChild.append(...trends, ...snapshots);
  getElement("trends").hidden = trends.length + snapshots.length === 0;
}

showVerdicts();
getElement("grids").append(...groupRecords(data.buckets, "name", "every").map(createBucketSection));
showHistoryCharts();
startRouter(showRunRoute);
