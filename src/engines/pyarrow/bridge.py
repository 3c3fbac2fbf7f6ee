"""Runs reads for prunewatch in the user's own Python. It decides nothing.

Each line on stdin is a request in JSON. Each answer on stdout is frames: a letter, a length in 4 bytes, and that much.
A is an Arrow stream of one batch, and J is JSON, which ends the answer.
"""

import datetime
import decimal
import json
import os
import queue
import re
import struct
import sys
import threading

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

OVER_MEMORY = 3
requests = queue.Queue()
memory_limit = float("inf")


def send(kind, payload):
    sys.stdout.buffer.write(kind + struct.pack("<I", len(payload)))
    sys.stdout.buffer.write(payload)
    sys.stdout.buffer.flush()


def listen():
    """When prunewatch's process is killed, this one ends too, even in the middle of a read."""
    for line in sys.stdin.buffer:
        requests.put(json.loads(line))
    os._exit(0)


def watch_memory():
    while not threading.Event().wait(0.05):
        if pa.total_allocated_bytes() > memory_limit:
            os._exit(OVER_MEMORY)


def typed(value, kind):
    """JSON has no times and no decimals, so the column's type says how to read a value."""
    if isinstance(value, list):
        return [typed(item, kind) for item in value]
    if isinstance(value, dict) and "hex" in value:
        return bytes.fromhex(value["hex"])
    if isinstance(value, dict):
        text = value["number"]
        return decimal.Decimal(text) if pa.types.is_decimal(kind) else int(text) if text.lstrip("-").isdigit() else float(text)
    if isinstance(value, str) and pa.types.is_decimal(kind):
        return decimal.Decimal(value)
    if isinstance(value, str) and pa.types.is_temporal(kind):
        return moment(value, kind)
    return value


def moment(text, kind):
    """The object that the application had, which may be finer than the column. Python's own end at microseconds."""
    if re.search(r"\.\d{7}", text):
        return pa.scalar(text).cast(pa.timestamp("ns", getattr(kind, "tz", None)))
    if pa.types.is_time(kind):
        return datetime.time.fromisoformat(text)
    parsed = datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))
    return parsed.date() if pa.types.is_date(kind) and len(text) == 10 else parsed


def bytes_read():
    try:
        with open("/proc/self/io") as counters:
            return int(counters.readline().split()[1])
    except OSError:
        return None


def plan(files, root, columns, filters, prune):
    dataset = ds.dataset(files, format="parquet", partitioning="hive", partition_base_dir=root)
    filters = [[(name, op, typed(value, dataset.schema.field(name).type)) for name, op, value in each] for each in filters]
    condition = pq.filters_to_expression(filters) if filters else None
    if prune:
        return dataset, condition, dataset.scanner(columns=columns, filter=condition)
    # The scan is told of no filter, so it has nothing to hold statistics or partitions against.
    used = (dataset.schema.names if columns is None else columns) + [name for each in filters for name, _, _ in each]
    needed = [name for name in dataset.schema.names if any(one == name or one.startswith(name + ".") for one in used)]
    everything = dataset.scanner(columns=needed).to_reader()
    return dataset, None, ds.Scanner.from_batches(everything, columns=columns, filter=condition)


def answer(read, threads, memory):
    global memory_limit
    memory_limit = memory
    pa.set_cpu_count(threads)
    stage = "plan"
    try:
        dataset, pushed, scanner = plan(**read)
        stage = "scan"
        before = bytes_read()
        for batch in scanner.to_batches():
            if batch.num_rows > 0:
                sink = pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, batch.schema) as stream:
                    stream.write_batch(batch)
                send(b"A", sink.getvalue())
        opened = before and bytes_read() - before
        files = dataset.get_fragments(pushed)
        groups = sum((file if pushed is None else file.subset(pushed, dataset.schema)).num_row_groups for file in files)
        return {"groups": groups, "bytes": opened}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}", "stage": stage}


threading.Thread(target=listen, daemon=True).start()
threading.Thread(target=watch_memory, daemon=True).start()
send(b"J", json.dumps({"version": pa.__version__}).encode())
while True:
    send(b"J", json.dumps(answer(**requests.get())).encode())
