"""How forecasts of whole numbers are rounded."""

import numpy as np

from tests.sites import PAST, readings, two_sites, write


def test_counts_have_no_decimals_that_they_do_not_need(trained):
    counts = np.random.default_rng(0).poisson([[300], [2]], (2, len(PAST))).ravel()
    write("counts.csv", two_sites().assign(load=counts))
    rows = trained("predict counts.csv --mean").rows().set_index("site")
    many, few = (rows.loc[site, "forecast":"hi95"] for site in ("mill", "pier"))
    assert many.equals(many.round()) and few.equals(few.round(2)) and not few.equals(few.round(1))
    assert not rows["mean"].equals(rows["mean"].round(2))
    totals = trained("predict counts.csv --total 12h").rows().set_index("site").forecast
    assert totals["mill"].equals(totals["mill"].round()) and totals["pier"].equals(totals["pier"].round(1))


def test_a_later_fraction_does_not_change_the_digits_of_an_earlier_count(trained):
    frame = readings(site="mill").round({"load": 0})
    write("whole.csv", frame)
    write("mixed.csv", frame.assign(load=frame.load + 0.5 * (frame.time == PAST[-1])))
    write("at.csv", frame[["site", "time"]][-30:-25])
    assert trained("predict whole.csv --at at.csv").rows().equals(trained("predict mixed.csv --at at.csv").rows())
