"""Test accuracy of `chrono classify`, and what each part adds: python -m benchmarks.classification DATA_FOLDER"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from chronocli.api import train_classifier
from chronocli.represent.classifier import Classifier, series_labels
from chronocli.represent.probe import fit_probe
from chronocli.represent.settings import TASKS

FILES = ("basicmotions", "japanesevowels")
FEW_LABELS, DRAWS = 2, 50
# name -> the share of rows removed from train and test, and the flags
VARIANTS: dict[str, tuple[float, dict]] = {
    "Default": (0, {}),
    "Untrained encoder": (0, {"steps": 0}),
    "Half the readings removed": (0.5, {}),
    "Half removed, untrained": (0.5, {"steps": 0}),
    **{f"Without the {task} task": (0, {"task": [other for other in TASKS if other != task]}) for task in TASKS},
    "Time2Vec": (0, {"encoding": "time2vec"}),
}


def few_label_accuracy(classifier: Classifier, train: pd.DataFrame, test: pd.DataFrame, seed: int) -> float:
    """The same encoder under probes that get FEW_LABELS series of each label. This leaves the vectors more to prove."""
    vectors, classes = [], []
    for table in (train, test):
        readings = classifier.embedder.read(table, "label")
        vectors.append(classifier.embedder.encoder.pooled(readings))
        classes.append(pd.Index(classifier.labels).get_indexer(series_labels(readings, "label")))
    hits = []
    for draw in range(DRAWS):
        drawn = pd.Series(classes[0]).groupby(classes[0]).sample(FEW_LABELS, random_state=DRAWS * seed + draw).index
        probe, _ = fit_probe(vectors[0][drawn], classes[0][drawn], seed)
        hits.append(probe.probabilities(vectors[1]).argmax(1) == classes[1])
    return float(np.mean(hits))


def accuracies(table: pd.DataFrame, removed: float, flags: dict, seed: int) -> tuple[float, float]:
    """With all labels, and with few. Encoder and probe see the train split alone."""
    kept = table[np.random.default_rng(seed).random(len(table)) >= removed]
    train, test = (kept[kept["split"] == split].drop(columns="split") for split in ("train", "test"))
    classifier = train_classifier(train, "label", id="id", time="step", seed=seed, **flags)
    report = classifier.score(test)
    share_left = report["series"] / table.loc[table["split"] == "test", "id"].nunique()  # an emptied series is a miss
    return report["accuracy"] * share_left, few_label_accuracy(classifier, train, test, seed) * share_left


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS, metavar="NAME")
    arguments = parser.parse_args()
    tables = [pd.read_csv(arguments.folder / f"{name}.csv", dtype={"label": str}) for name in FILES]
    headers = [header for name in FILES for header in (name, f"{FEW_LABELS} series a label")]
    print("| |", " | ".join(headers), "|\n|---" + "|---" * len(headers) + "|")
    for name in arguments.variants:
        cells = []
        for table in tables:
            runs = np.array([accuracies(table, *VARIANTS[name], seed) for seed in range(arguments.seeds)])
            cells += [f"{column.mean():.3f} ± {column.std():.3f}" for column in runs.T]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
