import _thread
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest
from populations import observations

import edgewise as ew
from edgewise.kernels.compiling import kernel
from edgewise.resampling.progress import Progress
from edgewise.resampling.runner import Runner


def slow_first(block, _cancel):
    time.sleep(0.05 * (block.number == 0))
    return block.rng().random(block.size)


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_blocks_arrive_in_order_with_their_own_streams(threads):
    arrived = []
    Runner(threads, Progress()).run_blocks(
        slow_first, arrived.append, draws=50, block_size=4, seed=3
    )
    streams = [np.random.default_rng(seed) for seed in np.random.SeedSequence(3).spawn(13)]
    expected = np.concatenate([stream.random(4) for stream in streams])[:50]
    np.testing.assert_array_equal(np.concatenate(arrived), expected)


@pytest.mark.parametrize("threads", [0, 3])
def test_a_stopping_rule_sees_the_same_blocks_on_any_threads(threads):
    arrived = []

    def absorb(values):
        arrived.append(values)
        return len(arrived) == 3

    Runner(threads, Progress()).run_blocks(slow_first, absorb, draws=999, block_size=1, seed=3)
    assert len(arrived) == 3


@pytest.mark.parametrize("estimator", [ew.Glasso(), ew.Ising()])
def test_ctrl_c_cancels_a_running_kernel(estimator, request):
    # A suite that a shell starts in the background inherits an ignored Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(400, 600)) + rng.normal(size=(400, 1)) > 0).astype(float)
    ew.estimate(rows[:, :3], estimator)  # compiled before the interrupt
    fitter, outcome, finished = estimator.prepare(observations(rows)), [], threading.Event()

    def minutes_of_work(cancel):
        threading.Timer(0.2, _thread.interrupt_main).start()
        outcome.append(fitter.fit(np.ones((40, 2, 400)), cancel, precise=True))
        finished.set()

    with pytest.raises(KeyboardInterrupt):
        Runner(1, Progress()).call(minutes_of_work)
    assert finished.wait(60)
    assert not outcome[0].networks[-1].any()


def test_memory_does_not_grow_with_draws_times_edges():
    rows = np.random.default_rng(0).normal(size=(100, 60))

    def peak(draws):
        tracemalloc.start()
        ew.permutation_test(
            rows, np.arange(100) % 2, estimator="correlation", n_resamples=draws, n_jobs=1
        )
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    # Keeping every draw of all 1,770 edges would add 70 MB.
    assert peak(5000) < peak(100) + 2e6


def test_progress_gives_the_time_left_on_standard_error(capsys, survey):
    ew.permutation_test(survey, "group", n_resamples=300, progress=True)
    shown = capsys.readouterr()
    assert "300 of 300, 0:00:00 left" in shown.err
    assert not shown.out
    ew.permutation_test(survey, "group", n_resamples=300)
    assert not capsys.readouterr().err


def test_a_terminal_gets_a_bar(capsys, monkeypatch, survey):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    ew.permutation_test(survey, "group", n_resamples=300)
    shown = capsys.readouterr().err
    assert "300/300" in shown
    assert "left" in shown


def test_a_kernel_runs_where_nothing_can_be_cached():
    names = {}
    exec("def twice(x): return 2 * x", names)  # it has no file, so Numba finds no folder for it
    assert kernel(names["twice"])(4) == 8
