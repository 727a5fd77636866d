"""Reads a frame of events as the columns of Event messages."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from accrual.client._cells import AS_TEXT, Array, Cells, is_number, number, text, warn
from accrual.v1 import patient_pb2

KINDS = {
    "diagnosis": patient_pb2.EVENT_KIND_DIAGNOSIS,
    "procedure": patient_pb2.EVENT_KIND_PROCEDURE,
    "medication": patient_pb2.EVENT_KIND_MEDICATION,
    "laboratory": patient_pb2.EVENT_KIND_LABORATORY,
}
# These match a system's name, URI or OID, with its punctuation left out.
MEDICATIONS = re.compile(
    r"(http.*)?(rxnorm|ndc|atc)|rxcui|whoatc|(urnoid)?21684011138836(88|69|73)"
)
# A number holds all that these codes say. ICD-9's 714.0 is not 714, and 0389 is not 389.
WHOLE_NUMBERS = re.compile(r".*(rxnorm|snomed).*|rxcui|omop|cpt4?")


def matches(systems: Array, pattern: re.Pattern[str]) -> Array:
    at, distinct = pd.factorize(systems)
    fits = [bool(pattern.fullmatch(re.sub(r"[\W_]", "", name.lower()))) for name in distinct]
    return np.take(np.array(fits, bool), np.asarray(at, np.intp))


def read_events(events: Cells, *, names: bool, values: bool) -> dict[str, Array]:
    """Returns Event's fields. Names and values are left out unless they are wanted."""
    events.need("code", "name")
    if not events.has("name"):
        events.need("system")
    system, name = events.texts("system"), events.texts("name")
    numeric = events.each("code", is_number, 0.0).astype(bool)
    numeric[numeric] = ~matches(system[numeric], WHOLE_NUMBERS)
    events.refuse(
        "code",
        numeric,
        f"is a number, which has lost any zeros that began or ended the code: {AS_TEXT}",
    )
    code = events.ids("code")
    kind = events.each("kind", lambda v: KINDS.get(text(v).lower(), 0), 0.0).astype(int)
    end, ongoing = events.dates("end_date"), events.numbers("ongoing")
    lasts = (ongoing == 1) & (end == "")
    if events.has("end_date"):
        stated = system.copy()
        # As in RXNORM:6851, which needs no system.
        stated[system == ""] = [c.rpartition(":")[0] for c in code[system == ""]]
        medication = (kind == KINDS["medication"]) | matches(stated, MEDICATIONS)
        medication |= (kind == 0) & (code == "") & (name != "")
        still = medication & (end == "") & np.isnan(ongoing)
        warn(
            still.sum(),
            "events: medications with no end_date were taken as still taken ({}); "
            "give an end_date, or False in a column called ongoing, where that is wrong",
        )
        lasts |= still
    fields = {
        "system": system,
        "code": code,
        "name": name if names else np.where(code == "", name, ""),
        "kind": kind,
        "date": events.dates("date"),
        "end_date": end,
        "ongoing": lasts,
    }
    if values and events.has("value"):
        fields |= {"value": read_results(events), "unit": events.texts("unit")}
    return fields


def result(value: Any) -> float:
    """Takes <5 as 5, and a word as no value."""
    if not isinstance(value, str):
        return number(value)
    bare = value.lstrip("<>≤≥= ")
    try:
        return number(bare, {})
    except ValueError:
        if re.fullmatch(r"[-+]?\d[\d.,' ]*", bare):
            raise ValueError("has a decimal comma or grouped digits: convert the column") from None
        return math.nan


def read_results(events: Cells) -> Array:
    values = events.each("value", result, math.nan)
    signs = events.texts("comparator")
    values[~np.isin(signs, ["", "=", "<", "<=", ">", ">="])] = math.nan
    written = events.texts("value")
    bounds = events.each("value", lambda v: text(v).startswith(tuple("<>≤≥")), 0.0) == 1
    bounds |= ~np.isin(signs, ["", "="])
    warn(
        (bounds & ~np.isnan(values)).sum(),
        "events: results such as <5 were taken at their limit ({})",
    )
    warn(
        (np.isnan(values) & (written != "")).sum(),
        "events: results that are no number have no value ({})",
    )
    return np.where(np.isnan(values), np.array(None), values)
