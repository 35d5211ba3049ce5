"""Paths of the test inputs, and a writer for small ones."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
DEMO = [ROOT / "fixtures/census/old.csv", ROOT / "fixtures/census/new.csv", "--key", "CODE", "--level", "GEO"]


def write_file(name, content):
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
