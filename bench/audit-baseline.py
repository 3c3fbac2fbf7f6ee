"""The footer audit that one would write with PyArrow: each row group's min and max against its statistics."""

import pathlib
import sys
import time

import pyarrow.compute as pc
import pyarrow.parquet as pq

started = time.perf_counter()
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.parquet")):
    file = pq.ParquetFile(path)
    for number in range(file.num_row_groups):
        claims = file.metadata.row_group(number)
        # Decodes the columns on all cores.
        for index, column in enumerate(file.read_row_group(number).columns):
            claimed = claims.column(index).statistics
            actual = pc.min_max(column).as_py()
            assert claimed.min <= actual["min"] and actual["max"] <= claimed.max
print((time.perf_counter() - started) * 1000)
