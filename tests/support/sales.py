"""A small table of sales, and its snapshot."""

from datetime import date

import polars as pl

import vintagecheck


def build_sales(days, amount=100.0):
    return pl.DataFrame([{"day": date(2024, 1, day), "shop": shop, "amount": amount} for day in days for shop in "ab"])


def take_snapshot(table, **options):
    return vintagecheck.snapshot(table, name="sales", by="day", detail="shop", sum="amount", store="s.db", **options)
