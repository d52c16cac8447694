import inspect
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import DESIGNS, Population
from typer.main import get_command
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli import cluster, outputs
from edgewise.cli.app import app
from edgewise.cli.flags import METHODS, in_flags
from edgewise.resampling.runner import Runner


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
        "description.csv",
        "diagnostics.csv",
        "edges.csv",
        "figure.pdf",
        "methods.txt",
        "networks.csv",
        "networks.graphml",
        "report.html",
        "result.edgewise",
        "result.json",
        "summary.txt",
        "tables.xlsx",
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
            cwd=tmp_path,
            check=True,
        )
        for _ in range(2)
    )
    assert "Compiling" in first.stderr
    assert second.stderr == ""
    assert first.stdout == second.stdout
    assert "SIMULATED" in first.stdout
    assert first.stdout.endswith(f"Report: {(report := tmp_path / 'edgewise-demo.html')}\n")
    assert "SIMULATED" in report.read_text(encoding="utf-8")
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
        assert printed[name] == found.replace({np.nan: None}).to_dict("records")
        assert (tmp_path / f"{name}.csv").exists() == bool(len(found))


def test_out_removes_an_earlier_runs_table_and_keeps_a_users_own(tmp_path, file):
    (tmp_path / "contrasts.csv").write_text("mine")
    compare(file, "--group", "group", "--measures", "strength", "--out", tmp_path)
    compare(file, "--group", "group", "--out", tmp_path)
    assert not (tmp_path / "nodes.csv").exists()
    assert (tmp_path / "contrasts.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "function"),
    [
        *(("compare", function) for function in METHODS.values()),
        ("stability", "stability"),
        ("dynamics", "dynamics.analyse"),
        ("power", "power"),
    ],
)
def test_every_option_that_a_shell_can_express_has_a_flag(name, function):
    flags = {flag for option in get_command(app).commands[name].params for flag in option.opts}
    _, *keywords = inspect.signature(attrgetter(function)(ew)).parameters
    # These take functions, describe arrays, are the command's files, or change no result.
    python_only = {
        "dynamics": {"measures", "sfreq"},
        "power": {"second", "stop_early"},
    }.get(name, {"statistic"})
    assert {in_flags(f"`{keyword}=`") for keyword in {*keywords} - python_only} <= flags


