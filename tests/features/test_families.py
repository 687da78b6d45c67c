"""What some families find by themselves, before any network weighs them."""

from functools import partial

import numpy as np
import pytest

from chronocli.features.context import feature_names
from chronocli.features.families.recent import regimes
from chronocli.features.families.similar_seasons import regression_record
from chronocli.features.families.trend import lines
from chronocli.features.history import History
from chronocli.features.lags import Cycle, SeasonalLags
from chronocli.features.origins import TimeScales, locate
from chronocli.models.neural.pretrained import FILE, stored_names
from chronocli.series.spans import DAY, HOUR, Span
from tests.synthetic import daily, noise, times

HOURS = times(24 * 40)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def last_day(values, fitted=None):
    """The origin, the queries, and what turns candidates into the series' units."""
    history, rows = History(HOURS, values, fitted, np.array([0, len(HOURS)])), np.arange(len(HOURS))[-24:]
    told = np.full(24, np.nan) if fitted is None else fitted[rows]
    origins, leads, units = locate(
        history, TimeScales(Span(24), True, HOUR), 0 * rows, np.full(24, rows[0]), HOURS[rows], told
    )
    return origins, leads, lambda found: units["loc"] + units["scale"] * found.stacked("candidates")


def test_the_shipped_weights_were_trained_on_these_features():
    assert stored_names() == feature_names() and FILE.stat().st_size < 8e6
    assert all(len(set(names)) == len(names) for names in feature_names().values())


def test_a_line_through_the_logarithms_compounds():
    values = 1.004 ** np.arange(len(HOURS))
    origins, leads, in_own_units = last_day(values)
    found = lines(origins, leads)
    assert in_own_units(found)[found.names("candidates").index("longer.growth_1")] == pytest.approx(
        values[-24:], rel=0.01
    )


def test_the_regimes_are_the_idle_level_and_the_busy_one():
    origins, leads, in_own_units = last_day(np.where(noise(len(HOURS)) > 0.3, 70, 5) + 0.1 * noise(len(HOURS), 1))
    assert in_own_units(regimes(origins, leads))[:, 0] == pytest.approx([5, 5, 70, 70], abs=0.4)


def test_the_record_shows_at_which_hours_the_regression_matters():
    column, by_day = noise(len(HOURS)), HOURS % DAY >= 12 * HOUR
    values = daily(HOURS) + 10 * column * by_day
    origins, leads, in_own_units = last_day(values, daily(HOURS, 0, 4) + column)
    each = partial(np.full, len(origins))
    lags = SeasonalLags(origins, leads, Cycle(each(DAY), 21, each(HOUR), each(DAY)))
    assert in_own_units(regression_record(lags))[0] == pytest.approx(values[-24:], abs=0.5)
