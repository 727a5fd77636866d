"""The client against a server. The command line, which reads files itself, is the reference."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES, Server, certificate, run, serving, table

import accrual
from accrual import Records
from accrual.client._patients import Children
from accrual.client._replicas import is_loopback
from accrual.client._rows import Rows
from accrual.v1 import model_pb2

pytestmark = pytest.mark.filterwarnings("ignore::accrual.InputWarning")
DAY = "2026-01-01"


def example() -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = EXAMPLES / "records"
    return pd.read_csv(folder / "patients.csv"), pd.read_csv(folder / "events.csv", dtype=str)


@pytest.mark.parametrize(
    "retype",
    [
        lambda c: c,
        lambda c: c.astype("category"),
        lambda c: c.astype("string"),
        lambda c: pd.to_datetime(c),
        lambda c: pd.to_datetime(c).astype("category"),
        lambda c: pd.to_datetime(c).dt.date,
        lambda c: pd.to_datetime(c).dt.to_period("D"),
        lambda c: pd.to_datetime(c).dt.tz_localize(datetime.timezone(datetime.timedelta(hours=13))),
        lambda c: pd.to_numeric(c.str.replace("-", "")),
    ],
)
def test_patients_score_as_xgboost_does_however_dates_are_held(server: Server, retype: Any) -> None:
    patients, events = example()
    patients.index = patients.index[::-1] + 100
    patients["birth_date"] = retype(patients["birth_date"])
    events[["date", "end_date"]] = events[["date", "end_date"]].apply(retype)
    got = server.client.score("ra-screen", Records(patients, events), as_of=pd.Timestamp(DAY))
    want = pd.read_csv(EXAMPLES / "expected-scores.csv")
    assert got.index.equals(patients.index) and got["id"].tolist() == want["id"].tolist()
    assert np.allclose(got["score"], want["score"], atol=1e-6, rtol=0)


def test_ids_and_codes_that_were_read_as_numbers(server: Server) -> None:
    patients = pd.DataFrame({"id": [7, 2**60 + 1], "birth_date": [1950, None], "sex": "F"})
    events = pd.DataFrame({"patient_id": [7.0], "system": "rxnorm", "code": 6851.0, "date": DAY})

    def score(patients: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
        data = Records(patients, events)
        return server.client.score(
            "ra-screen", data, as_of=DAY, complete_systems=["icd10", "rxnorm"]
        )

    got = score(patients, events)
    assert got["id"].tolist() == ["7", "1152921504606846977"] and "no_data" in got["warnings"][1]
    assert got.equals(score(patients, events.assign(patient_id="7", code="6851")))
    for data, said in [
        (
            (patients, events.assign(system="icd9", code=714.0)),
            r"events\['code'\].iloc\[0\] is a num",
        ),
        ((patients.astype({"id": float}), events), r"iloc\[1\] is a fraction, or too long"),
        ((patients.assign(id=["007", "8"]), events), "leading zeros"),
        ((patients.assign(id=7), events), "repeats an earlier id"),
        ((patients, events.assign(date=45000)), "is not a date"),
        ((patients.drop(columns="sex"), events), "patients has no column 'sex'"),
    ]:
        with pytest.raises(ValueError, match=said):
            score(*data)
    with pytest.warns(accrual.InputWarning, match=r"skipped rows of patients .* \(1\)"):
        score(patients, events.assign(patient_id=8))
    got = score(patients.assign(birth_date=["yesterday", "1950"]), events)
    assert "birth_date" in got["error"][0] and got["score"].isna().tolist() == [True, False]


def test_decisions_do_not_depend_on_where_requests_are_cut(server: Server) -> None:
    n = 12_000
    patients = pd.DataFrame({"id": range(n), "age": 50, "sex": "male"})
    events = pd.DataFrame({"patient_id": range(n), "system": "icd10", "code": "I10", "date": DAY})
    with pytest.raises(accrual.Error, match="medications") as refused:
        server.client.score("ra-screen", Records(patients, events), as_of=DAY)
    assert refused.value.code == "FAILED_PRECONDITION"
    events.loc[n] = [n - 1, "rxnorm", "1191", DAY]
    got = server.client.score("ra-screen", Records(patients, events), as_of=DAY)
    assert set(got["decision"]) == {"negative"} and got["id"].tolist() == list(map(str, range(n)))


def test_ready_rows(server: Server) -> None:
    model, records = EXAMPLES / "models" / "ra-screen", EXAMPLES / "records"
    rows = table("features", model, records, "--as-of", DAY)
    want = table("score", model, records, "--as-of", DAY, "--explain").select_dtypes(float)
    want = want.drop(columns=["warnings", "error"], errors="ignore")
    for frame in (
        rows[rows.columns[::-1]].rename(columns=str.upper).assign(other="text"),
        rows.convert_dtypes().astype({"female": "boolean", "cancer_5y": "category"}),
        rows.astype(str).set_index("id"),
    ):
        got = server.client.score("ra-screen", frame, explain=True)
        assert got.index.equals(frame.index) and got["id"].tolist() == rows["id"].tolist()
        assert np.array_equal(got[want.columns], want) and got.attrs["scale"] == "logit"

    many = rows.drop(columns="id").sample(120_000, replace=True, random_state=0)
    assert server.client.score("ra-screen", many)["score"].equals(want["score"][many.index])
    assert server.client.score("ra-screen", many[:0]).columns[0] == "score"

    odd = rows[:3].assign(age=pd.array([None, np.inf, 50], "Float64"))
    assert server.client.score("ra-screen", odd)["error"].astype(bool).tolist() == [
        False,
        True,
        False,
    ]
    with pytest.raises(ValueError, match=r"\['age'\].iloc\[0\] is not a number"):
        server.client.score("ra-screen", rows.assign(age=pd.Timestamp(DAY)))
    with pytest.raises(ValueError, match="lacks 'age' of the features of ra-screen"):
        server.client.score("ra-screen", rows.drop(columns="age"))
    with pytest.raises(accrual.Error, match="absent") as failed:
        server.client.score("absent", rows)
    assert failed.value.code == "NOT_FOUND"


@pytest.mark.parametrize(
    ("labels", "cells", "positions"),
    [
        ([" pad", "7", "NA"], ["NA", " pad", 7.0, "7 ", None, "other"], [2, 0, 1, 1, np.nan, -1]),
        (["False", "True"], [True, False], [1, 0]),
        (["FALSE", "TRUE"], [True, None], [1, np.nan]),
    ],
)
def test_a_category_is_sent_as_its_position(labels: Any, cells: Any, positions: Any) -> None:
    model = model_pb2.Model()
    model.features.add(name="ward", labels=labels)
    frame = pd.DataFrame({"ward": cells})
    for data in frame, frame.astype("category"):
        assert np.array_equal(Rows(data, model).values[:, 0], positions, equal_nan=True)


@pytest.mark.parametrize("rows", [1, 100])
@pytest.mark.parametrize(
    ("value", "field"),
    [(2**24, "float32"), (np.nan, "float32"), (2**24 + 1, "float64"), (1e39, "float64")],
)
def test_rows_are_narrowed_only_if_no_value_changes(rows: int, value: float, field: str) -> None:
    model = model_pb2.Model(features=[{"name": "a"}, {"name": "b"}])
    frame = pd.DataFrame({"b": [value] * rows, "other": "text", "a": True})
    (sent,) = Rows(frame, model).tables(scoring=True)
    got = np.frombuffer(getattr(sent, field), field).astype(float)
    assert np.array_equal(got, [1, value] * rows, equal_nan=True)


def test_examples_are_the_first_three_owners_of_each_kind() -> None:
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers(0, [3, 4, 50], (200, 3)), columns=["a", "b", "owner"])
    rows = random.random(200) < 0.8
    children = Children(frame["owner"].to_numpy(), 50, {})
    got = children.examples([frame["a"].to_numpy(), frame["b"].to_numpy()], rows)
    want = frame[rows].drop_duplicates().groupby(["a", "b"]).head(3)["owner"]
    assert sorted(got) == sorted(want)


def test_several_outputs(server: Server) -> None:
    plugin = server.folder / "plugins" / "multiples.py"
    plugin.touch(0o600)
    plugin.write_text(
        "from accrual.plugin import Model\nclass Multiples(Model):\n outputs = 2\n"
        " def load(self, data): self.columns = [data.decode()]\n"
        " def score(self, x): return x * [2, 3] + [10, 20]\n"
        " def explain(self, x): return [[[2 * v, 10], [3 * v, 20]] for [v] in x]"
    )
    for name in "dose", "bias":
        recipe = f"name: {name}\nsubject: row\nstages: [{{name: s, plugin: multiples, file: c}}]"
        server.add(name, {f"{name}/c": name.encode(), f"{name}/model.yaml": recipe.encode()})
    frame = pd.DataFrame({"dose": [1, None], "bias": 1})
    got = server.client.score("dose", frame, explain=True).select_dtypes(float)
    assert got.iloc[1].isna().all() and got.iloc[0].to_dict() == {
        "score_0": 12,
        "score_1": 23,
        "contribution_score_0_dose": 2,
        "contribution_score_0_bias": 10,
        "contribution_score_1_dose": 3,
        "contribution_score_1_bias": 20,
    }
    with pytest.raises(ValueError, match="would share a column"):
        server.client.score("bias", frame, explain=True)


@pytest.mark.parametrize(("recipe", "task"), [("small-ra", "ra-trial"), ("epilepsy", "epilepsy")])
def test_a_hospital_gives_what_its_files_do(
    server: Server, tmp_path: Path, recipe: str, task: str
) -> None:
    hospital, day = tmp_path / "hospital", "2020-06-30"
    run("simulate", hospital, "--patients", 250)
    names = ("patients", "events", "notes", "visits")
    records = Records(*(pd.read_csv(hospital / f"{n}.csv", dtype={"code": str}) for n in names))
    file = hospital / f"labels-{task}.csv"
    labels, steps = pd.read_csv(file), []
    trained = server.client.train(
        recipe, records, labels, as_of=day, progress=lambda *s: steps.append(s)
    )
    flags = ["--as-of", day, "--labels", file]
    want = table("train", recipe, hospital, *flags, "--out", tmp_path / "m.accrual")
    assert steps and np.array_equal(trained.measures["value"], want["value"], equal_nan=True)

    server.add(recipe, {f"{recipe}.accrual": trained.model})
    got = server.client.score(recipe, records, as_of=day).set_index("id")
    want = table("score", tmp_path / "m.accrual", hospital, "--as-of", day).set_index("id")
    assert got["score"][want.index].tolist() == pytest.approx(want["score"].tolist(), 0, 0, True)
    assert got["decision"][want.index].tolist() == want["decision"].tolist()
    # The command leaves out those who are not in the cohort.
    assert set(got["decision"].drop(want.index)) == {"excluded"}

    measures = server.client.evaluate(recipe, records, labels, as_of=day).measures
    want = table("evaluate", recipe, hospital, *flags, "--server", server.address)
    assert np.array_equal(measures["value"], want["value"], equal_nan=True)


def test_results_and_open_medications(server: Server, tmp_path: Path) -> None:
    recipe = b"""name: labs
