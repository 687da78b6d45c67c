"""The HTML report, as a browser shows it."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import chronocli
from chronocli.analysis import overview
from tests.sites import PAST, readings, two_sites, write
from tests.synthetic import noise

pytestmark = pytest.mark.filterwarnings("ignore::chronocli.ChronoNote")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --virtual-time-budget=20000 --dump-dom"
SITES = ["</option></select></script><script>ran=1</script>", "<img src=x onerror=ran=1>", "{{ 7*7 }} $$x$$ &amp; 東京"]
TARGET, KNOWN = "</title><svg onload=ran=1>", "<!--<script>\"'"


def in_a_browser(page, folder):
    probe = Path(__file__).with_name("probe.js").read_text()
    (path := folder / "probed.html").write_text(page.replace("</head>", f"<script>{probe}</script></head>", 1), "utf-8")
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}", path.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True)
    assert done.stdout.count("seen:") == 1 and len(done.stdout.partition("seen:")[0]) < 100, done.stderr[-2000:]
    return json.loads(unquote(done.stdout.partition("seen:")[2].partition(":seen")[0]))


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_the_picker_shows_each_series_and_hostile_names_stay_text(tmp_path):
    frame = pd.concat([readings(level=100 * (at + 1), site=site) for at, site in enumerate(SITES)], ignore_index=True)
    frame.loc[len(PAST) + 400, "load"] = 900
    frame = frame.rename(columns={"load": TARGET}).assign(**{KNOWN: noise(len(frame))})
    model = chronocli.train(frame, TARGET, id="site", known=KNOWN, steps=12)
    with pytest.warns(chronocli.ChronoWarning):  # the known column has no coming values
        page, forecast = chronocli.report(model), model.predict()
    seen = in_a_browser(page, tmp_path)

    assert (seen["faults"], seen.get("ran"), seen["charts"]) == ([], None, 7)
    assert f"Forecast of {TARGET}" in seen["text"] and f"without the coming values of {KNOWN}" in seen["text"]
    assert [series["name"] for series in seen["series"]] == SITES
    for series in seen["series"]:
        values, ahead = frame[TARGET][frame["site"] == series["name"]], forecast[forecast["site"] == series["name"]]
        assert series["history"] == values.tolist()
        assert series["forecast"] == pytest.approx(ahead["forecast"].tolist(), abs=0.01)
        assert series["band"] == pytest.approx([*ahead["lo80"], *ahead["hi80"][::-1]], abs=0.01)
        assert np.mean(series["heat"]) == pytest.approx(values.mean())
        assert series["darkest"] == pytest.approx(max(series["heat"]))
        end, low, high = series["view"]
        assert end >= ahead["time"].max().timestamp() * 1000 and 0 < ahead["lo95"].min() - low < 20
        assert high > ahead["hi95"].max()
        assert (900 in series["marks"]) == ("900" in series["alarms"]) == (series["name"] == SITES[1])


def test_the_page_stays_under_5_mb(monkeypatch):
    """Noise with every digit, long names and more series and rows than the page has room for."""
    monkeypatch.setattr(overview, "WATCHED_ROWS", 3000)
    hours, names = pd.date_range("2024-01-01", periods=1000, freq="h"), [f"{at:03}{'<&>' * 300}" for at in range(120)]
    frame = pd.MultiIndex.from_product([names, hours], names=["site", "time"]).to_frame(index=False)
    model = chronocli.train(frame.assign(load=noise(len(frame))), "load", id="site", horizon="5d", steps=0)
    page = chronocli.report(model)
    assert len(page.encode()) < 5e6 and "100 of 120 series" in page


def test_series_can_be_chosen_and_data_given(trained):
    write("new.csv", two_sites(PAST + pd.Timedelta(days=7)))
    assert trained("report new.csv --series 'PI*' --output a.html").status == 0
    page = Path("a.html").read_text("utf-8")
    assert "<option>pier</option>" in page and "<option>mill" not in page and "to 2023-10-01T23:00:00" in page


@pytest.mark.parametrize(
    ("flags", "advice"), [("--series dock", "mill, pier"), ("--output model.chrono", "end the name with .html")]
)
def test_wrong_calls(trained, flags, advice):
    run = trained(f"report {flags}")
    assert run.status == 2 and advice in run.stderr and not Path("report.html").exists()
