"""The HTML report, as a browser shows it."""

import json
import os
import re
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
    assert f"Forecast of {TARGET}" in seen["text"] and f"with no value of {KNOWN}" in seen["text"]
    assert [series["name"] for series in seen["series"]] == [f"site: {site}" for site in SITES]
    for site, series in zip(SITES, seen["series"], strict=True):
        values, ahead = frame[TARGET][frame["site"] == site], forecast[forecast["site"] == site]
        assert series["known"] == pytest.approx(frame[KNOWN][frame["site"] == site].tolist())
        assert len(series["past"]) >= 24 and np.median(series["past"]) == pytest.approx(values.median(), abs=8)
        assert series["history"] == values.tolist()
        assert series["forecast"] == pytest.approx(ahead["forecast"].tolist(), abs=0.01)
        assert series["band"] == pytest.approx([*ahead["lo80"], *ahead["hi80"][::-1]], abs=0.01)
        assert np.mean(series["heat"]) == pytest.approx(values.mean())
        assert series["darkest"] == pytest.approx(max(series["heat"]))
        end, low, high = series["view"]
        assert end >= ahead["time"].max().timestamp() * 1000 and 0 < ahead["lo95"].min() - low < 20
        assert high > ahead["hi95"].max()
        assert (900 in series["marks"]) == ("900" in series["alarms"]) == (site == SITES[1])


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
    assert (
        "<option>site: pier</option>" in page and "<option>site: mill" not in page and "to 2023-10-01 23:00:00" in page
    )


def test_plans_stand_side_by_side_in_the_totals_of_each_level():
    days = pd.date_range("2023-10-02", periods=93)
    offer = np.random.default_rng(0).integers(0, 2, len(days))
    shops = pd.DataFrame({"shop": ["a", "b", "c"], "town": ["Ely", "Ely", "Rye"], "usual": [100, 200, 400]})
    rows = shops.merge(pd.DataFrame({"day": days, "offer": offer}), "cross")
    rows["sold"] = rows.pop("usual") + 50 * rows["offer"] + noise(len(rows))
    model = chronocli.train(rows, "sold", id="shop", known="offer", holidays="GB", horizon="2d", steps=0)
    plans = pd.DataFrame(
        {"day": days[[-2, -1] * 2] + pd.Timedelta(days=2), "offer": [0, 0, 1, 1], "plan": list("xxyy")}
    )
    page = chronocli.report(model, at=plans, scenario="plan")
    cells = re.findall(r"<t[dh][^>]*>([^<]*)<", page.partition("<h2>Totals")[2].partition("</table>")[0])
    table = {cells[at]: cells[at + 1 : at + 5 : 2] for at in range(0, len(cells), 5)}
    assert table.pop("") == ["x", "y"] and "Christmas Day" in page and "town: Rye, shop: c" in table
    for label, expected in {"All series": [1400, 1700], "town: Ely": [600, 800]}.items():
        assert [float(cell.replace(",", "")) for cell in table[label]] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("flags", "advice"), [("--series dock", "mill, pier"), ("--output a.csv", "end the name with .html")]
)
def test_wrong_calls(trained, flags, advice):
    run = trained(f"report {flags}")
    assert run.status == 2 and advice in run.stderr and not Path("report.html").exists()
