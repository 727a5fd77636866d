"""Write the Parquet and xlsx fixtures beside this script, with pyarrow and openpyxl."""

# The fixtures need times with no zone.
# ruff: noqa: DTZ001

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import openpyxl  # type: ignore[import-untyped,import-not-found,unused-ignore]
import pyarrow as pa  # type: ignore[import-untyped,import-not-found,unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped,import-not-found,unused-ignore]

HERE = Path(__file__).parent
MOMENT = dt.datetime(2019, 3, 4, 10, 30, 5, 250000)


def types() -> None:
    """Each column has a usual value, a null and an awkward value."""
    early = dt.datetime(1931, 12, 31, 23, 59, 59)
    berlin = dt.datetime(2019, 7, 1, tzinfo=ZoneInfo("Europe/Berlin"))
    columns: dict[str, tuple[Any, Any, Any]] = {
        "int64": (pa.int64(), -5779522865065417426, 2**63 - 1),
        "list": (pa.list_(pa.int32()), [1, 2], []),
        "struct": (pa.struct({"a": pa.int8(), "b": pa.string()}), {"a": 1}, {}),
        "uint64": (pa.uint64(), 7, 2**64 - 1),
        "uint32": (pa.uint32(), 7, 2**32 - 1),
        "int8": (pa.int8(), 7, -128),
        "double": (pa.float64(), 123.0, 1.234),
        "odd": (pa.float64(), float("nan"), float("inf")),
        "float": (pa.float32(), 714.3, 123456792.0),
        "bool": (pa.bool_(), True, False),
        "text": (pa.string(), " 007 ", "Zoë\nsaid"),
        "category": (pa.dictionary(pa.int8(), pa.string()), "icd10", "ops"),
        "date": (pa.date32(), MOMENT.date(), early.date()),
        "ms": (pa.timestamp("ms"), MOMENT, early),
        "us": (pa.timestamp("us"), MOMENT, dt.datetime(2999, 1, 1)),
        "ns": (pa.timestamp("ns"), MOMENT, early),
        "zoned": (pa.timestamp("us", "Europe/Berlin"), berlin, berlin.replace(month=1)),
        "offset": (pa.timestamp("us", "-05:00"), berlin, berlin.replace(month=1)),
        "time": (pa.time64("us"), MOMENT.time(), dt.time()),
        "small": (pa.decimal128(9, 3), Decimal("1.234"), Decimal("-0.05")),
        "wide": (pa.decimal128(38, 10), Decimal(12345678901234567890100), Decimal(0)),
        "uuid": (pa.uuid(), uuid.UUID(int=255).bytes, b"\xff" * 16),
        "nothing": (pa.null(), None, None),
        "binary": (pa.binary(), b"ok", b"\xff"),
    }
    table = pa.table({n: pa.array([a, None, b], t) for n, (t, a, b) in columns.items()})
    pq.write_table(table, HERE / "types.parquet", write_statistics=False)
    pq.write_table(
        table,
        HERE / "types-old.parquet",
        write_statistics=False,
        use_deprecated_int96_timestamps=True,
        store_decimal_as_integer=True,
        use_dictionary=False,
        compression="none",
    )


def layouts() -> None:
    """The same 300 rows in each codec and encoding, over several groups and pages."""
    rows = range(300)
    table = pa.table(
        {
            "id": [f"p{i // 3}" for i in rows],
            "code": [None if i % 7 == 0 else f"M{i % 11:02}" for i in rows],
            "n": [i * i - 500 for i in rows],
            "x": [None if i < 140 else i / 4 for i in rows],
            "flag": [i % 50 < 21 for i in rows],
        }
    )
    delta = {
        "use_dictionary": False,
        "data_page_version": "2.0",
        "column_encoding": {
            "id": "DELTA_BYTE_ARRAY",
            "code": "DELTA_LENGTH_BYTE_ARRAY",
            "n": "DELTA_BINARY_PACKED",
            "x": "BYTE_STREAM_SPLIT",
            "flag": "RLE",
        },
    }
    settings: dict[str, dict[str, Any]] = {
        "snappy": {"write_page_checksum": True},
        "gzip": {"use_dictionary": False},
        "brotli": {"dictionary_pagesize_limit": 64},
        "lz4": {},
        "zstd": {"data_page_version": "2.0"},
        "none": delta,
    }
    for codec, options in settings.items():
        pq.write_table(
            table,
            HERE / f"rows-{codec}.parquet",
            compression=codec,
            row_group_size=200,
            write_batch_size=70,
            data_page_size=1,
            write_statistics=False,
            store_schema=False,
            **options,
        )
    texts = {"id": ["a", "b"], "day": ["03/04/2019", "13/04/2019"], "x": ["1.234", "0,5"]}
    pq.write_table(pa.table(texts), HERE / "texts.parquet")


def workbook(name: str, epoch: dt.datetime) -> None:
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.title = "Read me"
    book.active.append(["Simulated patients"])
    sheet = book.create_sheet("Patients")
    for row in (
        ["Ward 3, final"],
        [],
        ["ID", "Day", "X", "Sum"],
        [7, MOMENT.date(), 1.234, "=1+1"],
        [123.0, MOMENT, 0.1 + 0.7],
        [],
        [None, None, None, None, None, "a remark"],
        [" Zoë ", "03/04/2019", "1.234"],
        [38.9, "13/04/2019", "0,5"],
        [True, None, "#N/A"],
    ):
        sheet.append(row)
    for place, code in {
        "A4": "000",
        "B4": "mm-dd-yy",
        "C4": '0.0 "days"',
        "B5": "[$-407]d\\.\\ mmm\\ yy;@",
        "C5": "0%",
        "A9": "000.0",
    }.items():
        sheet[place].number_format = code
    old = book.create_sheet("Old")
    old.append(["id", "day", "x"])
    old.sheet_state = "hidden"
    for part in (2, 1):
        events = book.create_sheet(f"events_{part}")
        events.append(["code"])
        events.append([f"M0{part}"])
    book.save(HERE / name)


if __name__ == "__main__":
    types()
    layouts()
    workbook("book-1900.xlsx", dt.datetime(1899, 12, 30))
    workbook("book-1904.xlsx", dt.datetime(1904, 1, 1))
