"""The models that each released format keeps here, and the synthetic data that they learned from."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Case:
    data: str  # a file of data/
    flags: str
    asked: str = ""  # the arguments of `predict`


HOURLY, DAILY, EVENTS = "hourly.csv", "daily.csv", "events.csv"
FUTURE = {HOURLY: "2024-03-25", DAILY: "2024-05-01", EVENTS: "2024-03-25"}  # no model saw this time or a later one
PLAIN = "--target load --id site --horizon 1d --ignore offer --ignore upstream"
FORECASTERS = {
    "default": Case(HOURLY, PLAIN),
    "gru": Case(HOURLY, f"{PLAIN} --arch gru --steps 20 --hidden 8"),
    "patch": Case(HOURLY, f"{PLAIN} --arch patch --patch 6h --encoding time2vec --steps 20 --hidden 8"),
    "no-history": Case(HOURLY, f"{PLAIN} --no-history --split-frequencies --steps 100 --hidden 16"),
    "known": Case(
        HOURLY,
        "--target sales --id site --horizon 1d --known offer --ignore upstream --steps 20 --hidden 8",
        "--at future.csv",
    ),
    "leading": Case(HOURLY, "--target flow --id site --horizon 12h --ignore offer --steps 20 --hidden 8"),
    "yearly": Case(DAILY, "--target visitors --horizon 90d --steps 20 --hidden 8"),
    "per": Case(EVENTS, "--target amount --combine sum --per 1d --horizon 1w --steps 20 --hidden 8"),
    "unstored": Case(HOURLY, f"{PLAIN} --steps 20 --hidden 8", "past.csv"),
}
REPRESENTERS = {
    "encoder": ("pretrain motion.csv --steps 5", "embed motion.csv --pool series"),
    "classifier": ("classify train motion.csv --label activity --steps 5", "classify predict motion.csv"),
}


def target_of(case: Case) -> str:
    return case.flags.split()[1]


def write_inputs(case: Case) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Writes past.csv, future.csv and times.csv here. Gives the past and the future, with their targets."""
    table = pd.read_csv(HERE / "data" / case.data, parse_dates=["time"])
    others = {"load", "sales", "flow"} - {target_of(case)}
    table = table.drop(columns=list(others), errors="ignore")
    past, future = table[table.time < FUTURE[case.data]], table[table.time >= FUTURE[case.data]]
    past.to_csv("past.csv", index=False)
    future.filter(["site", "time", "offer"]).to_csv("future.csv", index=False)
    table[["time"]][:: len(table) // 5].to_csv("times.csv", index=False)
    return past, future
