# Paths are relative to this file.
sources:
  lake:
    engine: duckdb
    tables:
      orders: ./orders
    roots: [./exports] # where read_parquet() may look, besides the tables

sampling:
  rate: 0.01 # 1 reruns every query
