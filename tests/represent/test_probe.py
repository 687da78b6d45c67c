import numpy as np
import pytest

from chronocli.represent.accuracy import accuracy_report, wilson_interval
from chronocli.represent.probe import fit_probe


def clouds(count, distance, seed):
    classes = np.arange(count) % 3
    return np.random.default_rng(seed).normal(size=(count, 60)) + distance * np.eye(60)[classes], classes


def test_probabilities_mean_what_they_say():
    probe, _ = fit_probe(*clouds(150, 2, seed=0), seed=0)
    vectors, classes = clouds(3000, 2, seed=1)
    chances = probe.probabilities(vectors)
    accuracy = np.mean(chances.argmax(1) == classes)
    assert accuracy > 0.65 and chances.max(1).mean() == pytest.approx(accuracy, abs=0.07)


def test_noise_scores_as_chance_though_the_probe_can_memorise_it():
    vectors, classes = clouds(60, 0, seed=0)
    probe, held_out = fit_probe(vectors, classes, seed=0)
    assert np.mean(probe.probabilities(vectors).argmax(1) == classes) > 0.9
    assert np.mean(held_out == classes) < 0.5


def test_a_class_of_one_series_is_learned_but_counts_as_missed():
    vectors, _ = clouds(9, 0, seed=0)
    classes = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2])
    vectors += 10 * classes[:, None]
    probe, held_out = fit_probe(vectors, classes, seed=0)
    assert held_out.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1]
    assert probe.probabilities(vectors).argmax(1).tolist() == classes.tolist()


def test_wilson_interval():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(1.0, 40) == pytest.approx((0.9124, 1.0), abs=1e-4)


def test_the_report_counts_a_label_never_trained_on_as_missed():
    report = accuracy_report(np.array(list("aabz"), object), np.array(list("abbb"), object), ["a", "b", "c"])
    assert (report["accuracy"], report["commonest_share"]) == (0.5, 0.5)
    assert report["confusion"] == {"a": {"a": 1, "b": 1}, "b": {"b": 1}, "c": {}, "z": {"b": 1}}
