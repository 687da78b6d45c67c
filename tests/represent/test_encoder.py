from dataclasses import replace

import numpy as np
import pytest

from chronocli.errors import DataError
from chronocli.represent import encoder as encoder_module
from chronocli.represent.fit import fit_encoder
from chronocli.represent.masking import masking_score
from chronocli.represent.settings import EncoderSettings
from chronocli.series.spans import DAY, HOUR


def fit(readings, **flags):
    return fit_encoder(readings, ["a", "b"], True, EncoderSettings(**{"steps": 2, "batch_size": 4} | flags))[0]


def test_a_vector_sees_no_later_row_and_no_other_series(encoder, readings_from, waves):
    series = waves(200, seed=1)
    alone = encoder.vectors(readings_from(series[:120]))
    among_others = encoder.vectors(readings_from(1e6 * waves(50), series, waves(9)))
    np.testing.assert_allclose(among_others[50:170], alone, atol=1e-5)


def test_no_causal_looks_ahead(readings_from, waves):
    series = waves(100)
    both_ways = fit(readings_from(series), causal=False)
    change = both_ways.vectors(readings_from(series))[:50] - both_ways.vectors(readings_from(series[:50]))
    assert np.abs(change[-1]).max() > 0.01


@pytest.mark.parametrize("causal", [True, False])
def test_chunks_leave_no_seams(causal, readings_from, waves, monkeypatch):
    readings = readings_from(waves(700), waves(3), waves(300))
    encoder = fit(readings, causal=causal)
    whole, pooled = encoder.vectors(readings), encoder.pooled(readings)
    monkeypatch.setattr(encoder_module, "CHUNK", 1)
    assert len(list(encoder.chunks(readings))) > 3
    np.testing.assert_allclose(encoder.vectors(readings), whole, atol=1e-5)
    np.testing.assert_allclose(encoder.pooled(readings), pooled, atol=1e-5)
    np.testing.assert_allclose(pooled[1], np.r_[whole[700:703].max(0), whole[700:703].mean(0)], atol=1e-5)


def test_a_blank_channel_keeps_the_rest_of_its_row(encoder, readings_from):
    low, high = (encoder.vectors(readings_from(np.array([[np.nan, b]]))) for b in (-1.0, 1.0))
    assert np.isfinite(low).all() and np.abs(low - high).max() > 0.1


def test_time_is_the_timestamp_and_not_the_row_number(encoder, readings_from, waves):
    readings = readings_from(waves(400))
    late = readings.take(np.arange(len(readings)) >= 100)
    np.testing.assert_allclose(encoder.vectors(late)[-50:], encoder.vectors(readings)[-50:], atol=1e-5)
    shifted = replace(readings, time=readings.time + 6 * HOUR, clock=readings.clock + 6 * HOUR)
    assert np.abs(encoder.vectors(shifted) - encoder.vectors(readings)).max() > 0.01
    assert DAY in encoder.layout.periods


def test_one_wild_value_leaves_the_scale(readings_from, waves):
    series = waves(300)
    series[7, 0] = 1e12
    encoder = fit(readings_from(series))
    assert encoder.layout.spreads[0] == pytest.approx(0.71, abs=0.05)
    assert np.isfinite(encoder.vectors(readings_from(series))).all()


def test_the_seed_settles_the_weights(readings_from, waves):
    readings = readings_from(waves(60))
    first, again, other = (fit(readings, seed=seed).vectors(readings) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.1


@pytest.mark.parametrize("encoding", ["chronovec", "time2vec"])
def test_the_time_embedding_is_learned_and_sums_to_one(encoding, readings_from, waves):
    readings = readings_from(waves(60))
    before, after = (fit(readings, encoding=encoding, steps=n).time_embedding(readings.clock) for n in (0, 4))
    np.testing.assert_allclose(after.sum(1), 1, rtol=1e-5)
    assert np.abs(after - before).max() > 1e-6


def test_the_papers_size_is_a_setting(readings_from, waves):
    net = fit(readings_from(waves(20)), size="paper", steps=1).net
    assert net.width == 128 and sum(each.numel() for each in net.parameters()) == pytest.approx(3.9e6, rel=0.05)


def test_nothing_to_learn_from_is_refused(readings_from, waves):
    with pytest.raises(DataError, match="no reading varies"):
        fit(readings_from(np.full((30, 2), 0.1)))
    with pytest.raises(DataError, match="two readings"):
        fit(readings_from(waves(1), waves(1)))


def test_masking_distance_is_that_of_hiding_one_row(encoder, readings_from, waves):
    series = waves(80)
    blind = series.copy()
    blind[60] = np.nan
    moved = encoder.vectors(readings_from(series))[60] - encoder.vectors(readings_from(blind))[60]
    assert encoder.masking_distance(readings_from(series))[60] == pytest.approx(np.abs(moved).sum(), rel=1e-4)


def test_masking_score_finds_a_spike_without_looking_ahead(readings_from, waves):
    series, settings = waves(500), EncoderSettings(steps=10, batch_size=4)
    series[400] += 3
    series[300] = np.nan
    score = masking_score(readings_from(series), np.arange(500) < 200, True, settings)
    early = masking_score(readings_from(series[:350]), np.arange(350) < 200, True, settings)
    assert np.nanargmax(score) == 400 and np.isnan(score[300])
    np.testing.assert_allclose(score[:350], early, atol=1e-4)
