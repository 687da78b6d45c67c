"""What a user reads after a slip."""

from pathlib import Path

import pytest

from tests.sites import readings, two_sites, write


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("train a.csv --target laod", "load"),
        ("train a.csv --target load --id SIET", "site"),
        ("train a.csv --target load --time tiem", "time"),
        ("train a.csv --target load --known prise", "price"),
        ("train a.csv --target load --ignore prise", "price"),
        ("train a.csv --target load --max capasity", "Capacity"),
        ("predict --above capasity", "Capacity"),
        ("predict --sum-by sites", "site"),
    ],
)
def test_a_mistyped_column_gets_a_suggestion(chrono, line, meant):
    train_with_a_price(chrono)
    run = chrono(line)
    assert run.status == 2 and run.stderr.endswith(f" Did you mean {meant}?\n")


def test_a_misspelt_header_is_pointed_out(chrono):
    train_with_a_price(chrono)
    Path("at.csv").write_text("site,time,prise\npier,2023-09-25 08:00,1\n")
    assert "--at: prise. Did you mean price?" in chrono("predict --at at.csv").stderr
    Path("new.csv").write_text("site,time,loads\npier,2023-09-25 08:00,1\n")
    assert "If loads is that column, rename it." in chrono("update new.csv").stderr


def test_an_unlike_name_gets_no_suggestion(chrono):
    write("a.csv", two_sites())
    run = chrono("train a.csv --target rainfall")
    assert run.status == 2 and "Did you mean" not in run.stderr


def test_a_target_of_words_is_named_as_such(chrono):
    write("a.csv", two_sites())
    run = chrono("train a.csv --target site")
    assert run.status == 3 and "nor is any other cell" in run.stderr


def test_keep_without_its_unit_drops_nothing(trained):
    write("a.csv", two_sites())
    before, run = Path("model.chrono").read_bytes(), trained("update a.csv --keep 1")
    assert run.status == 2 and "Add a unit" in run.stderr and Path("model.chrono").read_bytes() == before


def test_many_targets_go_by_their_glob(chrono):
    write("a.csv", readings()[:60].assign(**{f"load_{number}": lambda rows: rows.load for number in range(7)}))
    assert "Deviation report: load_*" in chrono("train a.csv --target load_* --steps 0", terminal=True).stdout


def train_with_a_price(chrono):
    frame = two_sites().groupby("site").tail(60)
    write("a.csv", frame.assign(Capacity=900, price=range(len(frame))))
    assert chrono("train a.csv --target load --known price --steps 0").status == 0
