"""Packs a frame of ready rows as Tables."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from accrual.client._cells import Array, Cells, plain, text
from accrual.v1 import model_pb2
from accrual.v1.scoring_pb2 import Table

# What one request aims at, far below the server's limit, so that packing and scoring overlap.
CHUNK_BYTES = 1 << 20
MAX_SUBJECTS = 10_000
# Up to here, it is quicker to box every cell of a frame than to have pandas choose columns.
FEW_ROWS = 20
MAX_VALUES = 16_000_000
MAX_CONTRIBUTIONS = 2_000_000
NOT_FEATURES = {"id", "patientid", "visitid", "label", "asof", "sampling", "unnamed:0"}


def subject_limit(model: model_pb2.Model, explain: bool) -> int:
    """The most subjects that the server takes in one message."""
    features, outputs = max(len(model.features), 1), len(model.outputs)
    limit = MAX_CONTRIBUTIONS // (features * outputs) if explain else MAX_VALUES // features
    return max(1, min(limit, MAX_SUBJECTS))


class Rows:
    """A frame's features: the model's, or without one every column that could be."""

    def __init__(
        self, frame: pd.DataFrame, model: model_pb2.Model | None, exposure: str | None = None
    ) -> None:
        cells = self.cells = Cells("the frame", frame, str.lower)
        self.ids = cells.ids("id") if cells.has("id") else None
        self.exposure: Array | None = None
        if model is None:
            labels = {}
            self.columns = [name for name in cells.names if plain(name) not in NOT_FEATURES]
        else:
            features = list(model.features)
            labels = {f.name: list(f.labels) for f in features if f.labels}
            self.columns = [f.name for f in features]
            if exposure and (not model.exposure or model.exposure_required):
                raise ValueError("exposure is for a count model whose recipe names no exposure")
            # A column is never taken for the exposure by its name alone.
            if exposure or model.exposure_required:
                self.exposure = cells.numbers(cells.need(exposure or model.exposure))
        found = [cells.find(name) for name in self.columns]
        if model and None in found:
            raise ValueError(lacking(model, self.columns[found.index(None)], found.count(None)))
        if not found:
            raise ValueError("the frame has no column that could be a feature")
        dtypes = frame.dtypes.tolist()
        kinds = {dtypes[at] if isinstance(at, int) else None for at in found}
        if not labels and all(isinstance(k, np.dtype) and k.kind in "biuf" for k in kinds):
            precision = "<f4" if kinds == {np.dtype("f4")} else "<f8"
            if found == list(range(len(dtypes))):
                self.values: Array = frame.to_numpy(precision)
            elif len(frame) <= FEW_ROWS:
                self.values = frame.to_numpy(object)[:, found].astype(precision)
            else:
                self.values = frame.iloc[:, found].to_numpy(precision)
        else:
            self.values = np.empty((len(frame), len(found)), "<f8", order="F")
            for i, name in enumerate(self.columns):
                self.values[:, i] = self.read(name, labels.get(name))

    def read(self, name: str, labels: list[str] | None) -> Array:
        if labels is None:
            return self.cells.numbers(name)
        # No category has the position -1, so the server fails that row alone.
        positions = {"": math.nan} | {label: i for i, label in enumerate(labels)}

        def position(value: object) -> float:
            # read_csv makes booleans of the labels True and TRUE.
            flags = [str(value), str(value).upper()] if isinstance(value, bool | np.bool_) else []
            spellings = [value if isinstance(value, str) else text(value), text(value), *flags]
            return next((positions[s] for s in spellings if s in positions), -1)

        return self.cells.each(name, position, math.nan)

    def tables(
        self, limit: int = MAX_SUBJECTS, start: int = 0, *, scoring: bool = False
    ) -> Iterator[Table]:
        """A scoring stream has told of its model, and needs no names for columns in that order."""
        id_bytes = 0 if self.ids is None else max(map(len, self.ids), default=0)
        step = max(1, min(limit, CHUNK_BYTES // (self.values[:1].nbytes + id_bytes + 1)))
        for at in range(start, len(self.values), step):
            part = self.values[at : at + step]
            part = narrowed(part) if scoring else part
            table = Table(columns=() if scoring else self.columns, rows=len(part))
            setattr(table, part.dtype.name, part.tobytes())
            if self.ids is not None:
                table.ids.extend(self.ids[at : at + step].tolist())
            if self.exposure is not None:
                table.exposure.extend(self.exposure[at : at + step].tolist())
            yield table


def narrowed(values: Array) -> Array:
    """Halves what is sent where that changes no value, as with counts."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        narrow = values.astype("<f4", copy=False)
    return narrow if ((narrow == values) | np.isnan(narrow)).all() else values


def lacking(model: model_pb2.Model, name: str, count: int) -> str:
    more = f" and {count - 1} more" if count > 1 else ""
    advice = ""
    if model.unnamed_features:
        advice = ": its file has no names, so call the columns f0, f1, …"
    elif model.subject != model_pb2.SUBJECT_ROW:
        advice = ": to send patients' records, pass Records(patients, events)"
    return f"the frame lacks {name!r}{more} of the features of {model.name}{advice}"
