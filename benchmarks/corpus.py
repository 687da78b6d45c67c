"""Default training on every source of a corpus, beside the best simple baseline.

    python -m benchmarks.corpus CORPUS_FOLDER [SOURCE ...] [SETTING=VALUE ...] [--jobs N] [--output FILE.csv]

`pretraining/corpus.py` describes the folder. `ratio` is the MAE on the test split over the best baseline's, on the
rows that both forecast. A source is `seen` if the pretrained network may have learned from it.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import chronocli
from benchmarks.accuracy import names_and_flags
from pretraining.corpus import sources

BEHIND = 1.05


def judge(folder: Path, source: str, flags: dict[str, object]) -> dict[str, object]:
    """A source that is refused has no figures, and its error as its remark."""
    table, test, remarks = pd.read_parquet(folder / f"{source}.parquet"), {}, []
    known = [name for name in table if name.startswith("known_")]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            test = chronocli.train(table, "y", **{"time": "time", "id": "id", "known": known} | flags).report["test"]
        except chronocli.ChronoError as error:
            remarks.append(f"refused: {error}")
    numeric = [each for each in caught if issubclass(each.category, RuntimeWarning)]
    remarks += sorted({f"{Path(each.filename).name}:{each.lineno} {each.message}" for each in numeric})
    gain, inside = (np.nan if test.get(name) is None else test[name] for name in ("gain", "inside80"))
    if test.get("baseline_deviation") == 0:
        gain = -np.inf if test["deviation"] else 0.0
    return {
        "source": source,
        "ratio": 1 - gain,
        "inside80": inside,
        "baseline": test.get("baseline") or "",
        "remarks": "; ".join(remarks),
    }


def summary(rows: pd.DataFrame) -> dict[str, object]:
    """The ratio is a geometric mean, which leaves out sources on which either forecast is perfect."""
    ratios = rows.ratio[rows.ratio.between(0, np.inf, inclusive="neither")]
    return {
        "sources": len(rows),
        "scored": rows.ratio.count(),
        "ratio": np.exp(np.log(ratios).mean()),
        "inside80": rows.inside80.mean(),
        f"over {BEHIND}": (rows.ratio > BEHIND).sum(),
        "with remarks": (rows.remarks != "").sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", help="sources, by default all, and keywords of train such as steps=0")
    parser.add_argument("--jobs", type=int, default=1, help="sources to train at once")
    parser.add_argument("--output", type=Path, help="a CSV file for the row of each source")
    given = parser.parse_intermixed_args()
    (names, flags), seen = names_and_flags(given.words), sources(given.folder).usable
    if unknown := set(names) - set(seen.index):
        parser.error(f"the manifest has no {', '.join(sorted(unknown))}")

    print(f"{'source':36}{'seen':6}{'ratio':>7}{'in 80%':>8}  {'baseline':24}remarks")
    found, pool = [], Parallel(given.jobs, return_as="generator")
    for row in pool(delayed(judge)(given.folder, name, flags) for name in names or seen.index):
        found.append(row := row | {"seen": "yes" if seen[row["source"]] else "no"})
        print("{source:36}{seen:6}{ratio:7.3f}{inside80:8.1%}  {baseline:24}{remarks}".format(**row), flush=True)
    rows = pd.DataFrame(found)
    if given.output:
        rows.to_csv(given.output, index=False)
    groups = {"all": rows, "seen": rows[rows.seen == "yes"], "unseen": rows[rows.seen == "no"]}
    print("", pd.DataFrame(map(summary, groups.values()), list(groups)).round(3).to_string(), sep="\n")
    print(f"Over {BEHIND}:", ", ".join(rows.source[rows.ratio > BEHIND]) or "none")


if __name__ == "__main__":
    main()
