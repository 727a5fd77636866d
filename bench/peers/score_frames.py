"""Times Accrual's Python client, from frames in memory to a frame of results.

Usage: score_frames.py ADDRESS MODEL INPUT AS_OF EXPLAIN SECONDS. It calls for that long,
and once at least. The last results go to standard output. The number of calls, their mean
CPU seconds and their median latency go to standard error.
"""

import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

import accrual


def main(address: str, model: str, path: str, as_of: str, explain: str, seconds: str) -> None:
    options: dict[str, Any] = {"explain": explain == "true"}
    data: Any
    if Path(path).is_dir():
        tables = {file.stem: pd.read_csv(file, dtype=str) for file in Path(path).iterdir()}
        data, options["as_of"] = accrual.Records(**tables), as_of
    else:
        # A million wide rows take 8 GB so, and twice that while they are read.
        data = pd.read_csv(path, dtype=defaultdict(lambda: "float32", id="int64"))
    with accrual.Client(address) as client:
        client.describe(model)
        latencies: list[float] = []
        cpu, end = time.process_time(), time.perf_counter() + float(seconds)
        while (start := time.perf_counter()) < end or not latencies:
            result = client.score(model, data, **options)
            latencies.append(time.perf_counter() - start)
        cpu = (time.process_time() - cpu) / len(latencies)
    print(len(latencies), cpu, statistics.median(latencies), file=sys.stderr)
    result.filter(regex="^(score|contribution_)").to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