def test_the_reference_lists_every_name_option_flag_and_field():
    page = (Path(__file__).parents[1] / "docs/usage.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    names = {*ew.__all__, *ew.dynamics.__all__, *ew.simulate.__all__}
    names |= {field.name for record in (ew.Result, ew.Network) for field in fields(record)}
    for function in [*METHODS.values(), "stability", "estimate", "power", "dynamics.analyse"]:
        names |= {*inspect.signature(attrgetter(function)(ew)).parameters}
    assert names - listed == set()
    by_keyword = {in_flags(f"`{name}=`") for name in names}
    for name, own in get_command(app).commands.items():
        flags = {flag for option in own.params for flag in option.opts if flag.startswith("--")}
        assert {name, *flags} - listed - by_keyword == set()


def test_each_output_flag_writes_its_file_and_report_repeats_them(tmp_path, file):
    names = {"report": "r.html", "figure": "r.svg", "excel": "r.xlsx", "graphml": "r.graphml"}

    def flags(folder):
        folder.mkdir()
        return [part for flag, name in names.items() for part in (f"--{flag}", folder / name)]

    saved, first, second = tmp_path / "r.edgewise", tmp_path / "first", tmp_path / "second"
    run = compare(file, "--group", "group", "--save", saved, *flags(first))
    assert command("report", saved, *flags(second)).stdout == run.stdout
    expected = ew.permutation_test(file, "group", rng=1, n_resamples=99).edges
    pd.testing.assert_frame_equal(ew.load(saved).edges, expected)
    for folder in (first, second):
        pd.testing.assert_frame_equal(pd.read_excel(folder / "r.xlsx", "edges"), expected)
        assert "</svg>" in (folder / "r.svg").read_text(encoding="utf-8")
    for name in ("r.html", "r.graphml"):
        assert (first / name).read_bytes() == (second / name).read_bytes()


def test_a_report_that_nobody_named_replaces_nothing(tmp_path, file):
    compare(file, "--group", "group", "--save", saved := tmp_path / "r.edgewise")
    (tmp_path / "r.html").write_text("mine")
    for _ in range(2):
        assert command("report", saved).stdout.endswith(f"Report: {tmp_path / 'r-2.html'}\n")
    assert (tmp_path / "r.html").read_text() == "mine"
    outcome = command("report", file)
    assert (outcome.exit_code, "not a saved result" in outcome.stderr) == (2, True)


def test_sheet_chooses_among_a_workbooks_sheets(tmp_path, file, survey):
    with pd.ExcelWriter(book := tmp_path / "study.xlsx") as writer:
        survey.iloc[::2].to_excel(writer, sheet_name="pilot", index=False)
        survey.to_excel(writer, sheet_name="main", index=False)
    expected = json.loads(compare(file, "--group", "group", "--json").stdout)["edges"]
    for sheet in ("main", 2):
        printed = compare(book, "--group", "group", "--sheet", sheet, "--json").stdout
        assert json.loads(printed)["edges"] == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--report absent/r.html", "there is no folder"),
        ("--figure r.jpg", "ends in .pdf or .svg or .png"),
        ("--excel r.csv", "ends in .xlsx"),
        ("--save .", "not a file"),
        ("--save survey.csv", "overwrite the input"),
        ("--excel other.xlsx", "never overwritten"),
        ("--graphml other.xlsx", "never overwritten"),
        ("--save r.html --report R.HTML", "Two outputs"),
        ("--save new --out new", "Two outputs"),
        ("--out taken", "is not from an earlier run"),
        ("--checkpoint survey.csv", "Cannot use the checkpoint"),
        ("--method lrt --checkpoint kept", "--checkpoint is for --method permutation or"),
    ],
)
def test_an_unusable_output_is_refused_before_the_run(tmp_path, file, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(Runner, "run_blocks")
    Path("taken").mkdir()
    for name in ("other.xlsx", "taken/report.html"):
        Path(name).write_text("mine")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    outcome = command("compare", file, "--group", "group", *flags.split())
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_write_that_fails_after_the_run_does_not_lose_the_result(tmp_path, file, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (drive := tmp_path / "drive").mkdir()
    run_blocks = Runner.run_blocks

    def unplugging(*arguments, **options):
        drive.exists() and drive.rmdir()
        return run_blocks(*arguments, **options)

    monkeypatch.setattr(Runner, "run_blocks", unplugging)
    flags = "--save", drive / "r.edgewise", "--excel", tmp_path / "r.xlsx"
    outcome = compare(file, "--group", "group", *flags)
    assert (outcome.exit_code, "Cannot write" in outcome.stderr) == (2, True)
    assert outcome.stdout == f"{ew.load(re.search('kept in (.*);', outcome.stderr)[1])}\n"
    assert len(pd.read_excel(tmp_path / "r.xlsx", "edges")) == 15


def test_out_leaves_the_slow_files_of_a_large_result_to_report(tmp_path, file, monkeypatch):
    compare(file, "--group", "group", "--out", out := tmp_path / "out")
    monkeypatch.setattr(outputs, "_QUICK_CELL_BY_CELL", 10)
    monkeypatch.setattr(outputs, "_QUICK_TO_DRAW", 15)  # the edges, but not all the tables' rows
    left_out = re.findall(
        r"Left out (\S+),", compare(file, "--group", "group", "--out", out).stderr
    )
    assert left_out == ["tables.xlsx", "networks.graphml"]
    assert not (out / "tables.xlsx").exists()
    command("report", out / "result.edgewise", "--excel", out / "tables.xlsx")
    assert len(pd.read_excel(out / "tables.xlsx", "edges")) == 15


def test_a_checkpoint_repeats_a_run_that_had_no_seed(tmp_path, file):
    flags = "compare", file, "--group", "group", "--checkpoint", tmp_path / "kept", "--resamples"
    first, second, other = (command(*flags, count) for count in (99, 99, 199))
    assert (first.exit_code, first.stdout) == (0, second.stdout)
    assert (other.exit_code, "an empty folder in --checkpoint" in other.stderr) == (2, True)


def test_a_scheduler_does_the_work_and_changes_nothing(file):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as own:
        outcome = compare(file, "--group", "group", "--scheduler", own.scheduler_address)
        assert own.workers[0].state.executed_count
    assert outcome.stdout == compare(file, "--group", "group").stdout


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer_gives_one_message(file, monkeypatch, listening):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        outcome = compare(file, "--group", "group", "--scheduler", address)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert outcome.stderr.startswith(f"Error: Cannot reach a Dask scheduler at {address}")
    assert len(outcome.stderr.splitlines()) == 1


def test_a_scheduler_needs_the_extra(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = compare(file, "--group", "group", "--scheduler", "never-opened")
    assert outcome.exit_code == 2
    assert 'pip install "edgewise[dask]"' in outcome.stderr
