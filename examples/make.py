"""Simulates the example's patients, and fits its model with XGBoost 3.4.

It computes the features by itself, so expected-scores.csv, which holds XGBoost's
scores as of 2026-01-01, checks Accrual from the records onward.
"""

import csv
import json
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import xgboost

HERE = Path(__file__).parent
AS_OF = date(2026, 1, 1)
FEATURES = ["age", "female", "ra_1y", "ra_all", "psoriasis", "cancer_5y", "methotrexate_6m"]
RA = ["M05.79", "M05.9", "M06.9"]


@dataclass
class Event:
    system: str
    code: str
    start: date
    end: date | None = None


@dataclass
class Patient:
    born: date
    sex: str
    eligible: bool
    events: list[Event] = field(default_factory=list)

    def count(self, codes: Sequence[str], since: date = date.min) -> int:
        return sum(e.code in codes and (e.end or e.start) >= since for e in self.events)

    def message(self, key: str) -> str:
        events = [
            {"system": e.system, "code": e.code, "date": e.start}
            | ({"end_date": e.end} if e.end else {})
            for e in self.events
        ]
        fields = {"id": key, "birth_date": self.born, "sex": self.sex, "events": events}
        return json.dumps(fields, default=str)

    def features(self) -> list[float]:
        before_birthday = (AS_OF.month, AS_OF.day) < (self.born.month, self.born.day)
        return [
            AS_OF.year - self.born.year - before_birthday,
            self.sex == "female",
            math.log1p(self.count(RA, date(2025, 1, 1))),
            math.log1p(self.count(RA)),
            self.count(["L40.0"]) > 0,
            self.count(["C50.911"], date(2021, 1, 1)) > 0,
            self.count(["6851"], date(2025, 7, 1)) > 0,
        ]


def simulate(rng: random.Random) -> Patient:
    def past(years: float) -> date:
        return AS_OF - timedelta(days=rng.randrange(1, int(365 * years)))

    age, has_ra = rng.uniform(20, 90), rng.random() < 0.45
    cancer, psoriasis = rng.random() < 0.12, rng.random() < 0.1
    eligible = has_ra and not cancer and not psoriasis and age < 80 and rng.random() < 0.85
    sex = "female" if rng.random() < (0.7 if has_ra else 0.5) else "male"
    patient = Patient(AS_OF - timedelta(days=int(365.25 * age)), sex, eligible)
    codes = ["I10", *rng.choices(RA, k=rng.randint(1, 7) if has_ra else rng.randint(0, 2))]
    codes += ["C50.911"] * cancer + ["L40.0"] * psoriasis
    patient.events = [Event("icd10", code, past(4)) for code in codes]
    if rng.random() < (0.7 if has_ra else 0.08):
        start = past(1.5)
        patient.events.append(Event("rxnorm", "6851", start, start + timedelta(days=180)))
    return patient


def write(name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    (HERE / name).parent.mkdir(exist_ok=True)
    with (HERE / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def matrix(patients: Iterable[Patient], labels: list[bool] | None = None) -> xgboost.DMatrix:
    values = np.array([p.features() for p in patients])
    return xgboost.DMatrix(values, labels, feature_names=FEATURES)


def main() -> None:
    rng = random.Random(1)
    fitted = [simulate(rng) for _ in range(3000)]
    booster = xgboost.train(
        {"objective": "binary:logistic", "max_depth": 3},
        matrix(fitted, [p.eligible for p in fitted]),
        20,
    )
    booster.save_model(HERE / "models" / "ra-screen" / "trees.json")

    shown = {f"p{i:02}": simulate(rng) for i in range(1, 13)}
    write(
        "records/patients.csv",
        "id birth_date sex",
        [(key, p.born, p.sex) for key, p in shown.items()],
    )
    write(
        "records/events.csv",
        "patient_id system code date end_date",
        [(key, e.system, e.code, e.start, e.end) for key, p in shown.items() for e in p.events],
    )
    options = json.dumps({"as_of": str(AS_OF), "complete_systems": ["icd10", "rxnorm"]})
    patients = ",\n".join(p.message(key) for key, p in shown.items())
    (HERE / "request.json").write_text(
        f'{{"model": "ra-screen", "options": {options}, "patients": [\n{patients}\n]}}\n'
    )
    scores = booster.predict(matrix(shown.values()))
    write("expected-scores.csv", "id score", zip(shown, scores, strict=True))


if __name__ == "__main__":
    main()
