"""The random generator, against NumPy's SFC64 and SciPy's distributions."""

import subprocess

import numpy as np
import pytest
from scipy import stats

from support import BUILD


def draws(seed, run, count):
    words = [BUILD / "tests/print_draws", str(seed), str(run), str(count)]
    lines = subprocess.run(words, capture_output=True, check=True, text=True).stdout.splitlines()
    return [line.split() for line in lines]


@pytest.mark.parametrize(("seed", "run"), [(0, 0), (1, 0), (0, 1), (2**64 - 1, 12345)])
def test_the_stream_is_numpys(seed, run):
    bits = np.random.SFC64()
    start = np.array([seed, run, 0x9E3779B97F4A7C15, 1], np.uint64)
    bits.state = {**bits.state, "state": {"state": start}}
    bits.random_raw(18)
    for row in draws(seed, run, 200):
        assert int(row[0]) == bits.random_raw()
        assert float(row[1]) == np.random.Generator(bits).random()


def test_the_distributions_are_scipys():
    _, _, thirds, normal, flat, skewed = np.array(draws(7, 0, 20000), float).T
    assert stats.chisquare(np.bincount(thirds.astype(int))).pvalue > 0.001
    for sample, law in [(normal, stats.norm), (flat, stats.uniform), (skewed, stats.beta(3, 200))]:
        assert stats.kstest(sample, law.cdf).pvalue > 0.001
