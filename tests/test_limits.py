"""Running out of room or patience: the limits, a full disk and Ctrl-C."""

import _thread
import signal
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from hostile import METHODS, scores
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app
from edgewise.data import tables
from edgewise.data.files import delimited


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_past_a_limit_comes_a_quick_refusal_under_a_cap_on_memory():
    """validation/limits.py tries the others, which take longer to set up."""
    from limits import under_cap

    cases = ["groups", "rows", "nodes", "categories", "Bayes, nodes", "channels", "file size"]
    found = under_cap(cases)
    assert {name: outcome for name, _, _, outcome in found} == dict.fromkeys(cases, "refused")
    assert max(float(seconds) for _, seconds, _, _ in found) < 5


def test_a_large_text_file_is_counted_before_it_is_parsed(tmp_path, monkeypatch):
    for name, value in {"_QUICKLY_READ": 0, "_CHUNK": 50, "MOST_CELLS": 1000}.items():
        monkeypatch.setattr(delimited, name, value)
    monkeypatch.setattr(tables, "MOST_ROWS", 100)
    table = scores(np.random.default_rng(0), 300)
    remarks = [f'Slept, at last, for\n{k} "hours",\nor so\nI think' for k in range(100)]
    table[:100].assign(remark=remarks).to_csv(file := tmp_path / "answers.csv", index=False)
    assert ew.estimate(file, "correlation").n == 100
    table.to_csv(file, index=False)
    monkeypatch.delattr(delimited, "_decode")
    with pytest.raises(ew.InputError, match="more cells than the limit"):
        ew.read(file)
    monkeypatch.setattr(delimited, "MOST_CELLS", 10**6)
    with pytest.raises(ew.InputError, match="over 200 rows; the limit is 100"):
        ew.estimate(file)


def test_a_categorical_of_ids_is_no_group_and_takes_no_quadratic_time():
    table, start = scores(np.random.default_rng(0), 40_000), time.process_time()
    with pytest.raises(ew.InputError, match="40,000 groups"):
        ew.permutation_test(table.assign(group=pd.Categorical(table.index)), "group")
    assert time.process_time() - start < 3


def test_a_checkpoint_on_a_full_disk_is_named_and_resumes_once_there_is_room(tmp_path):
    resource = pytest.importorskip("resource")
    table = scores(np.random.default_rng(0))
    options = {"estimator": "correlation", "n_resamples": 999}
    expected = METHODS["permutation"](table, **options)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (100, 24_000):  # for nothing, and for the settings alone
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(ew.InputError, match="Cannot use the checkpoint"):
                METHODS["permutation"](table, checkpoint=tmp_path, **options)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    resumed = METHODS["permutation"](table, checkpoint=tmp_path, **options)
    assert_frame_equal(resumed.edges, expected.edges)


def test_the_command_says_so_when_memory_runs_out(tmp_path, monkeypatch):
    scores(np.random.default_rng(0)).to_csv(file := tmp_path / "answers.csv", index=False)
    monkeypatch.setattr(delimited, "_decode", lambda _: np.empty(2**60, np.uint8))
    outcome = CliRunner().invoke(app, ["compare", str(file), "--group", "group"])
    assert (outcome.exit_code, "Out of memory" in outcome.output) == (1, True)


def cliques(long):
    triples = np.arange(39 if long else 6) // 3  # thirteen of them give 3 ** 13 cliques
    return ew.dynamics.graph_measures([triples[:, None] != triples] * 600)


def chains(long):
    population = ew.simulate.Ising.random(40, 0.9, rng=1)
    if not long:
        return population.sample(5)
    return ew.power(population, population, n=100_000, n_jobs=1)


def first_fit(long):
    shape = (6000, 50) if long else (40, 3)
    return METHODS["bayes"](scores(np.random.default_rng(0), *shape), n_jobs=1)


@pytest.mark.parametrize("work", [cliques, chains, first_fit])
def test_ctrl_c_ends_the_call_and_its_threads(work, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    work(long=False)  # compiled before the interrupt
    earlier, ended, interrupted = set(threading.enumerate()), threading.Event(), []

    def workers():
        return [t for t in set(threading.enumerate()) - earlier if t.name.startswith("edgewise")]

    def interrupt():
        start = time.process_time()
        while not ended.wait(0.02):
            if workers() and time.process_time() > start + 0.3:
                interrupted.append(time.process_time())
                return _thread.interrupt_main()

    threading.Thread(target=interrupt).start()
    request.addfinalizer(ended.set)
    with pytest.raises(KeyboardInterrupt):
        work(long=True)
    for worker in workers():
        worker.join()
    assert time.process_time() - interrupted[0] < 1.5
