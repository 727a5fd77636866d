"""Times one peer's engine, with no server around it.

Usage: engine.py RUNTIME MODEL_DIR ROWS COLUMNS REPEATS OUTPUT. Prints the median
CPU seconds of a call, and writes the answers to OUTPUT as float32.
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
from runtimes import RUNTIMES


def main(runtime: str, folder: str, rows: str, columns: str, repeats: str, output: str) -> None:
    predict = RUNTIMES[runtime](Path(folder))
    x = np.fromfile(Path(folder) / "rows.f32", np.float32).reshape(-1, int(columns))[: int(rows)]
    predict(x).astype(np.float32).tofile(output)
    times = []
    for _ in range(int(repeats)):
        start = time.process_time()
        predict(x)
        times.append(time.process_time() - start)
    print(statistics.median(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
