"""A model file that cannot be used gets a clear error. CHRONO_FUZZ=20000 makes the fuzzing a long run."""

import io
import json
import os
import random
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy

import chronocli
from chronocli.forecasting import file as archive
from chronocli.forecasting.file import MANIFEST, WEIGHTS, Archive, kind_of, write_archive
from tests.sites import NEXT_DAY, PAST, readings, write

MODEL = Path("model.chrono")
TRIALS = int(os.environ.get("CHRONO_FUZZ", 40))
ODD_VALUES = [None, True, -1, 0, 1.5, 10**30, float("nan"), "", "x", [], [[]], ["x"], [-1], {}, {"x": 1}]


def members():
    with zipfile.ZipFile(MODEL) as container:
        return {name: container.read(name) for name in container.namelist()}


def pack(contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(MODEL, "w", compression) as container:
        for name, content in contents.items():
            container.writestr(name, content)


def assert_refused(run, words):
    assert (run.status, run.stdout, len(run.stderr.splitlines())) == (3, "", 1)
    assert "model.chrono" in run.stderr and words in run.stderr


def test_a_model_holds_json_safetensors_and_parquet(trained):
    contents = members()
    assert list(contents) == [MANIFEST, WEIGHTS, "history.parquet"]
    assert json.loads(contents[MANIFEST])["format"] == 5
    assert (
        safetensors.numpy.load(contents[WEIGHTS])
        and len(pq.read_table(io.BytesIO(contents["history.parquet"]))) == 1008
    )


def test_no_model_says_how_to_make_one(chrono):
    assert_refused(chrono("predict"), "chrono train")


def test_a_newer_format_asks_for_an_upgrade(trained):
    pack({MANIFEST: json.dumps({"format": 6})})
    assert_refused(trained("predict"), "newer chrono")


def test_a_member_that_could_unpack_to_any_size_is_refused(trained):
    pack(members(), zipfile.ZIP_DEFLATED)
    assert_refused(trained("predict"), "damaged")


def test_another_kind_is_neither_read_nor_overwritten(chrono):
    write_archive(MODEL, Archive("encoder", {}, {}))
    write("a.csv", readings())
    assert_refused(chrono("predict"), "chrono pretrain")
    assert_refused(chrono("train a.csv --target load"), "another kind")
    assert kind_of(MODEL) == "encoder"


def test_a_data_file_is_not_overwritten_but_a_damaged_model_is(chrono):
    write("a.csv", readings())
    assert chrono("train a.csv --target load --model a.csv").status == 3 and kind_of(Path("a.csv")) is None
    MODEL.write_bytes(b"PK")
    assert chrono("train a.csv --target load --steps 0").status == 0 and kind_of(MODEL) == "forecaster"


def damage_bytes(contents, dice):
    pack(contents)
    whole = bytearray(MODEL.read_bytes())
    place = dice.choice([dice.randrange(100), dice.randrange(len(whole)), len(whole) - dice.randrange(1, 250)])
    whole[place : dice.choice([place + 1, place + 9, None])] = dice.randbytes(dice.choice([0, 1]))
    MODEL.write_bytes(whole)


def damage_json(contents, dice):
    manifest = parent = json.loads(contents[MANIFEST])
    trail = ["contents"]
    while isinstance(child := parent[trail[-1]], dict | list) and child and dice.random() < 0.93:
        parent = child
        trail.append(dice.choice(list(child)) if isinstance(child, dict) else dice.randrange(len(child)))
    if dice.random() < 0.2:
        del parent[trail[-1]]
    else:
        parent[trail[-1]] = dice.choice(ODD_VALUES)
    pack({**contents, MANIFEST: json.dumps(manifest)})


def spoil(array, dice):
    flat = array.ravel()
    return dice.choice([flat[:0], flat[1:], array[None], flat[::-1], array * np.nan, -1.0 * array, array > 0]).copy()


def damage_arrays(contents, dice):
    arrays = safetensors.numpy.load(contents[WEIGHTS])
    name = dice.choice(sorted(arrays))
    arrays[name] = np.asarray(spoil(arrays[name], dice))
    pack({**contents, WEIGHTS: safetensors.numpy.save(arrays)})


def damage_history(contents, dice):
    table, file = pq.read_table(io.BytesIO(contents["history.parquet"])), io.BytesIO()
    place = dice.randrange(table.num_columns)
    column = table[place].to_numpy()
    column = dice.choice([column[::-1], column.astype(str), column * np.nan, column * 10**3, column * 0, column > 0])
    table = table.set_column(place, dice.choice([table.column_names[place]] * 5 + ["x"]), pa.array(column))
    pq.write_table(table, file)
    pack({**contents, "history.parquet": file.getvalue()})


@pytest.mark.parametrize("damage", [damage_bytes, damage_json, damage_arrays, damage_history])
def test_any_damage_gives_the_same_forecast_or_a_clear_error(trained, damage):
    contents, sound = members(), trained("predict --horizon 1")
    for seed in range(TRIALS):
        damage(contents, random.Random(seed))
        run = trained("predict --horizon 1")
        if run != sound:
            assert_refused(run, "")


@pytest.mark.parametrize("damage", [damage_json, damage_arrays, damage_history])
def test_damage_under_a_forged_checksum_loads_or_gets_a_clear_error(trained, monkeypatch, damage):
    contents, refused = members(), 0
    monkeypatch.setattr(archive, "_checksum", lambda *_: json.loads(contents[MANIFEST])["checksum"])
    for seed in range(TRIALS):
        damage(contents, random.Random(seed))
        try:
            chronocli.load(MODEL)
        except chronocli.DataError:
            refused += 1
    assert refused


@pytest.mark.parametrize(("data", "new", "modes"), [(0o644, 0o600, [0o644, 0o600]), (0o640, 0o666, [0o640, 0o640])])
def test_a_model_is_no_more_readable_than_its_files(chrono, data, new, modes):
    found, umask = [], os.umask(0o022)
    for times, mode, line in [(PAST, data, "train a.csv --target load --steps 0"), (NEXT_DAY, new, "update a.csv")]:
        write("a.csv", readings(times))
        Path("a.csv").chmod(mode)
        chrono(line)
        found.append(MODEL.stat().st_mode & 0o777)
    os.umask(umask)
    assert found == modes


@pytest.mark.parametrize("error", [MemoryError(), OSError(12, "Cannot allocate memory")])
def test_low_memory_is_not_damage(trained, monkeypatch, error):
    monkeypatch.setattr("pyarrow.parquet.ParquetFile.read", mock.Mock(side_effect=error))
    done = trained("predict")
    assert done.status == 3 and "Out of memory" in done.stderr and "damaged" not in done.stderr
