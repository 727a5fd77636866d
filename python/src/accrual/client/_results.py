"""Turns what the server answers into frames."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from accrual.client._cells import Array
from accrual.v1 import evaluation_pb2, model_pb2, prediction_pb2
from accrual.v1.prediction_pb2 import Prediction

DECISIONS = {
    number: name.removeprefix("DECISION_").lower() if number else ""
    for name, number in prediction_pb2.Decision.items()
}
CONTRIBUTION = operator.attrgetter("contribution")


def in_words(warnings: Any) -> str:
    return "; ".join(f"{w.code}: {w.message}" for w in warnings)


def prediction_columns(
    model: model_pb2.Model, found: Sequence[Prediction], *, records: bool, explain: bool
) -> dict[str, Array]:
    """An absent number is NaN, and absent text is empty."""
    columns: dict[str, Any] = {}
    if len(model.outputs) == 1:
        columns["score"] = [s if (s := p.score) or p.HasField("score") else math.nan for p in found]
    else:
        for i, output in enumerate(model.outputs):
            columns[output] = [p.scores[i] if p.scores else math.nan for p in found]
    if model.subject == model_pb2.SUBJECT_SITE:
        for end in "low", "high":
            columns[end] = [
                getattr(p.interval, end) if p.HasField("interval") else math.nan for p in found
            ]
    columns = {name: np.array(values, float) for name, values in columns.items()}
    errors = np.full(len(found), "", object)
    for row in np.flatnonzero(np.isnan(columns[next(iter(columns))])).tolist():
        errors[row] = found[row].error.message  # Only a subject with no score has one.
    texts: dict[str, Any] = {
        "decision": [DECISIONS.get(p.decision, "unknown") for p in found],
        "warnings": [in_words(told) if (told := p.warnings) else "" for p in found],
        "error": errors,
    }
    if model.gates:
        texts["decided_by"] = [p.decided_by for p in found]
    if records:
        texts["as_of"] = [p.as_of for p in found]
    columns |= {name: np.array(values, object) for name, values in texts.items()}
    names = [*(f.name for f in model.features), "bias"] if explain else []
    for i, output in enumerate(model.outputs if explain else []):
        parts = np.full((len(found), len(names)), math.nan)
        for row, p in enumerate(found):
            if p.explanations:
                e = p.explanations[i]
                parts[row] = [*map(CONTRIBUTION, e.contributions), e.bias]
        prefix = f"contribution_{output}_" if len(model.outputs) > 1 else "contribution_"
        columns |= {prefix + name: parts[:, j] for j, name in enumerate(names)}
    return columns


def model_frame(listed: model_pb2.ListModelsResponse) -> pd.DataFrame:
    frame = pd.DataFrame(
        [
            (
                *(m.name, m.version, m.is_default, m.ready),
                model_pb2.Subject.Name(m.subject).removeprefix("SUBJECT_").lower(),
                len(m.features),
                m.cutoff if m.HasField("cutoff") else math.nan,
                *(m.digest, m.description),
            )
            for m in listed.models
        ],
        columns=[
            "name",
            "version",
            "default",
            "ready",
            "subject",
            "features",
            "cutoff",
            "digest",
            "description",
        ],
    )
    frame.attrs["problems"] = {problem.path: problem.message for problem in listed.problems}
    return frame


def measure_frame(evaluation: evaluation_pb2.Evaluation) -> pd.DataFrame:
    parts = [("", "", evaluation), *((s.by, s.name, s.evaluation) for s in evaluation.strata)]
    return pd.DataFrame(
        [
            (
                m.name,
                *(getattr(m, f) if m.HasField(f) else math.nan for f in ("value", "low", "high")),
                *(by, group, part.subjects),
            )
            for by, group, part in parts
            for m in part.measures
        ],
        columns=["measure", "value", "low", "high", "by", "group", "subjects"],
    )


@dataclass
class Assessment:
    """How a model did on labelled subjects."""

    #: The server's whole answer, with the cutoff, curves and importance.
    message: evaluation_pb2.Assessment = field(repr=False)
    #: Empty unless a report was asked for.
    report_html: str = field(repr=False)

    @property
    def measures(self) -> pd.DataFrame:
        """Each measure with its 95% interval: of all subjects, and then `by` each `group`."""
        return measure_frame(self.message.evaluation)

    @property
    def warnings(self) -> list[str]:
        """What the reader must know to trust the figures."""
        return list(self.message.warnings)


@dataclass
class Trained(Assessment):
    """A fitted model. It has measures if a cutoff, folds or a report asked for validation."""

    #: The .accrual file.
    model: bytes = field(repr=False)
