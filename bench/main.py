"""Prints Markdown tables for the suites that are named, or for all."""

import argparse
import importlib

from harness import DATA

SUITES = [
    "db_benchmark",
    "tpch",
    "tpch_large",
    "tpch_graph",
    "verbs",
    "files",
    "tables",
    "closures",
    "cells",
    "kernel",
    "pictures",
    "explorer",
    "pipelines",
    "graphs",
    "gap",
    "communities",
    "memory",
    "large_tables",
    "cluster",
    "cluster_tpch",
    "cluster_graphs",
    "cluster_bytes",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", choices=[*SUITES, []])
DATA.mkdir(parents=True, exist_ok=True)
for suite in parser.parse_args().suites or SUITES:
    importlib.import_module(suite).run()
