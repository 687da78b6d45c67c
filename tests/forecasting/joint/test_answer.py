"""The joint forecast of processes whose true quantiles are known, so that any fault is the copula's."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chronocli.errors import CheckFailed, ChronoNote, UsageError
from chronocli.forecasting.joint.answer import answer, check_chance
from chronocli.forecasting.joint.dependence import fit_dependence
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.scoring.metrics import Predictions
from chronocli.scoring.quantiles import LEVELS
from chronocli.series.merge import readings_of
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import NEVER
from chronocli.series.spans import DAY, HOUR, MINUTE

LEADS, ORIGINS = 24, 120
KERNELS = {
    "white": lambda a, b: 1.0 * (a == b),
    "walk": np.minimum,
    "level": lambda a, b: 0.2 + (a == b),
    "fading": lambda a, b: 0.8 ** abs(a - b) - 0.8 ** (a + b),
    "noisy walk": lambda a, b: 0.1 * np.minimum(a, b) + (a == b),
    "slope": lambda a, b: 0.01 * a * b + (a == b),
}


@dataclass
class World:
    """Days of readings around 100, with fresh errors each day. The last day is to be forecast."""

    readings: Readings
    queries: Queries
    quantiles: np.ndarray
    dependence: dict
    covariance: np.ndarray  # (series, lead, lead)

    def ask(self, levels=(0.1, 0.5, 0.9), **flags):
        given = {"levels": levels, "dependence": self.dependence, "schema": Schema()}
        return answer(self.readings, self.queries, self.quantiles, JointSettings(**flags), **given)

    def only(self, which):
        return replace(self, queries=self.queries.take(which), quantiles=self.quantiles[which])


def make_world(kernels, between=None, hours=None):
    count, rng = len(kernels), np.random.default_rng(0)
    lead = np.arange(LEADS) + 1.0 if hours is None else hours
    covariance = np.array([KERNELS[kernel](lead[:, None], lead) for kernel in kernels])
    mixing = np.linalg.cholesky(np.eye(count) if between is None else between)
    shocks = np.einsum("st,tol->sol", mixing, rng.normal(size=(count, ORIGINS + 1, LEADS)))
    value = 100 + shocks @ np.linalg.cholesky(covariance).transpose(0, 2, 1)
    value[:, -1] = np.nan
    time = np.tile((np.arange(ORIGINS + 1)[:, None] * DAY + ((lead - 1) * HOUR).astype(int)).ravel(), count)
    keys = pd.DataFrame({"site": [f"s{each}" for each in range(count)]})
    series, row = np.repeat(np.arange(count), len(time) // count), np.arange(len(time))
    columns = pd.DataFrame({"Brand": pd.Categorical(np.where(series < count / 2, "a", "b")), "Room": 101.0})
    readings = Readings(keys, np.arange(count + 1) * (len(time) // count), time, time, value.ravel(), columns)
    spread = np.sqrt(covariance[series, row % LEADS, row % LEADS])
    asked = Predictions(Queries(row, time // DAY * DAY - HOUR), 100 + spread[:, None] * stats.norm.ppf(LEVELS))
    last = time >= ORIGINS * DAY
    dependence = json.loads(json.dumps(fit_dependence(readings, {"test": asked.take(~last & (time >= DAY))})))
    return World(readings, asked.queries.take(last), asked.quantiles[last], dependence, covariance)


def spread_of(answered):
    return (answered.quantiles[:, 2] - answered.quantiles[:, 0]) / (2 * stats.norm.ppf(0.9))


@pytest.fixture(scope="module")
def white():
    return make_world(["white"] * 4)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("uneven", [False, True])
def test_a_total_has_its_true_spread(kernel, uneven):
    hours = np.append(np.sort(np.random.default_rng(1).uniform(1, 24, LEADS - 1)), 24) if uneven else None
    world = make_world([kernel] * 3, hours=hours)
    total = world.ask(total="horizon")
    assert total.quantiles[:, 1] == pytest.approx(100 * LEADS)
    assert spread_of(total) == pytest.approx(world.covariance[0].sum() ** 0.5, rel=0.12)


def test_unlike_series_in_one_file_each_get_their_own_spread():
    world = make_world(["white", "walk", "white", "walk"])
    assert spread_of(world.ask(total="horizon")) == pytest.approx(world.covariance.sum(axis=(1, 2)) ** 0.5, rel=0.12)


@pytest.mark.parametrize("kernel", ["white", "walk"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_sum_across_series_has_its_true_spread(kernel, share):
    between = share + (1 - share) * np.eye(8)
    world = make_world([kernel] * 8, between)
    hourly, whole = world.ask(sum_by="all"), world.ask(sum_by="all", total="horizon")
    assert spread_of(hourly) == pytest.approx((between.sum() * np.diag(world.covariance[0])) ** 0.5, rel=0.15)
    assert spread_of(whole) == pytest.approx((between.sum() * world.covariance[0].sum()) ** 0.5, rel=0.15)


def test_series_of_one_brand_may_run_closer_than_the_rest():
    brand = 0.8 + 0.2 * np.eye(4)
    by_brand = make_world(["white"] * 8, np.kron(np.eye(2), brand)).ask(sum_by="brand ")
    assert by_brand.keys["Brand"].tolist() == ["a"] * LEADS + ["b"] * LEADS
    assert spread_of(by_brand).mean() == pytest.approx(brand.sum() ** 0.5, rel=0.05)


def test_jittered_series_are_summed_at_round_times(white):
    time = white.readings.time + (white.readings.series * 2 - 3) * MINUTE
    summed = replace(white, readings=replace(white.readings, time=time, clock=time)).ask(sum_by="all")
    assert summed.time.tolist() == (ORIGINS * DAY + np.arange(LEADS) * HOUR).tolist()
    assert summed.quantiles[:, 1] == pytest.approx(400)


def test_an_answer_does_not_depend_on_the_other_series(white):
    rows = white.readings.series[white.queries.row] == 2
    alone = replace(white.only(rows), readings=readings_of(white.readings, np.array([2])))
    alone.queries = replace(alone.queries, row=alone.queries.row - white.readings.offsets[2])
    np.testing.assert_array_equal(alone.ask(total="6h").quantiles, white.ask(total="6h").quantiles[8:12])


def test_readings_already_in_count(white):
    hour = white.readings.time % DAY // HOUR
    value = np.where(np.isnan(white.readings.value) & (hour < 18), 50.0, white.readings.value)
    evening = white.only(hour[white.queries.row] >= 18)
    evening.readings = replace(white.readings, value=value)
    evening.queries = replace(evening.queries, origin=evening.queries.origin + 18 * HOUR)
    total, average = evening.ask(total="1d", mean=True), evening.ask(average="1d", sum_by="all")
    assert total.time.tolist() == [ORIGINS * DAY] * 4
    assert total.mean == pytest.approx(18 * 50 + 6 * 100)
    assert spread_of(total) == pytest.approx(6**0.5, rel=0.12)
    assert average.quantiles[:, 1] == pytest.approx(4 * 1500 / 24)


def test_unfinished_periods_are_left_out(white):
    hour = white.readings.time[white.queries.row] % DAY // HOUR
    midday = white.only((hour >= 2) & (hour < 20))
    with pytest.warns(ChronoNote, match="left out"):
        assert (midday.ask(total="6h").time % DAY // HOUR).tolist() == [6, 12] * 4
    with pytest.raises(UsageError, match="--horizon"):
        midday.ask(total="1d")
    assert white.ask(total="10").quantiles[:, 1] == pytest.approx([1000] * 8)


@pytest.mark.parametrize(
    ("flags", "chance"),
    [
        ({"above": 101}, 0.159),
        ({"above": "room"}, 0.159),
        ({"below": 101}, 0.841),
        ({"above": 101, "below": 99}, 0.317),
        ({"above": 99, "below": 101}, 0.683),
        ({"above": "Room", "sum_by": "all"}, 0.023),
        ({"above": 402, "sum_by": "all"}, 0.159),
        ({"above": 2400, "total": "1d"}, 0.5),
    ],
)
def test_chances(white, flags, chance):
    assert white.ask(**flags).chance.mean() == pytest.approx(chance, abs=0.015)


def test_counts_pass_a_level_by_whole_steps_and_a_ceiling_counts_once_reached(white):
    counts = replace(white, readings=replace(white.readings, value=np.rint(white.readings.value)))
    assert counts.ask(above=100).chance == pytest.approx(stats.norm.sf(0.5), abs=0.001)
    capped = replace(white, quantiles=np.minimum(white.quantiles, 100))
    assert capped.ask(above=100).chance == pytest.approx(0.5, abs=0.001)
    idle = replace(
        white, readings=replace(white.readings, value=white.readings.value * 0), quantiles=white.quantiles * 0
    )
    assert not idle.ask(above=0).chance.any()


def test_crossings_of_a_random_walk():
    walks = np.random.default_rng(0).normal(size=(20_000, LEADS)).cumsum(axis=1)
    crossed_by = (np.maximum.accumulate(walks, axis=1) > 2).mean(axis=0)
    crossing = make_world(["walk"] * 3).ask(above=102, when=True)
    assert crossing.chance == pytest.approx(crossed_by[-1], abs=0.04)
    for place, share in enumerate([0.1, 0.5]):
        assert crossing.crossing[:, place] % DAY / HOUR == pytest.approx(np.searchsorted(crossed_by, share), abs=2)
    assert (crossing.crossing[:, 2] == NEVER).all()
    check_chance(crossing, JointSettings(above=102, fail_if_chance=0.8))
    with pytest.raises(CheckFailed, match="s0"):
        check_chance(crossing, JointSettings(above=102, fail_if_chance=0.5))


def test_when_a_running_total_passes_a_stock(white):
    crossing = white.ask(total="horizon", above=1050, when=True)
    assert crossing.chance.tolist() == [1] * 4
    assert (crossing.crossing[:, 1] % DAY == 10 * HOUR).all()


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ({"when": True}, "--above"),
        ({"total": "1d", "average": "1d"}, "not both"),
        ({"above": "size"}, "Room"),
        ({"sum_by": "city"}, "site, Brand"),
        ({"total": "soon"}, "--total"),
    ],
)
def test_a_wrong_question_names_the_cure(white, flags, cure):
    with pytest.raises(UsageError, match=cure):
        white.ask(**flags)
