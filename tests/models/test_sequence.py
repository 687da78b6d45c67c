import pytest

from benchmarks.sequence import deviation, ordered_pairs, trained, zeroed


@pytest.mark.parametrize("arch", ["gru", "patch"])
def test_the_sequence_encoder_tells_the_order_of_recent_readings(arch):
    series = ordered_pairs()
    model = trained(series, arch)
    with zeroed(arch):
        blind = deviation(model, series)
    assert deviation(model, series) < 0.8 * blind
