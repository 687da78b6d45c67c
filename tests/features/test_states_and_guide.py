"""What the two states and the guide's record find by themselves, before any network weighs them."""

from functools import partial

import numpy as np
import pytest

from chronocli.features.like_cycles import guide_record
from chronocli.features.locating import locate
from chronocli.features.lookbacks import Cycle, Then
from chronocli.features.scales import TimeScales
from chronocli.features.store import Store
from chronocli.features.two_states import two_states
from chronocli.series.spans import DAY, HOUR, Span
from tests.synthetic import daily, noise, times

HOURS = times(24 * 40)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def last_day(values, guide=None):
    """The origin, the queries, and what turns candidates into the series' units."""
    store, rows = Store(HOURS, values, guide, np.array([0, len(HOURS)])), np.arange(len(HOURS))[-24:]
    told = np.full(24, np.nan) if guide is None else guide[rows]
    origins, asked, units = locate(
        store, TimeScales(Span(24), True, HOUR), 0 * rows, np.full(24, rows[0]), HOURS[rows], told
    )
    return origins, asked, lambda found: units["loc"] + units["scale"] * np.vstack(found.candidates)


def test_the_states_are_the_idle_level_and_the_busy_one():
    origins, _, in_own_units = last_day(np.where(noise(len(HOURS)) > 0.3, 70, 5) + 0.1 * noise(len(HOURS), 1))
    assert in_own_units(two_states(origins))[:, 0] == pytest.approx([5, 5, 70, 70], abs=0.4)


def test_the_record_shows_at_which_hours_the_guide_matters():
    column, by_day = noise(len(HOURS)), HOURS % DAY >= 12 * HOUR
    values = daily(HOURS) + 10 * column * by_day
    origins, asked, in_own_units = last_day(values, daily(HOURS, 0, 4) + column)
    each = partial(np.full, len(origins))
    then = Then(origins, asked, Cycle(each(DAY), 21, each(HOUR), each(DAY)))
    assert in_own_units(guide_record(asked, then))[0] == pytest.approx(values[-24:], abs=0.5)
