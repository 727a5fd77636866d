"""Make models on simulated data, with the installed XGBoost's own answers.

Writes xgboost-VERSION.zip beside this file. It runs under XGBoost 0.90 and
later, with NumPy, SciPy, scikit-learn and, from XGBoost 3.4, pandas.

With --survey FILE, it instead writes a large archive of models trained on dense
and on sparse matrices, for measuring how well the plugin tells them apart.
"""

from __future__ import annotations

import argparse
import importlib
import itertools
import json
import re
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any, Callable

# Imported by name, as their annotations differ from version to version.
np: Any = importlib.import_module("numpy")
sparse: Any = importlib.import_module("scipy.sparse")
xgb: Any = importlib.import_module("xgboost")

VERSION = tuple(int(part) for part in xgb.__version__.split(".")[:2])
COMMON = {"max_depth": 3, "nthread": 1, "verbosity": 0, "seed": 1}
ROWS = 400


def saved(model: Any, every_format: bool = True) -> dict[str, bytes]:
    """Return the model in each format that this version writes, by extension."""
    extensions = []
    if VERSION >= (1, 6):
        extensions.append("ubj")
    if VERSION >= (1, 0):
        extensions.append("json")
    if VERSION < (3, 0) and every_format:
        extensions.append("deprecated")
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for extension in extensions:
            path = Path(folder, "model." + extension)
            model.save_model(str(path))
            files[extension.replace("deprecated", "bin")] = path.read_bytes()
    return files


def numbers(array: Any) -> list[float | None]:
    """Flatten float32 values for JSON, with null for NaN."""
    flat = np.asarray(array, dtype="f4").ravel()
    return [None if np.isnan(v) else float(str(v)) for v in flat]


