# Paths are relative to this file.
sources:
  lake:
    engine: duckdb
    tables:
      orders: ./orders
    # roots: [./exports] # where read_parquet() may look, besides the tables

sampling:
  rate: 1 # reruns every query; the default of 0.01 suits production
