import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli.forecasting.file import open_archive, write_archive

TRAIN = "classify train train.csv --id take --steps 0"


@pytest.fixture
def chrono(chrono, saved):
    shutil.copytree(saved, Path(), dirs_exist_ok=True)
    return chrono


def read(name):
    return pd.read_csv(name, dtype={"Kind": str})


def test_embed_writes_a_vector_for_each_reading(chrono):
    rows, source = chrono("embed new.csv").rows(), read("new.csv")
    assert list(rows.columns) == ["take", "when", *(f"z{number}" for number in range(64))]
    assert rows["take"].tolist() == source["take"].tolist()
    assert pd.to_datetime(rows["when"]).tolist() == pd.to_datetime(source["when"]).tolist()
    assert chrono("embed new.csv --output z.parquet").status == 0
    np.testing.assert_allclose(pd.read_parquet("z.parquet").iloc[:, 2:], rows.iloc[:, 2:], rtol=1e-5)


def test_pool_series_is_the_max_and_the_mean_of_those_vectors(chrono):
    by_series = chrono("embed new.csv").rows().drop(columns="when").groupby("take")
    pooled = chrono("embed new.csv --pool series").rows(index_col="take")
    np.testing.assert_allclose(pooled, pd.concat([by_series.max(), by_series.mean()], axis=1), atol=1e-5)


def test_pretrain_reports_the_chosen_tasks(chrono):
    rows = chrono("pretrain train.csv --id take --target x --steps 2 --task forecast --task instance").rows()
    assert rows["task"].tolist() == ["instance", "forecast"]
    assert chronocli.Embedder.load().encoder.layout.channels == ["x"]


def test_new_series_get_their_label_without_a_label_column(chrono):
    source = read("new.csv")
    source.drop(columns="Kind").sample(frac=1, random_state=0).to_csv("bare.csv", index=False)
    rows = chrono("classify predict bare.csv").rows(dtype={"Kind": str}, index_col="take")
    assert list(rows.columns) == ["Kind", "p_007", "p_7", "p_[red]=slow"]
    assert rows["Kind"].to_dict() == source.groupby("take")["Kind"].first().to_dict()
    np.testing.assert_allclose(rows.iloc[:, 1:].sum(axis=1), 1, atol=1e-5)


def test_the_report_has_accuracy_its_interval_and_the_confusion(chrono):
    report = json.loads(chrono(f"{TRAIN} --label kind --test new.csv --format json").stdout)
    assert (report["cross-validation"]["series"], report["test"]["series"]) == (24, 15)
    assert report["test"]["accuracy_low"] < report["test"]["accuracy"] <= report["test"]["accuracy_high"]
    assert [sum(row.values()) for row in report["test"]["confusion"].values()] == [5, 5, 5]
    assert chrono(f"{TRAIN} --label kind").rows()["count"].sum() == 24


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f"{TRAIN} --label kind", ["95% CI", "Confusion", "[red]=slow"]),
        ("classify predict new.csv", ["probability", "[red]=slow"]),
        ("embed new.csv", ["z0", "7 of 66 columns"]),
        ("pretrain train.csv --id take --steps 1", ["divergence"]),
    ],
)
def test_a_terminal_gets_tables(chrono, line, shown):
    run = chrono(line, terminal=True)
    assert run.status == 0 and all(text in run.stdout for text in shown)


def test_a_pretrained_encoder_is_used_as_it_is(chrono):
    assert chrono("classify train new.csv --id take --label kind --encoder encoder.chrono").status == 0
    table = read("new.csv")
    pd.testing.assert_frame_equal(
        chronocli.Classifier.load().embedder.embed(table), chronocli.Embedder.load().embed(table)
    )


def test_unlabelled_series_are_left_out_of_the_report(chrono):
    table = read("train.csv")
    table["Kind"] = table["Kind"].where(~table["take"].duplicated() & (table["take"] < "t0-18"))
    table.to_csv("train.csv", index=False)
    run = chrono(f"{TRAIN} --label kind")
    assert run.rows()["series"][0] == 18 and "6 of 24 series" in run.stderr


def test_a_series_with_no_reading_gets_no_label(chrono):
    table = read("new.csv")
    table.loc[table["take"] == "t1-03", ["x", "y"]] = np.nan
    table.to_csv("new.csv", index=False)
    run = chrono("classify predict new.csv")
    assert run.rows(index_col="take")["Kind"].isna().tolist() == [number == 3 for number in range(15)]
    assert "t1-03" in run.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.assign(Kind="same"), "two labels"),
        (lambda table: table.assign(Kind=table["Kind"].shift(fill_value="7")), "Kind changes within t0-00"),
    ],
)
def test_unusable_labels_are_refused(chrono, change, cause):
    change(read("train.csv")).to_csv("train.csv", index=False)
    run = chrono(f"{TRAIN} --label kind")
    assert run.status == 3 and cause in run.stderr


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        (f"{TRAIN} --label knid", 2, "Kind"),
        (f"{TRAIN} --label kind --encoder encoder.chrono", 2, "--steps has no effect"),
        ("classify train train.csv --id take --label kind --target x --encoder encoder.chrono", 3, "reads y"),
        ("pretrain train.csv --task rhyme", 2, "rhyme"),
        ("pretrain train.csv --model classifier.chrono", 3, "another kind"),
        ("embed new.csv --model classifier.chrono", 3, "chrono pretrain"),
        ("classify predict new.csv --model none.chrono", 3, "chrono classify train"),
    ],
)
def test_wrong_calls_name_their_cause(chrono, line, status, cause):
    run = chrono(line)
    assert (run.status, run.stdout) == (status, "") and cause in run.stderr


@pytest.mark.parametrize("name", ["project.weight", "probe.weights"])
@pytest.mark.parametrize("damage", [lambda array: array * np.nan, lambda array: array[1:]])
def test_damaged_weights_are_refused(chrono, name, damage):
    path = Path("classifier.chrono")
    with open_archive(path, "classifier") as archive:
        damaged = replace(archive, arrays=archive.arrays | {name: damage(archive.arrays[name])})
    write_archive(path, damaged)
    run = chrono("classify predict new.csv")
    assert run.status == 3 and "damaged" in run.stderr


def test_python_gives_the_same_before_and_after_saving(motions, tmp_path):
    train, new = motions(4, seed=2), motions(2, seed=3)
    embedder = chronocli.pretrain(train, id="take", steps=2, encoding="time2vec")
    classifier = chronocli.train_classifier(train, "Kind", id="take", encoder=embedder)
    classifier.save(tmp_path / "c.chrono")
    pd.testing.assert_frame_equal(
        chronocli.Classifier.load(tmp_path / "c.chrono").predict(new), classifier.predict(new)
    )
    assert embedder.embed(new, pool="series").shape == (6, 129)