class Archive:
    """A zip of model files, and of cases.json, which says what each must give."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.cases: list[dict[str, Any]] = []

    def add(self, name: str, files: dict[str, bytes], **case: Any) -> None:
        named = {f"{name}.{extension}": data for extension, data in files.items()}
        self.files.update(named)
        self.cases.append({"name": name, "files": list(named), **case})

    def write(self, path: Path) -> None:
        self.files["cases.json"] = json.dumps(self.cases).encode()
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in self.files.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def table(random: Any) -> tuple[Any, Any]:
    """Return columns of each sort, some with missing values, and a signal."""
    x = np.c_[
        random.randn(ROWS),
        random.gamma(2, 30, ROWS),
        random.poisson(1, ROWS),
        random.rand(ROWS) < 0.3,
    ].astype("f4")
    signal = x[:, 0] + (x[:, 1] - 60) / 60 - x[:, 2] / 2 + x[:, 3]
    x[:, :2][random.rand(ROWS, 2) < 0.15] = np.nan
    return x, signal + random.randn(ROWS) / 2


def thresholds(booster: Any) -> list[tuple[int, float]]:
    if VERSION < (2, 0):
        found = re.findall(r"\[f(\d+)<([^\]]+)\]", "".join(booster.get_dump()))
        return [(int(feature), float(value)) for feature, value in found]
    # Trees with vector leaves cannot be dumped.
    inner = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    return [
        (feature, value)
        for tree in inner.get("gbtree", inner)["model"].get("trees", [])
        for feature, value, left, categorical in zip(
            tree["split_indices"],
            tree["split_conditions"],
            tree["left_children"],
            tree["split_type"],
        )
        if left >= 0 and not categorical
    ]


def probes(random: Any, booster: Any, x: Any) -> Any:
    """Return training rows, most of them moved onto thresholds or a step aside."""
    rows = x[:48].copy()
    splits = thresholds(booster)
    for i, row in enumerate(rows[6:]):
        for k in random.permutation(len(splits))[:6]:
            feature, value = splits[k][0], np.float32(splits[k][1])
            toward = np.float32([value, -np.inf, np.inf][i % 3])
            if np.isfinite(value):
                row[feature] = np.nextafter(value, toward)
    rows[random.rand(*rows.shape) < 0.08] = np.nan
    rows[0], rows[1] = np.nan, 0
    return rows


def answers(
    booster: Any, rows: Any, matrix: Any, explain: bool = True, **limit: Any
) -> dict[str, Any]:
    case = {
        "rows": numbers(rows),
        "scores": numbers(booster.predict(matrix, **limit)),
        "margins": numbers(booster.predict(matrix, output_margin=True, **limit)),
    }
    if explain:
        shares = booster.predict(matrix, pred_contribs=True, **limit)
        case["contributions"] = numbers(shares)
    return case


def objectives(signal: Any) -> dict[str, tuple[dict[str, Any], Any]]:
    """Return the parameters and labels of each plain case."""
    binary, classes = signal > 0.5, np.digitize(signal, [-0.5, 0.7])
    positive = np.exp(signal / 2)
    counts, targets = np.floor(positive * 2), np.c_[signal, positive]
    censored = np.where(np.arange(ROWS) % 4, positive, -positive)
    logistic = {"objective": "binary:logistic"}
    poisson = {"objective": "count:poisson"}
    softprob = {"objective": "multi:softprob", "num_class": 3}
    dart = {"booster": "dart", "rate_drop": 0.5, "one_drop": 1}
    forest = {"num_parallel_tree": 2, "subsample": 0.7}
    linear = {"booster": "gblinear"}
    cases: dict[str, tuple[dict[str, Any], Any]] = {
        "logistic": (logistic, binary),
        "base_score": ({**logistic, "base_score": 0.9999}, binary),
        "reg_logistic": ({"objective": "reg:logistic"}, positive / (1 + positive)),
        "logitraw": ({"objective": "binary:logitraw", "base_score": 0.3}, binary),
        "hinge": ({"objective": "binary:hinge"}, binary),
        "squared": ({"objective": "reg:squarederror"}, signal * 100 + 1000),
        "poisson": ({**poisson, "eval_metric": "rmse"}, counts),
        "gamma": ({"objective": "reg:gamma"}, positive),
        "tweedie": ({"objective": "reg:tweedie"}, counts),
        "cox": ({"objective": "survival:cox"}, censored),
        "rank_pairwise": ({"objective": "rank:pairwise"}, classes),
        "rank_ndcg": ({"objective": "rank:ndcg"}, classes),
        "rank_map": ({"objective": "rank:map"}, binary),
        "softprob": (softprob, classes),
        "softmax": ({**softprob, "objective": "multi:softmax"}, classes),
        "approx": ({**logistic, "tree_method": "approx"}, binary),
        "hist": ({**logistic, "tree_method": "hist"}, binary),
        "pruned": ({"tree_method": "exact", "max_depth": 5, "gamma": 6}, signal),
        "stumps": ({"gamma": 1e9}, signal),
        "dart": ({**logistic, **dart}, binary),
        "dart_classes": ({**softprob, **dart}, classes),
        "forest": ({**logistic, **forest}, binary),
        "forest_classes": ({**softprob, **forest}, classes),
        "linear": ({**logistic, **linear}, binary),
        "linear_classes": ({**softprob, **linear}, classes),
        "linear_poisson": ({**poisson, **linear}, counts),
    }
    if VERSION >= (1, 2):
        cases["aft"] = ({"objective": "survival:aft"}, positive)
        cases["squared_log"] = ({"objective": "reg:squaredlogerror"}, positive)
        cases["huber"] = ({"objective": "reg:pseudohubererror"}, signal)
    if VERSION >= (1, 7):
        cases["absolute"] = ({"objective": "reg:absoluteerror"}, signal)
        cases["targets"] = ({}, targets)
        cases["labels"] = (logistic, targets > 1)
    if VERSION >= (2, 0):
        quantile = {"objective": "reg:quantileerror"}
        vector = {"multi_strategy": "multi_output_tree"}
        cases["quantile"] = ({**quantile, "quantile_alpha": 0.8}, signal)
        cases["quantiles"] = ({**quantile, "quantile_alpha": [0.4, 0.5]}, signal)
        cases["vector"] = (vector, targets)
        cases["vector_classes"] = ({**softprob, **vector}, classes)
    if VERSION >= (3, 2):
        cases["one_class"] = (logistic, np.zeros(ROWS))
    if VERSION >= (3, 4):
        expectile = {"objective": "reg:expectileerror"}
        cases["poisson_targets"] = (poisson, np.c_[counts, classes])
        cases["expectile"] = ({**expectile, "expectile_alpha": 0.8}, signal)
        cases["expectiles"] = ({**expectile, "expectile_alpha": [0.2, 0.8]}, signal)
    return cases


def add_objectives(archive: Archive, random: Any) -> None:
    x, signal = table(random)
    for name, (params, labels) in objectives(signal).items():
        train = xgb.DMatrix(x, labels.astype("f4"))
        if name.startswith("rank"):
            train.set_group([20] * (ROWS // 20))
        if name == "aft":
            train.set_float_info("label_lower_bound", labels)
            train.set_float_info("label_upper_bound", labels * 1.5)
        booster = xgb.train({**COMMON, **params}, train, 3)
        vector = name.startswith("vector")
        files = saved(booster, not vector)
        if name == "logistic" and VERSION >= (1, 0):
            files["snapshot"] = bytes(booster.__getstate__()["handle"])
        if name in ("quantiles", "expectiles") and VERSION >= (3, 0):
            archive.add(name, files, refused=params["objective"])
            continue
        rows = probes(random, booster, x)
        # Before 1.0, dart drops trees at random unless it is given a limit.
        old_dart = name.startswith("dart") and VERSION < (1, 0)
        limit = {"ntree_limit": 3} if old_dart else {}
        explain = not old_dart and not (vector and VERSION < (3, 4))
        case = answers(booster, rows, xgb.DMatrix(rows), explain, **limit)
        if name == "softmax":
            odds = np.exp(np.reshape(case["margins"], (-1, 3)))
            case["scores"] = numbers(odds / odds.sum(1, keepdims=True))
        archive.add(name, files, **case)
        if "poisson" in name or name in ("gamma", "tweedie", "cox", "aft"):
            exposure = random.uniform(0.1, 30, len(rows)).astype("f4")
            outputs = len(case["scores"]) // len(rows)
            matrix = xgb.DMatrix(rows)
            matrix.set_base_margin(np.repeat(np.log(exposure), outputs))
            case = answers(booster, rows, matrix)
            archive.add(name + "_exposure", files, exposure=numbers(exposure), **case)


def add_estimators(archive: Archive, random: Any) -> None:
    """Add models of the scikit-learn interface, whose predict gives the scores."""
    # Older versions rely on an attribute that scikit-learn has since dropped.
    xgb.XGBClassifier._estimator_type = "classifier"
    x, signal = table(random)
    binary, classes = (signal > 0.5).astype(int), np.digitize(signal, [-0.5, 0.7])
    forest = {"num_parallel_tree": 2, "subsample": 0.7}
    cases: dict[str, tuple[dict[str, Any], Any]] = {
        "early": ({}, binary),
        "early_classes": ({}, classes),
        "early_forest_classes": (forest, classes),
    }
    if VERSION >= (1, 0):
        cases["early_forest"] = (forest, binary)
    if VERSION >= (1, 6):
        cases["early_linear"] = ({"booster": "gblinear"}, binary)
        cases["early_dart"] = ({"booster": "dart", "rate_drop": 0.3}, binary)
    if VERSION >= (2, 0):
        cases["early_vector"] = ({"multi_strategy": "multi_output_tree"}, classes)
    if (1, 0) <= VERSION < (2, 0):  # Only these record what stood for missing.
        cases["early_sentinel"] = ({"missing": 2.0}, binary)
        cases["early_zero"] = ({"missing": 0.0}, binary)
    for name, (params, y) in cases.items():
        stop = {"early_stopping_rounds": 2}
        model = xgb.XGBClassifier(
            n_estimators=40,
            max_depth=3,
            learning_rate=0.9,
            n_jobs=1,
            verbosity=0,
            **params,
            **(stop if VERSION >= (1, 6) else {}),
        )
        model.fit(
            x[:200],
            y[:200],
            eval_set=[(x[200:], y[200:])],
            verbose=False,
            **({} if VERSION >= (1, 6) else stop),
        )
        assert name == "early_linear" or model.best_iteration < 37, name
        rows = probes(random, model.get_booster(), x)
        scores = model.predict_proba(rows)
        archive.add(
            name,
            saved(model, name != "early_vector"),
            rows=numbers(rows),
            scores=numbers(scores if y is classes else scores[:, 1]),
            margins=numbers(model.predict(rows, output_margin=True)),
        )


def add_categories(archive: Archive, random: Any) -> None:
    x, signal = table(random)
    x[:, 2], x[:, 3] = random.randint(0, 70, ROWS), random.randint(0, 3, ROWS)
    y = signal + 2 * np.sin(x[:, 2]) + 2 * (x[:, 3] == 1)
    x[random.rand(ROWS) < 0.1, 2] = np.nan
    typed = {"feature_types": ["q", "q", "c", "c"], "enable_categorical": True}
    params = {**COMMON, "tree_method": "hist"}
    booster = xgb.train(params, xgb.DMatrix(x, y, **typed), 4)
    rows = probes(random, booster, x)
    odd = [-1, -0.5, 0.5, 1.9, 33.5, 70, 1000, 2**24, 2**32 + 512, 1e30]
    rows[10:20, 2], rows[20:30, 3] = odd, odd
    case = answers(booster, rows, xgb.DMatrix(rows, **typed))
    archive.add("categories", saved(booster, False), **case)
    if VERSION < (3, 4):
        return

    pandas: Any = importlib.import_module("pandas")
    categories = {
        "site": ["Zürich", "NaN", 'a "b"', "東京"],
        "dose": np.array([-5, 3, 2**40]),
        "ward": np.array([7, 40000], dtype="u2"),
        "floor": np.array([1, 200], dtype="u1"),
        "unit": np.array([1, 2**31 + 1], dtype="u4"),
    }
    codes = np.column_stack(
        [random.randint(0, len(values), ROWS) for values in categories.values()]
    )
    frame = pandas.DataFrame({"age": x[:, 1]})
    for column, (name, values) in zip(codes.T, categories.items()):
        frame[name] = pandas.Categorical.from_codes(column, values)
    y = (x[:, 1] > 60) + (codes == 1) @ np.array([2, 1.5, 1, 1, 1])
    booster = xgb.train(params, xgb.DMatrix(frame, y, enable_categorical=True), 4)
    matrix = xgb.DMatrix(frame[:48], enable_categorical=True)
    columns: list[dict[str, Any]] = [{"name": "age"}]
    for name, values in categories.items():
        key = "labels" if name == "site" else "levels"
        columns.append({"name": name, key: np.asarray(values).tolist()})
    case = answers(booster, np.c_[x[:, 1], codes][:48], matrix)
    archive.add("stored_categories", saved(booster), columns=columns, **case)


def add_sentinel(archive: Archive, random: Any) -> None:
    x, signal = table(random)
    train = xgb.DMatrix(np.where(np.isnan(x), -999, x), signal, missing=-999)
    booster = xgb.train(COMMON, train, 3)
    rows = probes(random, booster, x)
    rows[np.isnan(rows)] = -999
    case = answers(booster, rows, xgb.DMatrix(rows, missing=-999))
    archive.add("sentinel", saved(booster), params={"missing": -999}, **case)


# The columns of each kind of table. One that ends in "?" has missing values, and
# one that ends in "??" is mostly missing, more often so in one class.
LAYOUTS = {
    "flags": "flag " * 8,
    "counts": "count " * 6,
    "log_counts": "log " * 6,
    "large_counts": "large " * 4,
    "mixed": "real age flag flag count count log",
    "one_flag": "real real real flag",
    "mixed_nan": "real? age? lab? flag flag count log",
    "counts_nan": "flag? flag? count? count? log?",
    "measures": "real lab age grade half",
    "measures_nan": "real? lab? age? grade",
    "age_nan": "age? real",
    "grade_nan": "grade? age real flag",
    "vitals": "age bmi pressure",
    "assays": "assay " * 12,
    "doses": "age bmi dose dose",
    "labs_nan": "age bmi? lab?? assay?? assay?? glucose??",
    "panel_nan": "age flag flag dose change? " + "lab?? assay?? glucose?? " * 4,
    "changes_nan": "age dose change? lab??",
    "max_abs": "max_abs " * 8,
    "rare_max_abs": "rare_max_abs " * 20,
    "unit_variance": "unit_variance " * 8,
    "scaled_flags": "scaled_flag " * 8,
    "log2": "log2 " * 8,
    "tf_idf": "tf_idf " * 12,
    "hashed": "hashed " * 8,
    "mixed_scaled": "age bmi real unit_variance tf_idf",
}
KINDS = {"flag": "FLAG", "count": "COUNT", "large": "COUNT", "log": "LOG_COUNT"}


def max_abs(counts: Any) -> Any:
    return counts / max(counts.max(), 1)


def column(random: Any, sort: str, n: int) -> Any:
    counts = random.negative_binomial(1, random.uniform(0.2, 0.8), n)
    others: dict[str, Callable[[], Any]] = {
        "bmi": lambda: np.round(random.normal(27, 4, n), 1),
        "pressure": lambda: random.normal(130, 15, n),
        "assay": lambda: random.lognormal(random.uniform(-3, 6), 0.4, n),
        "glucose": lambda: np.round(random.lognormal(random.uniform(3, 5.5), 0.4, n)),
        "dose": lambda: random.gamma(2, 10, n) * (counts > 0),
        "change": lambda: np.round(random.randn(n), 1),
        "max_abs": lambda: max_abs(counts),
        "rare_max_abs": lambda: max_abs(random.poisson(0.15, n)),
        "unit_variance": lambda: counts / counts.std(),
        "scaled_flag": lambda: (counts > 1) / max((counts > 1).std(), 0.01),
        "log2": lambda: np.log2(1 + counts),
        "tf_idf": lambda: counts / np.sqrt(counts**2 + random.gamma(4, 5, n)),
        "hashed": lambda: counts * random.choice([-1, 1], n) / random.gamma(9, 1, n),
    }
    if sort in others:
        return others[sort]().astype("f4")
    return {
        "flag": random.rand(n) < random.uniform(0.05, 0.5),
        "count": counts,
        "log": np.log1p(counts),
        "large": random.poisson(25, n) * (random.rand(n) < 0.3),
        "real": random.randn(n),
        "lab": np.round(random.lognormal(0, 0.4, n), 1),
        "age": random.randint(18, 90, n),
        "grade": random.randint(1, 6, n),
        "half": random.randint(2, 10, n) / 2,
    }[sort].astype("f4")


def add_sparsity(
    archive: Archive,
    random: Any,
    layouts: list[str],
    sizes: list[tuple[int, int, int]],
) -> None:
    """Add models trained on dense and sparse matrices, of (rows, rounds, depth)."""
    methods = ["exact", "approx", "hist"]
    for layout, method, (i, (n, rounds, depth)) in itertools.product(
        layouts, methods, enumerate(sizes)
    ):
        sorts = LAYOUTS[layout].split()
        x = np.column_stack([column(random, s.rstrip("?"), n) for s in sorts])
        signal = (x - x.mean(0)) / (x.std(0) + 1e-9) @ random.randn(len(sorts))
        y = signal + random.logistic(size=n) > 0
        gaps = np.array([s.endswith("?") for s in sorts])
        x[(random.rand(*x.shape) < random.uniform(0.05, 0.4)) & gaps] = np.nan
        for j in np.flatnonzero([s.endswith("??") for s in sorts]):
            measured = random.uniform(0.05, 0.3) * (1 + y * random.rand())
            x[random.rand(n) > measured, j] = np.nan
        params = {"objective": "binary:logistic", "tree_method": method}
        for is_sparse in (False, True):
            if is_sparse and not (x == 0).any():
                continue
            store = sparse.csr_matrix if is_sparse else np.asarray
            train = xgb.DMatrix(store(x), y)
            booster = xgb.train({**COMMON, **params, "max_depth": depth}, train, rounds)
            plain = booster.predict(xgb.DMatrix(x))
            rows = x[:16]
            archive.add(
                f"{layout}_{method}_{i}_{'sparse' if is_sparse else 'dense'}",
                dict([next(iter(saved(booster).items()))]),
                sparse=is_sparse,
                kinds=["KIND_" + KINDS.get(s.rstrip("?"), "NUMBER") for s in sorts],
                # How far scores move when a sparse model is given its zeros.
                harm=float(np.abs(plain - booster.predict(train)).max()),
                **answers(booster, rows, xgb.DMatrix(store(rows))),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--survey", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    archive, random = Archive(), np.random.RandomState(args.seed)
    if args.survey:
        sizes = [(200, 1, 2), (300, 3, 2), (500, 10, 3), (1000, 30, 4), (3000, 60, 6)]
        add_sparsity(archive, random, list(LAYOUTS), sizes)
        archive.write(args.survey)
        return
    add_objectives(archive, random)
    add_estimators(archive, random)
    if VERSION >= (1, 7):
        add_categories(archive, random)
    layouts = ["flags", "counts", "log_counts", "mixed_nan", "age_nan"]
    add_sparsity(archive, random, layouts, [(500, 6, 3)])
    add_sentinel(archive, random)
    if VERSION >= (3, 4):
        layouts = ["vitals", "labs_nan", "max_abs", "unit_variance", "log2", "tf_idf"]
        layouts.append("scaled_flags")
        add_sparsity(archive, random, layouts, [(500, 12, 4)])
        add_sparsity(archive, random, ["rare_max_abs"], [(1000, 30, 4)])
    archive.write(Path(__file__).with_name(f"xgboost-{xgb.__version__}.zip"))


if __name__ == "__main__":
    main()
