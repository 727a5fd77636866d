"""Gathers frames of records into Patient messages."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from accrual.client._cells import AS_TEXT, Array, Cells, plain, warn
from accrual.client._events import read_events
from accrual.client._rows import CHUNK_BYTES
from accrual.v1.model_pb2 import Model
from accrual.v1.patient_pb2 import Patient

M = TypeVar("M")

OWN_FIELDS = {
    "id",
    "patientid",
    "birthdate",
    "age",
    "sex",
    "language",
    "deathdate",
    "deceased",
    "asof",
}
# The first request may be this large, so that it can show every kind of data.
FIRST_BYTES = 8 << 20


@dataclass
class Records:
    """Patients' records, in frames with the columns of the plain tables."""

    patients: pd.DataFrame
    events: pd.DataFrame | None = None
    notes: pd.DataFrame | None = None
    visits: pd.DataFrame | None = None


class Children:
    """The rows of a frame, as the fields of messages that belong to each of some owners."""

    def __init__(self, owners: Array, count: int, fields: dict[str, Array]) -> None:
        self.owners, self.fields = owners, fields
        order = np.argsort(owners, kind="stable")
        self.starts = np.searchsorted(owners[order], np.arange(count + 1)).tolist()
        self.sorted = {name: column[order].tolist() for name, column in filled(fields).items()}

    def add(self, owner: int, repeated: Any) -> None:
        start, end, add = self.starts[owner], self.starts[owner + 1], repeated.add
        messages = [add() for _ in range(start, end)]
        for name, column in self.sorted.items():
            for message, value in zip(messages, column[start:end], strict=True):
                if value is not None:
                    setattr(message, name, value)

    def examples(self, kinds: Iterable[Array], rows: Array) -> Array:
        """Returns up to three owners for each combination of kinds among some rows."""
        owners, count = self.owners[rows], len(self.starts)
        combined = np.zeros(len(owners), np.int64)
        for kind in kinds:
            at, distinct = pd.factorize(kind[rows])
            combined = pd.factorize(combined * len(distinct) + at)[0]
        combined, owners = np.divmod(pd.unique(combined * count + owners), count)
        order = np.argsort(combined, kind="stable")
        places = np.arange(len(order)) - np.searchsorted(combined[order], combined[order])
        return np.asarray(owners[order[places < 3]])


def filled(fields: dict[str, Array]) -> dict[str, Array]:
    """Leaves out the texts, flags and integers that are empty throughout, as a message does."""
    return {
        name: column
        for name, column in fields.items()
        if column.dtype.kind == "f" or (column != ("" if column.dtype == object else 0)).any()
    }


def find_owners(ids: Array, cells: Cells, column: str) -> Array:
    """Returns the position in ids of each row's owner, or -1."""
    theirs = cells.ids(cells.need(column))
    owners = np.asarray(pd.Index(ids, dtype=object).get_indexer(pd.Index(theirs, dtype=object)))
    if (owners < 0).any():
        bare = {one.lstrip("0") for one in ids} - {""}
        near = [one for one in set(theirs[owners < 0]) if one.lstrip("0") in bare]
        cells.refuse(
            column,
            np.asarray(pd.Index(theirs).isin(near)),
            f"matches only if leading zeros are ignored, and 007 is not 7: in every frame, {AS_TEXT}",
        )
    return owners


def optional(numbers: Array) -> Array:
    return np.where(np.isnan(numbers), np.array(None), numbers)


