import numpy as np
import pandas as pd
import pytest
from helpers import run
from populations import SHARED, likert

import edgewise as ew
from edgewise import simulate
from edgewise.resampling.runner import Runner


@pytest.fixture
def shared():
    """Finds a file of public data or of R's answers, and skips the test without it."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}, which is not part of the project")
        return SHARED / name

    return find


@pytest.fixture
def refused(monkeypatch):
    """Checks that a call is refused with a message, and before any relabelling."""

    def check(message, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.delattr(Runner, "run_blocks")
            with pytest.raises(ew.InputError, match=message):
                run(*arguments, **options)

    return check


def two_group_table(rows):
    table = pd.DataFrame(rows).add_prefix("q")
    return table.assign(group=np.where(np.arange(len(rows)) % 5 < 2, "a", "b"))


@pytest.fixture
def continuous():
    rng = np.random.default_rng(1)
    return two_group_table(simulate.Gaussian.random(6, 0.6, rng=rng).rows(400, rng))


@pytest.fixture
def survey(continuous):
    return two_group_table(likert(continuous.drop(columns="group").to_numpy()).astype(int))


@pytest.fixture
def binary():
    rng = np.random.default_rng(2)
    return two_group_table(simulate.Ising.random(6, 0.6, rng=rng).rows(500, rng).astype(int))
