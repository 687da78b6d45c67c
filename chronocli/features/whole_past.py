"""The looks that weigh every moment of a strip, as one."""

import numpy as np

from chronocli.features.analogs import analogs
from chronocli.features.rehearsal import rehearse
from chronocli.features.strips import Paths, Strips


def whole_past(strips: Strips) -> Paths:
    blend, guide_share, record = rehearse(strips)
    candidates, facts = analogs(strips)
    return Paths(np.stack([blend, *candidates]), np.stack(record + facts), guide_share[None])