class Patients:
    """Holds only what a model reads, or without one all that the frames have."""

    def __init__(self, records: Records, model: Model | None, demographics: bool = False) -> None:
        cells = Cells("patients", records.patients)
        key = cells.need("id", "patient_id")
        self.ids = cells.ids(key)
        cells.refuse(key, self.ids == "", "is empty: give every patient an id")
        repeats = pd.Index(self.ids, dtype=object).duplicated()
        cells.refuse(key, repeats, "repeats an earlier id: keep one row")
        self.read_facts(cells, model, demographics)
        self.children: dict[str, Children] = {}
        systems = set(model.systems) if model else {"notes", "medication_name"}
        if records.events is not None and systems - {"notes"}:
            events = Cells("events", records.events)
            values = not model or model.reads_values
            self.adopt(
                events, read_events(events, names="medication_name" in systems, values=values)
            )
        if records.notes is not None and "notes" in systems:
            notes = Cells("notes", records.notes)
            texts = notes.texts(notes.need("text"))
            self.adopt(notes, {"text": texts, "date": notes.dates("date")}, texts != "")
        if records.visits is not None and (not model or model.reads_visits):
            visits = Cells("visits", records.visits)
            ids = visits.ids(visits.need("id"))
            visits.refuse("id", ids == "", "is empty: give every visit an id")
            self.adopt(visits, {"id": ids, "date": visits.dates("date")})
            pairs = pd.MultiIndex.from_arrays([self.children["visits"].owners, ids])
            visits.refuse("id", pairs.duplicated(), "repeats a visit of its patient: keep one row")
        elif model and model.reads_visits:
            raise ValueError(f"{model.name} scores visits: give Records a frame of visits")

    def read_facts(self, cells: Cells, model: Model | None, demographics: bool) -> None:
        fields = list(model.fields) if model else cells.names
        for name in fields:
            cells.need(*(["birth_date", "age"] if name == "age" else [name]))
        wanted = {*fields, *(["age", "sex"] if demographics else [])}
        self.facts = {
            "id": self.ids,
            "death_date": cells.dates("death_date"),
            "deceased": cells.numbers("deceased") > 0,
            "as_of": cells.dates("as_of"),
        }
        if "age" in wanted:
            self.facts |= {
                "birth_date": cells.dates("birth_date"),
                "age": optional(cells.numbers("age")),
            }
        for name in "sex", "language":
            if name in wanted or not model:
                self.facts[name] = cells.texts(name)
        self.facts = filled(self.facts)
        self.attributes = {
            name: cells.texts(name) for name in fields if plain(name) not in OWN_FIELDS
        }
        if not cells.has("death_date") and not cells.has("deceased"):
            hints = [
                n for n in map(plain, cells.names) if "death" in n or n in ("dod", "died", "dead")
            ]
            warn(
                len(hints), "patients: only columns called death_date and deceased exclude the dead"
            )

    def adopt(self, cells: Cells, fields: dict[str, Array], kept: Array | bool = True) -> None:
        owners = find_owners(self.ids, cells, "patient_id")
        warn(
            (owners < 0).sum(),
            cells.name + ": skipped rows of patients who are not in patients ({})",
        )
        self.children[cells.name] = Children(np.where(kept, owners, -1), len(self.ids), fields)

    def order(self, chosen: Array) -> tuple[Array, int]:
        """Puts first the few patients who between them show each kind of data, and counts those.

        The server rules no one out for lacking a kind until it has seen some, so a decision
        would otherwise depend on where the requests were cut.
        """
        first = self.showing(chosen)
        return chosen[np.argsort(~first[chosen], kind="stable")], int(first.sum())

    def showing(self, chosen: Array) -> Array:
        """Marks a few of the chosen patients, who between them show each kind of data."""
        marked = np.zeros(len(self.ids), bool)
        for name in self.children.keys() - {"visits"}:
            child = self.children[name]
            kinds = []
            if name == "events":
                kinds = [child.fields[field] for field in ("system", "kind")]
                kinds += [child.fields[field] != "" for field in ("code", "name")]
            marked[child.examples(kinds, np.isin(child.owners, chosen))] = True
        return marked

    def witnesses(self, answered: Array) -> Array:
        """Returns those of the answered patients who show a server all that the rest did.

        It judges a stream as a whole, by its kinds of data and by the units of its results.
        """
        marked = self.showing(answered)
        marked[answered[:3]] = True  # One patient alone may lack a kind of data.
        if (events := self.children.get("events")) and "unit" in events.fields:
            results = np.isin(events.owners, answered) & pd.notna(events.fields["value"])
            kinds = [events.fields[field] for field in ("system", "code", "name", "unit")]
            marked[events.examples(kinds, results & (events.fields["unit"] != ""))] = True
        return np.flatnonzero(marked)

    def message(self, i: int) -> Patient:
        facts = {name: column.item(i) for name, column in self.facts.items()}
        patient = Patient(**facts)
        for name, column in self.attributes.items():
            patient.attributes[name] = column[i]
        for name, children in self.children.items():
            children.add(i, getattr(patient, name))
        return patient

    def batches(self, order: Array, first: int, limit: int) -> Iterator[list[Patient]]:
        patients = map(self.message, order.tolist())
        return batches(patients, limit, lambda p: max(1, len(p.visits)), first)


def batches(
    messages: Iterable[M], limit: int, subjects: Callable[[M], int], first: int = 0
) -> Iterator[list[M]]:
    """Cuts messages into requests of at most `limit` subjects. A large message goes alone."""
    batch: list[M] = []
    size = count = 0
    for i, message in enumerate(messages):
        more = message.ByteSize() + 4  # type: ignore[attr-defined]
        room = FIRST_BYTES if i < first else CHUNK_BYTES
        held = subjects(message)
        if batch and (size + more > room or count + held > limit):
            yield batch
            batch, size, count = [], 0, 0
        batch.append(message)
        size, count = size + more, count + held
    if batch:
        yield batch
