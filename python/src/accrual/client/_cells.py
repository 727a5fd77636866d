"""Reads a frame's columns as text, dates and numbers, whatever their dtypes.

No error quotes a cell, which may be an id, a code or a note.
"""

import datetime
import functools
import math
import numbers
import re
import warnings
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Day = str | datetime.date | None
Array = NDArray[Any]

AS_TEXT = "read the column as text, as pd.read_csv(..., dtype=str) does"
NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "nat", "\\n", ".", "?"}
SEPARATORS = str.maketrans("", "", " _.-")
FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
FLOATS, NUMBERS = (float, np.floating), (numbers.Real, Decimal)
# NumPy counts a length of time as an integer.
NOT_NUMBERS = (str, bool, np.timedelta64)


class InputWarning(UserWarning):
    """Something in a frame was skipped or assumed."""


def warn(count: int, what: str) -> None:
    if count:
        warnings.warn(what.format(count), InputWarning, stacklevel=2)


def plain(name: object) -> str:
    return str(name).lower().translate(SEPARATORS)


class Cells:
    """A frame, under the name that errors give it. A named index serves as a column."""

    def __init__(self, name: str, frame: pd.DataFrame, fold: Callable[[str], str] = plain) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"{name} must be a DataFrame, not {type(frame).__name__}")
        self.name, self.frame, self.fold = name, frame, fold
        self.names = [str(column) for column in frame.columns.tolist()]
        levels = [str(level) for level in frame.index.names if level is not None]
        self.exact: dict[str, list[int | str]] = {}
        for i, column in enumerate(self.names):
            self.exact.setdefault(column, []).append(i)
        for level in levels:
            self.exact.setdefault(level, [level])
        self.factors: dict[str, tuple[Array, Array]] = {}

    def __len__(self) -> int:
        return len(self.frame)

    @functools.cached_property
    def folded(self) -> dict[str, list[int | str]]:
        folded: dict[str, list[int | str]] = {}
        for name, places in self.exact.items():
            folded.setdefault(self.fold(name), []).extend(places)
        return folded

    def find(self, name: str) -> int | str | None:
        """Returns a column's position, or the name of a level of the index."""
        found = self.exact.get(name) or self.folded.get(self.fold(name), [])
        if len(found) > 1:
            raise ValueError(f"{self.name} has {len(found)} columns called {name!r}: keep one")
        return found[0] if found else None

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def need(self, *names: str) -> str:
        """Returns the first of these names that the frame has."""
        for name in names:
            if self.has(name):
                return name
        raise ValueError(f"{self.name} has no column {' or '.join(map(repr, names))}")

    def column(self, name: str) -> Any:
        at = self.find(name)
        if isinstance(at, int):
            return self.frame.iloc[:, at]
        return pd.Series(self.frame.index.get_level_values(at))

    def refuse(self, name: str, bad: Array, why: str) -> None:
        if bad.any():
            raise ValueError(f"{self.name}[{name!r}].iloc[{bad.argmax()}] {why}")

    def each(self, name: str, convert: Callable[[Any], Any], empty: Any) -> Array:
        """Converts each distinct value once. `convert` raises a ValueError with the cause."""
        kind = object if isinstance(empty, str) else float
        if not self.has(name):
            return np.full(len(self), empty, kind)
        if name not in self.factors:
            at, distinct = pd.factorize(self.column(name))
            self.factors[name] = np.asarray(at, np.intp), distinct.to_numpy()
        places, values = self.factors[name]
        if values.dtype.kind in "iu" and convert in (text, identifier):
            convert, values = str, values.astype(object)
        converted = []
        try:
            for value in values:
                converted.append(convert(value))
        except ValueError as why:
            self.refuse(name, places == len(converted), str(why))
        return np.take(np.array([*converted, empty], kind), places)

    def texts(self, name: str) -> Array:
        return self.each(name, text, "")

    def ids(self, name: str) -> Array:
        return self.each(name, identifier, "")

    def dates(self, name: str) -> Array:
        return self.each(name, date, "")

    def numbers(self, name: str) -> Array:
        if self.has(name) and (column := self.column(name)).dtype.kind in "biuf":
            return np.asarray(column.to_numpy(float, na_value=np.nan))
        return self.each(name, number, math.nan)


def is_number(value: Any) -> bool:
    return not isinstance(value, NOT_NUMBERS) and isinstance(value, NUMBERS)


def text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip().encode(errors="replace").decode()
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if is_number(value):
        return str(int(value)) if math.isfinite(value) and value == int(value) else str(value)
    if isinstance(value, datetime.date | np.datetime64 | pd.Period):
        return date(value)
    if isinstance(value, bytes):
        raise ValueError("is bytes: decode the column")  # noqa: TRY004
    return str(value)


def identifier(value: Any) -> str:
    if isinstance(value, FLOATS):
        exact = 2 ** (np.finfo(type(value)).nmant + 1)
        if not (abs(value) < exact and value == int(value)):
            raise ValueError(
                f"is a fraction, or too long for a float to hold every digit: {AS_TEXT}"
            )
    return text(value)


def date(value: Any) -> str:
    """Keeps the day and the time that are written, whatever the zone. The server checks text."""
    if isinstance(value, str):
        return "" if value.strip().lower() in NO_VALUE else text(value)
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="s")).removesuffix("T00:00:00")
    if isinstance(value, datetime.date):
        return value.isoformat()[:19].removesuffix("T00:00:00")
    if isinstance(value, pd.Period) and re.fullmatch(r"\d{4}(-\d\d){0,2}", str(value)):
        return str(value)
    digits = text(value) if is_number(value) else ""
    if match := re.fullmatch(r"((?:18|19|20|21)\d\d)(?:(\d\d)(\d\d))?", digits):
        return "-".join(filter(None, match.groups()))
    raise ValueError("is not a date, a year or YYYYMMDD: convert the column with pd.to_datetime")


def number(value: Any, words: dict[str, float] = FLAGS) -> float:
    if is_number(value) or isinstance(value, bool | np.bool_):
        return float(value)
    if isinstance(value, str):
        word = value.strip().lower()
        if word in NO_VALUE or word in words:
            return words.get(word, math.nan)
        if NUMBER.fullmatch(word):
            return float(word)
    raise ValueError("is not a number: convert the column, or leave it out")


def day(as_of: Day) -> str:
    return "" if as_of is None else date(as_of).partition("T")[0]


def listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def today() -> str:
    return datetime.datetime.now().astimezone().date().isoformat()
