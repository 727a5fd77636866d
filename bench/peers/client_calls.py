"""Times the calls of Accrual's Python client that do not score, and checks their answers.

Usage: client_calls.py ADDRESS HOSPITAL MODELS AS_OF, with a token in ACCRUAL_TOKEN. Each line
of the output has a call, its seconds and this process's CPU seconds.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pandas as pd

import accrual

RECIPE = """name: ra
features:
  - {name: age, field: age}
  - {name: ra, codes: {icd10: [M05, M06], icd9: ["714"]}, windows: [1y, all], value: log_count}
stages: [{name: lasso, plugin: linear}]
cutoff: {sensitivity: 0.9}"""

Answer = TypeVar("Answer")


def timed(name: str, call: Callable[[], Answer], right: Callable[[Answer], bool]) -> Answer:
    start, cpu = time.perf_counter(), time.process_time()
    answer = call()
    print(f"`{name}`", time.perf_counter() - start, time.process_time() - cpu, sep="\t")
    if not right(answer):
        sys.exit(f"{name} gave a wrong answer: {answer!r:.500}")
    return answer


def separates(measures: pd.DataFrame) -> bool:
    return bool(measures.query("measure == 'auc'")["value"].iloc[0] > 0.6)


def main(address: str, hospital: str, models: str, as_of: str) -> None:
    patients, events, labels = (
        pd.read_csv(Path(hospital, f"{name}.csv"), dtype=str)
        for name in ("patients", "events", "labels-ra-trial")
    )
    records = accrual.Records(patients, events)
    warnings.simplefilter("ignore", accrual.InputWarning)  # Some of the patients have died.
    with accrual.Client(address, token=os.environ["ACCRUAL_TOKEN"]) as client:
        trained = timed(
            "train", lambda: client.train(RECIPE, records, labels), lambda t: separates(t.measures)
        )
        Path(models, "ra.accrual").write_bytes(trained.model)
        while client.models().empty:
            time.sleep(0.05)
        timed("models", client.models, lambda served: len(served) == 1)
        timed("describe", lambda: client.describe("ra"), lambda model: model.name == "ra")
        timed(
            "evaluate",
            lambda: client.evaluate("ra", records, labels),
            lambda found: separates(found.measures),
        )
        timed(
            "studies.CreateStudy",
            lambda: client.studies.CreateStudy(name="ra", model="ra"),
            lambda made: made.study.name == "ra",
        )
        study = client.study("ra")
        counts = timed(
            "study.load",
            lambda: study.load(records, as_of=as_of),
            lambda counts: counts["added"] == len(patients),
        )
        while client.studies.GetStudy(study="ra").study.HasField("screening"):
            time.sleep(0.05)
        cohort = counts["added"] - counts["excluded"]
        timed("study.charts", study.charts, lambda charts: len(charts) == cohort)
        worklist = timed("study.next", lambda: study.next(100), lambda held: len(held) == 100)
        verdicts = worklist[["id"]].merge(labels[["id", "label"]])
        timed("study.label", lambda: study.label(verdicts), lambda c: c["revision"].sum() == 100)


if __name__ == "__main__":
    main(*sys.argv[1:])
