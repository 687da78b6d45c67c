"""What a series reads when it is high and when it is low, and how long it stays so. Many are either busy or idle."""

import numpy as np

from chronocli.features.evidence import Evidence
from chronocli.features.origins import Origins
from chronocli.features.summaries import average, either, first, log_size, quantiles


def two_states(o: Origins) -> Evidence:
    """Evidence for each origin. The states lie on either side of the recent mean."""
    latest, _ = o.latest(32)
    sample = o.local(o.store.value.values[o.sample(o.context())])
    found = Evidence()
    for side in (-1, 1):
        lately, usually = (np.where(values * side > 0, values, np.nan) for values in (latest, sample))
        low, typical, high = quantiles(usually, 0.25, 0.5, 0.75)
        found += Evidence([typical, first(lately)], facts=[log_size(high - low)])
    above = np.sign(latest)
    stay = np.cumprod(above == above[0], 0).sum(0)
    flips = either(average(np.abs(np.diff(above, axis=0))), 0)
    return found + Evidence(facts=[np.log1p(stay) - 2, 2 * flips, average(above), average(np.sign(sample))])
