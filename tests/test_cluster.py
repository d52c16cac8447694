"""One seed gives the same numbers on threads, on a cluster, after a death and after a resume."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import paper_study
import pytest
from dynamics_rates import COLUMNS, Case, diaries
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app
from edgewise.resampling import checkpoint
from edgewise.resampling.progress import Progress
from edgewise.resampling.runner import Runner

distributed = pytest.importorskip("distributed")

FIRST = ew.simulate.Gaussian.random(5, 0.6, rng=1)
SECOND = FIRST.scale_strongest(0)
ROWS = {"a": FIRST.sample(120, rng=1), "b": SECOND.sample(180, rng=2)}


def recordings(**where):
    rng = np.random.default_rng(0)
    signals = {f"p{i}": rng.normal(size=(4, 1500)) for i in range(10)}
    people = pd.DataFrame({"id": list(signals), "age": rng.normal(size=10), "arm": [0, 1] * 5})
    options = {"bands": ["beta"], "thresholds": [], "ridge": True, "preprocess": False}
    return ew.dynamics.analyse(
        signals, people, outcome="age", group="arm", sfreq=100, n_resamples=99, **options, **where
    )


def diary(**where):
    table = diaries(np.random.default_rng(0), Case("", 3, (15, 20)), 0.0)
    return ew.temporal_test(table, "group", **COLUMNS, n_resamples=599, **where)


METHODS = {
    "permutation": lambda **w: ew.permutation_test(
        ROWS, n_resamples=599, measures="strength", subsamples=3, **w
    ),
    "bootstrap": lambda **w: ew.bootstrap_test(ROWS, n_resamples=599, stability=True, **w),
    "stability": lambda **w: ew.stability(ROWS["a"], n_resamples=599, **w),
    "debiased": lambda **w: ew.debiased_test(ROWS, **w),
    "bayes": lambda **w: ew.bayes_test(ROWS, max_sweeps=256, check_scales=[2], **w),
    "temporal": diary,
    "dynamics": recordings,
    "power": lambda **w: ew.power(FIRST, SECOND, n=[50, 90], n_datasets=8, **w),
}


def assert_same(found, expected):
    assert found.to_json() == expected.to_json()
    pd.testing.assert_frame_equal(
        found.null_distribution, expected.null_distribution, check_exact=True
    )
    np.testing.assert_equal(found.draws, expected.draws)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", processes=True, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def blocks(monkeypatch):
    """Counts the blocks that a checkpoint had to have computed, and can stop the run at one."""
    seen, resuming = {"count": 0, "stop_at": None}, checkpoint.Checkpoint.resuming

    def counting(self, mapper):
        def counted(items):
            for outcome in mapper(items):
                if seen["count"] == seen["stop_at"]:
                    raise KeyboardInterrupt
                seen["count"] += 1
                yield outcome

        return resuming(self, counted)

    monkeypatch.setattr(checkpoint.Checkpoint, "resuming", counting)
    return seen


@pytest.mark.parametrize("method", METHODS)
def test_threads_a_cluster_and_a_resume_give_the_same(method, client, blocks, tmp_path):
    run = METHODS[method]
    expected = run(rng=1, n_jobs=1)
    assert_same(run(rng=1, n_jobs=2, checkpoint=tmp_path / "whole"), expected)
    with distributed.get_task_stream(client) as stream:
        assert_same(run(rng=1, client=client), expected)
        client.gather(client.map(time.sleep, [0.05] * 2, pure=False))
    assert any("_task" in str(task["key"]) for task in stream.data)

    total = blocks["count"]
    blocks.update(count=0, stop_at=total // 2)
    with pytest.raises(KeyboardInterrupt):
        run(rng=1, checkpoint=tmp_path / "half")
    blocks["stop_at"] = None
    assert_same(run(checkpoint=tmp_path / "half", client=client), expected)
    assert blocks["count"] == total > 1


def test_a_killed_worker_changes_nothing(client, tmp_path):
    flag, test_process, calls = tmp_path / "killed", os.getpid(), []

    def largest(first, second):
        calls.append(None)
        if os.getpid() != test_process and len(calls) == 100 and not flag.exists():
            flag.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return np.abs(first - second).max()

    options = {"statistic": largest, "n_resamples": 1999, "rng": 1}
    found = ew.permutation_test(ROWS, client=client, **options)
    assert flag.exists()
    assert_same(found, ew.permutation_test(ROWS, **options))
    client.wait_for_workers(2, timeout=120)


def test_each_worker_gets_the_data_once_and_keeps_none(client, tmp_path):
    class Work:
        def __init__(self):
            self.data = np.arange(1000)

        def __setstate__(self, state):
            vars(self).update(state)
            with open(tmp_path / str(os.getpid()), "a") as file:
                file.write("x")

        def __call__(self, block, _cancel):
            time.sleep(0.01)
            return self.data[block.number]

    found = []
    Runner(1, Progress(), client).run_blocks(Work(), found.append, draws=99, block_size=1, seed=0)
    assert found == list(range(99))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["x", "x"]
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "edgewise" not in str(plugins)


def test_the_command_on_a_scheduler(client, survey, tmp_path):
    survey.to_csv(file := tmp_path / "survey.csv", index=False)
    command = ["compare", str(file), "--group", "group", "--seed", "1", "--json"]
    here = CliRunner().invoke(app, command)
    there = CliRunner().invoke(app, [*command, "--scheduler", client.scheduler.address])
    assert json.loads(there.stdout) == json.loads(here.stdout)


def test_a_run_resumes_after_a_crash(blocks, tmp_path):
    script = (
        "import os, sys, edgewise as ew\n"
        "from edgewise.resampling import checkpoint, progress\n"
        "checkpoint._SECONDS_BETWEEN_WRITES, done = 0, []\n"
        "progress.Progress.advance = lambda *_: done.append(1) or len(done) == 3 and os._exit(9)\n"
        "ew.permutation_test(sys.argv[1], 'g', n_resamples=999, rng=1, checkpoint=sys.argv[2])"
    )
    pd.concat(ROWS, names=["g"]).reset_index(0).to_csv(file := tmp_path / "rows.csv", index=False)
    assert subprocess.run([sys.executable, "-c", script, file, tmp_path / "kept"]).returncode == 9
    found = ew.permutation_test(file, "g", n_resamples=999, checkpoint=tmp_path / "kept")
    assert blocks["count"] == 8 - 3
    assert_same(found, ew.permutation_test(file, "g", n_resamples=999, rng=1))


def test_a_checkpoint_of_another_run_is_refused_and_kept(blocks, tmp_path):
    def run(rows=ROWS, method=ew.permutation_test, **options):
        return method(rows, **{"n_resamples": 299, "rng": 1, "checkpoint": tmp_path} | options)

    expected, changed = run(), ROWS["b"].copy()
    changed.iloc[7, 2] += 1e-9
    for cause, options in {
        "data": {"rows": ROWS | {"b": changed}},
        "seed": {"rng": 2},
        "n_resamples": {"n_resamples": 999},
        "estimator": {"estimator": ew.Glasso(gamma=0)},
        "method": {"method": ew.bootstrap_test},
    }.items():
        with pytest.raises(ew.InputError, match=f"differs in .*'{cause}'"):
            run(**options)
    blocks["count"] = 0
    assert_same(run(), expected)
    assert blocks["count"] == 0

    run(checkpoint=tmp_path / "own", estimator=lambda rows: np.corrcoef(rows.T))
    with pytest.raises(ew.InputError, match="your functions"):
        run(checkpoint=tmp_path / "own", estimator=lambda rows: np.corrcoef(rows.T) ** 3)
    (tmp_path / checkpoint.FILE).write_text("no database" * 99)
    with pytest.raises(ew.InputError, match="Cannot use the checkpoint"):
        run()


def test_what_is_no_client_is_refused():
    with pytest.raises(ew.InputError, match=r"Client\(address\)"):
        ew.permutation_test(ROWS, client="tcp://127.0.0.1:1")


def test_the_papers_study_resumes_with_more_replications(monkeypatch, blocks, tmp_path):
    assert len(set(paper_study.CONDITIONS)) == 108
    monkeypatch.setattr(paper_study, "NODES", 8)
    monkeypatch.setattr(paper_study, "CONDITIONS", paper_study.CONDITIONS[-3:])
    paper_study.run(tmp_path / "a", 1, True)
    resumed, whole = (paper_study.run(tmp_path / folder, 2, True) for folder in "ab")
    assert blocks["count"] == 3 + 3 + 6
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))
    assert whole.groupby("change")["test"].nunique().tolist() == [3, 3, 3]
