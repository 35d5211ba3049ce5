"""Runs datacompy on a census-like pair, in a separate virtual environment. Usage: run_datacompy.py OLD NEW KEY LEVEL"""

import sys
import warnings

import datacompy
import polars as pl

warnings.simplefilter("ignore")
old_path, new_path, *join_columns = sys.argv[1:]
print(datacompy.PolarsCompare(pl.read_csv(old_path), pl.read_csv(new_path), join_columns=join_columns).report()[:100])
