"""Fits the benchmark's models on simulated data.

Usage: fit.py DIR SEED. Each model gets a folder with model.json, model.onnx,
rows.f32 (rows that it was not fitted on) and scores.f32 (XGBoost's own).
"""

import sys
from pathlib import Path

import numpy as np
import onnxmltools
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType

FEATURES = 65
FITTED_ROWS = 40_000
SCORED_ROWS = 10_000

# Trees, depth, and the share of values that are missing.
MODELS = {
    "base": (300, 6, 0.0),
    "shallow": (100, 3, 0.0),
    "deep": (200, 12, 0.0),
    "missing": (300, 6, 0.1),
}


def simulate(
    rng: np.random.Generator, missing: float
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Returns continuous values and counts, and labels with interactions and noise."""
    rows = FITTED_ROWS + SCORED_ROWS
    x = rng.normal(size=(rows, FEATURES))
    x[:, 1::2] = rng.poisson(np.exp(x[:, 1::2]))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    margin = np.tanh(z) @ rng.normal(scale=0.4, size=FEATURES)
    for a, b in rng.integers(FEATURES, size=(20, 2)):
        margin += rng.normal(scale=0.5) * np.tanh(z[:, a] * z[:, b])
    labels = rng.logistic(size=rows) < margin - margin.mean()
    x[rng.random(x.shape) < missing] = np.nan
    return x.astype(np.float32), labels


def main(root: Path, seed: int) -> None:
    for name, (trees, depth, missing) in MODELS.items():
        x, labels = simulate(np.random.default_rng(seed), missing)
        booster = xgboost.train(
            {"objective": "binary:logistic", "max_depth": depth, "eta": 0.1},
            xgboost.DMatrix(x[:FITTED_ROWS], labels[:FITTED_ROWS]),
            trees,
        )
        folder = root / name
        folder.mkdir(parents=True, exist_ok=True)
        booster.save_model(folder / "model.json")
        signature = [("input", FloatTensorType([None, FEATURES]))]
        converted = onnxmltools.convert_xgboost(booster, initial_types=signature)
        (folder / "model.onnx").write_bytes(converted.SerializeToString())
        x[FITTED_ROWS:].tofile(folder / "rows.f32")
        booster.inplace_predict(x[FITTED_ROWS:]).tofile(folder / "scores.f32")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
