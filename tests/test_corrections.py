"""The corrections for multiple testing."""

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from edgewise.resampling.corrections import adjust

THEIR_NAMES = {"hochberg": "simes-hochberg", "bh": "fdr_bh", "by": "fdr_by"}


def families():
    """With ties, zeros, ones and tiny values."""
    rng = np.random.default_rng(1)
    for count in [1, 2, 3, 4, 7, 30, 200] * 8:
        p = rng.random(count)
        yield from (p, p**8, p**300, p.round(1), (p**4).round(2), np.full(count, p[0]))
        yield np.arange(1, count + 1) * p[0] / count


@pytest.mark.parametrize("correction", ["bonferroni", "holm", "hochberg", "hommel", "bh", "by"])
def test_against_statsmodels(correction, monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: None)  # which its Holm calls each time
    for p in families():
        expected = multipletests(p, method=THEIR_NAMES.get(correction, correction))[1]
        np.testing.assert_allclose(adjust(p, correction), expected, rtol=1e-12)


def test_hommel_takes_half_a_million_edges():
    p = np.random.default_rng(1).random(500_000) ** 3
    hommel, hochberg = adjust(p, "hommel"), adjust(p, "hochberg")
    assert (p <= hommel).all()
    assert (hommel <= hochberg * (1 + 1e-12)).all()
    assert (hommel < 0.05).sum() > (hochberg < 0.05).sum()
