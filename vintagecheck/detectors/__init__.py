"""One module for each family of defect. Every `@detector` in this package is run, in no particular order."""
