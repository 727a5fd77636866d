"""One frame through a scoring stream, which another replica takes over if its own fails."""

import collections
import queue
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

import numpy as np
import pandas as pd

from accrual.client._cells import Array, today
from accrual.client._connection import Connection, Error
from accrual.client._patients import Patients, Records
from accrual.client._rows import Rows, subject_limit
from accrual.client._sites import Sites
from accrual.v1 import model_pb2
from accrual.v1.prediction_pb2 import Prediction
from accrual.v1.scoring_pb2 import ScoreOptions, ScoreStreamRequest

Counted = Iterable[tuple[ScoreStreamRequest, int]]


class Subjects:
    """What one call sends, and how its predictions line up with the caller's frame."""

    def __init__(
        self,
        model: model_pb2.Model,
        data: pd.DataFrame | Records,
        explain: bool,
        exposure: str | None,
        history: pd.DataFrame | None,
    ) -> None:
        limit, of_sites = subject_limit(model, explain), model.subject == model_pb2.SUBJECT_SITE
        if (
            history is not None
            and not of_sites
            or exposure
            and (of_sites or isinstance(data, Records))
        ):
            raise ValueError("history is for a model of sites, and exposure for ready rows")
        if explain and any(feature.name == "bias" for feature in model.features):
            raise ValueError(
                f"the feature bias of {model.name} would share a column with the model's own bias: "
                "explain it with accrual score --json"
            )
        self.keys: dict[str, Array] = {}
        self.order: Array | None = None
        self.limit = limit
        self.source: Patients | Sites | Rows
        if isinstance(data, Records):
            self.source = patients = Patients(data, model)
            self.order, self.first = patients.order(np.arange(len(patients.ids)))
            self.keys, self.index = {"id": patients.ids}, data.patients.index
            if data.visits is not None and (visits := patients.children.get("visits")):
                known = visits.owners >= 0
                owners = patients.ids[visits.owners[known]]
                self.keys = {"id": visits.fields["id"][known], "patient_id": owners}
                self.index = data.visits.index[known]
        elif of_sites:
            self.source = sites = Sites(data, history, model)
            self.keys, self.index = {"id": sites.ids}, data.index
        else:
            self.source = rows = Rows(data, model, exposure)
            self.keys, self.index = {} if rows.ids is None else {"id": rows.ids}, data.index

    def requests(self, done: int) -> Iterator[tuple[ScoreStreamRequest, int]]:
        """Yields what is left after `done` patients, sites or rows, each request with its count.

        A request that counts for none only shows a new replica what the last one saw.
        """
        if isinstance(self.source, Rows):
            for table in self.source.tables(self.limit, done, scoring=True):
                yield ScoreStreamRequest(table=table), table.rows
        elif isinstance(self.source, Sites):
            for sites in self.source.batches(self.limit):
                if (done := done - len(sites)) < 0:
                    yield ScoreStreamRequest(sites=sites), len(sites)
        elif self.order is not None:
            if done:
                for batch in self.source.batches(
                    self.source.witnesses(self.order[:done]), 0, self.limit
                ):
                    yield ScoreStreamRequest(patients=batch), 0
            for batch in self.source.batches(self.order[done:], self.first - done, self.limit):
                yield ScoreStreamRequest(patients=batch), len(batch)

    def arrange(self, found: list[Prediction]) -> list[Prediction]:
        if "patient_id" in self.keys:
            answers = {(p.id, p.patient_id): p for p in found}
            found = [answers[k] for k in zip(*self.keys.values(), strict=True) if k in answers]
        elif self.order is not None and len(found) == len(self.order):
            found = [found[i] for i in np.argsort(self.order).tolist()]
        if len(found) != len(self.index):
            raise Error(f"the server answered for {len(found)} of {len(self.index)} subjects")
        return found


def score_stream(
    connection: Connection,
    model: str,
    options: ScoreOptions,
    prepare: Callable[[model_pb2.Model], Subjects],
) -> tuple[model_pb2.Model, Subjects, list[Prediction]]:
    """The first answer fixes the model, of which `prepare` then makes what to send."""
    options.as_of = options.as_of or today()
    fixed: tuple[model_pb2.Model, Subjects] | None = None
    found: list[Prediction] = []
    done, attempts = 0, connection.attempts()
    while True:
        later: queue.SimpleQueue[Counted] = queue.SimpleQueue()
        counts: collections.deque[int] = collections.deque()
        opening = ScoreStreamRequest(model=fixed[0].digest if fixed else model, options=options)
        call = connection.stream("ScoreStream", feed(opening, later, counts), attempts)
        try:
            with closing(call) as responses:
                try:
                    served = next(responses).model
                    fixed = fixed or (served, prepare(served))
                    later.put(fixed[1].requests(done))
                finally:
                    later.put(())  # Or an error would leave gRPC's thread waiting.
                for response in responses:
                    if count := counts.popleft():
                        found.extend(response.predictions)
                        done += count
                        attempts.progress()
            return *fixed, found
        except Error as error:
            # A replica may be a few seconds late in having the model.
            late = fixed is not None and error.code == "NOT_FOUND"
            if not ((error.code == "UNAVAILABLE" or late) and attempts.wait()):
                raise


def feed(
    opening: ScoreStreamRequest, later: queue.SimpleQueue[Counted], counts: collections.deque[int]
) -> Iterator[ScoreStreamRequest]:
    yield opening
    for request, count in later.get():
        counts.append(count)
        yield request
