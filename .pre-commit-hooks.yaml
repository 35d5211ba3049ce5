- id: vintagecheck
  name: vintagecheck
  description: Compare each staged table with its version in HEAD.
  entry: vintagecheck pre-commit --against HEAD
  language: python
  files: (?i)\.(csv|tsv|parquet|xlsx)$
  require_serial: true