features:
  - {name: a1c, codes: {loinc: [4548-4]}, value: last}
  - {name: drug, codes: {rxnorm: [6851]}, windows: [1m]}
  - {name: finding, codes: {snomed: [69896004]}, windows: [1m]}
stages: [{name: s, plugin: logistic, file: w.json}]"""
    weights = b'{"intercept": 0, "weights": {"a1c": 0.1, "drug_1m": 1, "finding_1m": 4}}'
    server.add("labs", {"labs/w.json": weights, "labs/model.yaml": recipe})
    events = pd.DataFrame(
        [
            ("loinc", "4548-4", "2025-03-01 17:00", "<5"),
            ("loinc", "4548-4", "2025-03-01 08:00", 9.0),
            ("RxNorm", 6851, "2020-01-01 00:00", None),
            ("snomed", 69896004, "2020-01-01 00:00", "positive"),
        ],
        columns=["system", "code", "date", "value"],
    )
    events = events.assign(patient_id=1, end_date=pd.NaT, date=pd.to_datetime(events["date"]))
    got = server.client.score("labs", Records(pd.DataFrame({"id": [1]}), events), as_of=DAY)
    assert got["score"][0] == pytest.approx(1 / (1 + np.exp(-(0.1 * 5 + 1))))


def test_sites(server: Server) -> None:
    recipe = b"""name: sites
