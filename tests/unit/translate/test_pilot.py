"""Which documents are drawn to be labelled."""

import numpy as np

from mixclimb.translate.splits import ENTRY, stratified


def test_the_pilot_reaches_rare_strata():
    entries, clusters = np.zeros(1000, ENTRY), np.array([0] * 990 + [1] * 10)
    entries["lot"], entries["bucket"][:4], entries["quarantined"][-1] = (
        np.random.default_rng(0).permutation(1000),
        3,
        True,
    )
    chosen = stratified(entries, clusters, 30)
    assert (len(chosen), (chosen < 4).sum(), (chosen >= 990).sum()) == (30, 4, 9)
