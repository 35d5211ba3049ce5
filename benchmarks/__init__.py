"""Speed and detection benchmarks. docs/performance.md and docs/detection.md give their results."""
