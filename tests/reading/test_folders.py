"""Parquet larger than memory, with the limits made small."""

import pickle
import tempfile

import numpy as np
import pandas as pd
import pytest

from chronocli.errors import DataError
from chronocli.reading.load import read_batches, set_apart
from chronocli.reading.out_of_core import Piece
from chronocli.series import limits
from chronocli.series.merge import match_keys, readings_of
from tests.reading.reading import assert_same, hours, loads, micros, read

FRAME = pd.concat(loads(hours(100), n, site=f"s{n:02}") for n in range(60)).reset_index(drop=True)


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_CELLS", 10_000)
    monkeypatch.setattr(limits, "BATCH_CELLS", 6_000)


@pytest.fixture(params=["site", "time"])
def folder(request, tmp_path):
    ordered = FRAME.sort_values(request.param, kind="stable")
    for start in range(0, len(FRAME), 1250):
        ordered[start : start + 1250].to_parquet(tmp_path / f"{start}.parquet", index=False, row_group_size=700)
    return tmp_path


def test_training_gets_a_bounded_sample_of_whole_series(folder):
    (sample, schema), (whole, _) = read(folder), read(FRAME)
    assert (schema.sampled, schema.ids, len(sample)) == (True, ("site",), 2000)
    assert_same(sample, readings_of(whole, match_keys(sample.keys, whole.keys)))


def test_batches_hold_every_series_once_and_in_order(folder):
    whole, schema = read(FRAME)
    batches = read_batches(folder, schema)
    assert [batch.latest for batch in batches] == micros(hours(100)[-1:]) * 3
    for number, batch in enumerate(batches):
        assert_same(pickle.loads(pickle.dumps(batch)).load(), readings_of(whole, np.arange(20) + 20 * number))


def test_batches_set_apart_read_no_file_twice_over_and_leave_nothing(folder, monkeypatch, tmp_path_factory):
    whole, schema = read(FRAME)
    batches, rows_read, tables = read_batches(folder, schema), [], Piece.tables
    monkeypatch.setattr(Piece, "tables", lambda piece, *given: rows_read.append(piece.rows) or tables(piece, *given))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path_factory.mktemp("scratch")))
    with set_apart(batches) as apart:
        for number, batch in enumerate(apart):
            assert_same(pickle.loads(pickle.dumps(batch)).load(), readings_of(whole, np.arange(20) + 20 * number))
    assert len(apart) == 3 and len(FRAME) <= sum(rows_read) < 1.5 * len(FRAME) and not list(scratch.iterdir())


def test_an_unusable_temporary_folder_is_named(tmp_path, monkeypatch):
    FRAME.sort_values("time").to_parquet(tmp_path / "all.parquet", index=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(DataError, match="TMPDIR"), set_apart(read_batches(tmp_path, read(FRAME)[1])):
        pass


def test_one_series_too_long_is_cut_to_its_latest_rows(tmp_path):
    frame = loads(hours(20_000))
    frame.to_parquet(tmp_path / "long.parquet")
    sample, _ = read(tmp_path)
    assert 1000 <= len(sample) <= 3000 and list(sample.value) == list(frame.load[-len(sample) :])


def test_small_data_needs_no_batches(tmp_path):
    FRAME[:200].to_parquet(tmp_path / "small.parquet")
    assert read_batches(tmp_path, read(FRAME)[1]) == []
