"""Copies a Parquet file as PyArrow writes it by default: one large row group, and a dictionary tried on each column."""

import sys

import pyarrow.parquet as pq

pq.write_table(pq.read_table(sys.argv[1]), sys.argv[2])
