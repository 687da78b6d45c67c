"""With the weights fixed, a forecast depends on no later row; and when series are kept apart, on no other series."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import chronocli
from chronocli.series.readings import Queries
from chronocli.series.spans import DAY, HOUR, MINUTE, WEEK
from tests.sites import two_sites
from tests.synthetic import MONDAY, daily, noise, readings_of, times, train, width

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


@st.composite
def series(draw):
    """Irregular times and awkward values."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    count, step = draw(st.integers(3, 600)), draw(st.sampled_from([MINUTE, HOUR, DAY, WEEK]))
    time = MONDAY + np.cumsum(rng.exponential(step, count).astype(np.int64) + 1)
    values = daily(time) + np.cumsum(rng.standard_t(2, count))
    values[rng.random(count) < draw(st.sampled_from([0, 0.02]))] *= 1e6
    return time, values


@pytest.fixture(scope="module", params=[("6h", ("price",)), ("18h", ())], ids=["long lead", "short lead"])
def model(request):
    hours = times(600)
    lead = noise(1200)
    values = np.tile(daily(hours), 2) + 9 * np.roll(lead, 6)
    readings = readings_of((hours, values[:600]), (hours, values[600:]), lead=lead, price=noise(1200, 1))
    model = train(readings, hours[-1], *request.param, past=("lead",), steps=30, independent=True)
    assert model.network.pipeline.regression.indicators
    return replace(model, network=replace(model.network, weight=1.0))


def with_columns(*parts):
    count = sum(len(time) for time, _ in parts)
    return readings_of(*parts, lead=noise(count, 1), price=noise(count, 2))


def next_rows(time, share):
    seen = 1 + int(share * (len(time) - 2))
    rows = np.arange(seen, min(seen + 20, len(time)))
    return Queries(rows, np.full(len(rows), time[seen - 1]))


def assert_same(changed, answers):
    assert np.isfinite(answers).all()
    # A floor can leave the 80% interval with no width.
    size = np.where(width(answers) > 0, width(answers), np.ptp(answers, axis=1) / 20)
    assert (np.abs(changed - answers) <= 2e-3 * size[:, None] + 1e-9 * np.abs(answers)).all()


@quick
@given(series(), st.floats(0, 1))
def test_no_row_after_the_origin_matters(model, one, share):
    readings, queries = with_columns(one), next_rows(one[0], share)
    later = readings.time > queries.origin[0]
    columns = readings.columns.assign(lead=np.where(later, 50, readings.columns.lead))
    changed = replace(readings, value=np.where(later, -7e7, readings.value), columns=columns)
    # A question from a later origin brings the later rows into the same store.
    both = Queries(np.append(queries.row, len(readings) - 1), np.append(queries.origin, readings.time[-2]))
    assert_same(model.predict(changed, both)[:-1], model.predict(readings, queries))


@quick
@given(series(), series(), st.floats(0, 1))
def test_no_other_series_matters(model, one, other, share):
    queries = next_rows(one[0], share)
    pair = with_columns(one, (other[0], other[1] * 1e9))
    both = Queries(np.append(queries.row, len(pair) - 1), np.append(queries.origin, pair.time[-2]))
    assert_same(model.predict(pair, both)[:-1], model.predict(with_columns(one), queries))


@quick
@given(series(), st.floats(0, 1), st.sampled_from([1e-9, 0.37, 12.0, 1e9]))
def test_scaling_the_target_scales_the_forecast(model, one, share, factor):
    queries = next_rows(one[0], share)
    scaled = model.predict(with_columns((one[0], one[1] * factor)), queries)
    assert_same(scaled / factor, model.predict(with_columns(one), queries))


@quick
@given(st.floats(0, 2e9), st.floats(0, 1e6), st.integers(0, 100))
def test_chronovec_distance_depends_only_on_the_gap(moment, gap, seed):
    encoding = chronocli.ChronoVec([23.0, 3600.0, 86400.0], span=1e8)
    with torch.no_grad():
        for weight in encoding.parameters():
            weight.normal_(generator=torch.Generator().manual_seed(seed))
        codes = encoding(torch.tensor([[0, gap], [moment, moment + gap], [1.8e9, 1.8e9 + gap]], dtype=torch.float64))
    expected = (2 - 2 * torch.cos(2 * torch.pi * gap / encoding.learned_periods())).sum().sqrt()
    assert (codes[:, 0] - codes[:, 1]).norm(dim=1).tolist() == pytest.approx([float(expected)] * 3, abs=1e-4)


@pytest.fixture(scope="module")
def in_order():
    model = chronocli.train(two_sites(), "load", steps=5)
    return model, model.predict()


@settings(quick, max_examples=4)
@given(st.integers(0, 2**16))
def test_shuffling_rows_changes_nothing(in_order, seed):
    model, forecast = in_order
    shuffled = two_sites().sample(frac=1, random_state=seed)
    assert model.predict(shuffled).equals(forecast)
    assert chronocli.train(shuffled, "load", steps=5).predict().equals(forecast)
