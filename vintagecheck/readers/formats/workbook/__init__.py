"""The file formats of workbooks, each read into the same kind of sheet."""
