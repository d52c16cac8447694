import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from studies import DESIGNS, Population
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app
from edgewise.cli.flags import in_flags


@pytest.fixture
def file(tmp_path, survey):
    survey.to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def compare(*arguments):
    return command("compare", "--seed", 1, "--resamples", 99, *arguments)


def test_compare_prints_the_librarys_result(file):
    expected = ew.permutation_test(file, "group", rng=1, n_resamples=99)
    words = in_flags(" ".join(str(expected).split())).split()
    assert compare(file, "--group", "group").stdout.split() == words


def test_every_flag_reaches_the_library(file):
    flags = (
        "--group group --groups b,a --variables q0,q1,q2 --variables q3 --exclude q5 --classic "
        "--estimator glasso --gamma 0.1 --edges q0:q1,q2:q3 --correction bh --alpha 0.1 --jobs 1 "
        "--types q0=continuous --missing-codes -99,5 --encoding utf-8 --progress --json"
    )
    outcome = compare(file, *flags.split())
    expected = ew.permutation_test(
        file,
        "group",
        groups=["b", "a"],
        variables=["q0", "q1", "q2", "q3"],
        classic=True,
        estimator=ew.Glasso(gamma=0.1),
        edges=[("q0", "q1"), ("q2", "q3")],
        correction="bh",
        alpha=0.1,
        missing_codes=[-99, 5],
        rng=1,
        n_resamples=99,
    )
    printed = json.loads(outcome.stdout)
    assert printed["tests"] == expected.tests.to_dict("index")
    assert printed["edges"] == expected.edges.to_dict("records")
    assert printed["settings"]["types"]["q0"] == "continuous"
    assert printed["settings"]["alpha"] == 0.1
    assert printed["notes"]
    assert "left" in outcome.stderr


def test_one_file_for_each_group(tmp_path, survey):
    for name, part in survey.groupby("group"):
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    expected = ew.permutation_test(
        survey.sort_values("group", kind="stable"), "group", rng=1, n_resamples=99
    )
    for extra in ([], ["--group", "group"]):
        outcome = compare(tmp_path / "a.csv", tmp_path / "b.csv", "--json", *extra)
        assert json.loads(outcome.stdout)["edges"] == expected.edges.to_dict("records")


def test_out_writes_tables_in_which_names_stay_text(tmp_path, survey):
    survey.rename(columns={"q0": "=1+1", "q1": "größe"}).to_csv(tmp_path / "data.csv", index=False)
    outcome = compare(
        tmp_path / "data.csv", "--group", "group", "--out", folder := tmp_path / "new/out"
    )
    assert sorted(os.listdir(folder)) == [
        "diagnostics.csv",
        "edges.csv",
        "result.json",
        "summary.txt",
        "tests.csv",
    ]
    assert (folder / "summary.txt").read_text(encoding="utf-8") == outcome.stdout
    edges, saved = (
        pd.read_csv(folder / "edges.csv"),
        json.loads((folder / "result.json").read_text()),
    )
    assert edges.iloc[0, :2].tolist() == ["'=1+1", "größe"]
    assert edges["difference"].tolist() == pytest.approx([e["difference"] for e in saved["edges"]])


def test_out_never_overwrites_an_input(tmp_path, file):
    before = (source := file.rename(tmp_path / "edges.csv")).read_bytes()
    outcome = compare(source, "--group", "group", "--out", tmp_path)
    assert outcome.exit_code == 2
    assert "overwrite the input" in outcome.stderr
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--group gruop", "for --group. Did you mean 'group'?"),
        ("--group q0 --groups 1", "--groups has 1 group"),
        ("--group group --wave q0", "--wave needs --pair"),
        ("--group group --cutoff high", "--cutoff takes a number"),
        ("--group group --measures strenght", "Did you mean 'strength'?"),
        ("--group group --measures bridge_strength", "without --communities"),
        ("--group group --gamma 0", "--gamma needs --estimator glasso or ising"),
        ("--group group --edges q0", "pairs such as"),
        ("--group group --method magic", "--method must be one of 'permutation'"),
        ("--group group --resamples 0", "--resamples must be"),
        ("--group group --out {}/below", "Cannot write"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(file, flags, message):
    outcome = compare(file, *(flag.format(file) for flag in flags.split()))
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert len(outcome.stderr.splitlines()) == 1


def test_the_demo_says_that_it_compiles_only_when_it_does(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(
            [sys.executable, "-m", "edgewise", "demo"],
            capture_output=True,
            text=True,
            env=environment,
            check=True,
        )
        for _ in range(2)
    )
    assert "Compiling" in first.stderr
    assert second.stderr == ""
    assert first.stdout == second.stdout
    assert "SIMULATED" in first.stdout
    assert [line.split()[:3] for line in first.stdout.splitlines() if line.endswith("differs")] == [
        ["sleep", "--", "worry"]
    ]


def test_help_imports_nothing_heavy():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "edgewise", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "compare" in shown.stdout
    assert not {"numpy", "pandas", "numba"} & set(shown.stderr.split())


@pytest.mark.parametrize(
    ("design", "flags", "options"),
    [
        (
            "Two arms of 400, two waves",
            "--pair id --wave wave --waves 1,0 --cutoff 3",
            {"pair": "id", "wave": "wave", "waves": [1, 0], "cutoff": 3},
        ),
        (
            "Three groups of 400, 150 and 400",
            "--variables q0,q1,q2 --measures bridge-strength,density --nodes q2 --subsamples 2 "
            "--communities q0=x,q1=x,q2=y --correction local_fdr",
            {
                "variables": ["q0", "q1", "q2"],
                "measures": ["bridge_strength", "density"],
                "nodes": "q2",
                "subsamples": 2,
                "communities": {"q0": "x", "q1": "x", "q2": "y"},
                "correction": "local_fdr",
            },
        ),
        (
            "Two covariates, 450 in each group",
            "--covariates age --strata sex --correlation polychoric --missing pairwise",
            {
                "covariates": "age",
                "strata": "sex",
                "estimator": ew.Glasso(correlation="polychoric"),
                "missing": "pairwise",
            },
        ),
        (
            "40 clusters of about 12 in each group",
            "--cluster school --estimator mixed --types q0=nominal --unweighted",
            {"cluster": "school", "types": {"q0": "nominal"}, "weighted": False},
        ),
    ],
)
def test_every_design_and_measure_has_its_flags(tmp_path, design, flags, options):
    table, _ = DESIGNS[design](Population(np.random.default_rng(0), "ordinal", False))
    table.to_csv(file := tmp_path / "study.csv", index=False)
    outcome = compare(file, "--group", "group", "--json", "--out", tmp_path, *flags.split())
    expected = ew.permutation_test(file, "group", rng=1, n_resamples=99, **options)
    printed = json.loads(outcome.stdout)
    assert printed["tests"] == expected.tests.to_dict("index")
    for name, found in expected.tables().items():
        assert printed[name] == found.to_dict("records")
        assert (tmp_path / f"{name}.csv").exists() == bool(len(found))


def test_out_removes_an_earlier_runs_table_and_keeps_a_users_own(tmp_path, file):
    (tmp_path / "contrasts.csv").write_text("mine")
    compare(file, "--group", "group", "--measures", "strength", "--out", tmp_path)
    compare(file, "--group", "group", "--out", tmp_path)
    assert not (tmp_path / "nodes.csv").exists()
    assert (tmp_path / "contrasts.csv").read_text() == "mine"