subject: site
exposure: months
features:
  - {name: beds, field: beds}
  - {name: before, history: enrolled, value: sum}
stages: [{name: s, plugin: rate, file: empty}]"""
    plugin = server.folder / "plugins" / "rate.py"
    plugin.touch(0o600)
    plugin.write_text(
        "from accrual.plugin import Model\nclass Rate(Model):\n link = 'log'\n takes_missing = True\n"
        " def load(self, data): pass\n def score(self, x): return x[:, 0] + x[:, 1]"
    )
    server.add("sites", {"sites/empty": b"", "sites/model.yaml": recipe})
    plan = pd.DataFrame({"site": [2, 1], "opened": DAY, "months": [10, 1], "beds": [100, 200]})
    history = pd.DataFrame({"site": [1, 2, 1, 1, 3], "enrolled": [3, 5, 4, 50, 9], "months": 6})
    history["opened"] = pd.to_datetime(["2020-01-01"] * 3 + ["2025-12-01", "2020-01-01"])
    got = server.client.score("sites", plan, history=history)
    assert got["id"].tolist() == ["2", "1"] and got["score"].tolist() == [10 * 105, 207]
    with pytest.raises(ValueError, match="pass history"):
        server.client.score("sites", plan)


def test_credentials(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    cert, key = certificate(tmp_path, "IP:127.0.0.1")
    flags = ["--require-auth", "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert]
    with serving(tmp_path, *flags) as s:
        # The server is no proxy, so a client that took it for one would fail.
        monkeypatch.setenv("grpc_proxy", f"http://{s.address}")
        monkeypatch.setenv("no_grpc_proxy", "")
        token = (tmp_path / "data" / "admin.token").read_text()
        with accrual.Client(s.address, ca=cert, token=token) as client:
            assert client.describe("ra-screen").cutoff == 0.1
        attempts: list[tuple[str, dict[str, Any], str]] = [
            (s.address, {"ca": cert}, "UNAUTHENTICATED"),
            # The certificate is taken, and has been given no role.
            (s.address, {"ca": cert, "client_cert": cert, "client_key": key}, "PERMISSION_DENIED"),
            (f"https://{s.address}", {"token": token}, "UNAVAILABLE"),
        ]
        for address, options, code in attempts:
            with (
                pytest.raises(accrual.Error) as failed,
                accrual.Client(address, **options) as client,
            ):
                client.models()
            assert failed.value.code == code


def test_only_loopback_is_plain_text() -> None:
    assert all(map(is_loopback, ["localhost", "127.0.0.1", "[::1]"]))
    assert not any(map(is_loopback, ["127.0.0.1.example", "localhost.example", "0.0.0.0", "[::]"]))
