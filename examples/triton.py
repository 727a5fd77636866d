"""Scores a table of features through NVIDIA's client of the Open Inference Protocol.

Usage: triton.py ADDRESS MODEL FEATURES.csv
"""

import csv
import sys

import numpy as np
import tritonclient.grpc as triton


def main(address: str, model: str, path: str) -> None:
    client = triton.InferenceServerClient(address)
    features = [tensor.name for tensor in client.get_model_metadata(model).inputs]
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    values = np.array([[row[name] or "nan" for name in features] for row in rows], np.float32)

    tensor = triton.InferInput("features", list(values.shape), "FP32")
    tensor.set_data_from_numpy(values)
    scores = client.infer(model, [tensor]).as_numpy("score")

    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["id", "score"])
    out.writerows(zip((row["id"] for row in rows), scores, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
