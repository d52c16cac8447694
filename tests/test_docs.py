"""The examples in the README and the docs run as written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from dynamics_rates import coupled_recordings, diaries
from edge_populations import Case
from typer.testing import CliRunner

from edgewise.cli.app import app
from edgewise.cli.demo import simulated_survey

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_examples(page, tmp_path, monkeypatch):
    survey = simulated_survey()
    survey["sex"] = survey.pop("group").map({"controls": "female", "patients": "male"})
    survey.to_csv(tmp_path / "survey.csv", index=False)
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / page).read_text(encoding="utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    assert names["result"].tests["pvalue"]["structure"] < 0.05
    (command,) = re.findall(r"^edgewise (compare .*)", text, re.MULTILINE)
    assert "differ in structure" in CliRunner().invoke(app, shlex.split(command)).stdout


@pytest.mark.parametrize("page", ["docs/designs.md", "docs/measures.md"])
def test_examples_of_designs_and_measures(page, tmp_path, monkeypatch):
    trial, rng = simulated_survey(), np.random.default_rng(0)
    person, items = np.arange(len(trial)) // 2, list(trial.columns.drop("group"))
    trial = trial[items].assign(id=person, wave=np.arange(len(trial)) % 2, arm=person % 2)
    survey = trial.drop(columns=["id", "wave", "arm"]).assign(sex=person % 2)
    study = survey.assign(school=person % 40, site=person % 5, age=rng.normal(40, 9, len(trial)))
    for name, table in [("trial", trial), ("survey", survey), ("study", study)]:
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / page).read_text(encoding="utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
        assert "overall test" in names["result"].summary[0]
    (command,) = re.findall(r"^edgewise (compare .*)", text, re.MULTILINE)
    assert "overall test" in CliRunner().invoke(app, shlex.split(command)).stdout.replace("\n", " ")


def test_the_bayesian_example(tmp_path, monkeypatch):
    simulated_survey().rename(columns={"group": "sex"}).to_csv(tmp_path / "survey.csv", index=False)
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / "docs/bayes.md").read_text(encoding="utf-8"), {}
    exec(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0], names)
    assert "sleep -- worry" in names["result"].summary[1]
    (command,) = re.findall(r"^edgewise (compare .*)", text, re.MULTILINE)
    assert "sleep -- worry" in CliRunner().invoke(app, shlex.split(command)).stdout


@pytest.mark.parametrize("page", ["diaries", "eeg"])
def test_examples_over_time(page, tmp_path, monkeypatch):
    rng, _ = np.random.default_rng(0), monkeypatch.chdir(tmp_path)
    diaries(rng, Case("", 3, (10, 10))).to_csv("diary.csv", index=False)
    if page == "eeg":
        mne, _ = pytest.importorskip("mne"), Path("recordings").mkdir()
        signals, people = coupled_recordings(rng, 12, 6, seconds=20, sfreq=250)
        for k, values in enumerate(signals.values()):
            mne.io.RawArray(1e-5 * values, mne.create_info(6, 250, "eeg")).export(
                f"recordings/S{k}.edf"
            )
        people = people.assign(id=people["id"].str.replace("P", "S"), arm=people.index % 2)
        people.to_csv("participants.tsv", sep="\t", index=False)
    text, names = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    (command,) = re.findall(r"^edgewise (.*)", text, re.MULTILINE)
    printed = CliRunner().invoke(app, shlex.split(command)).stdout
    assert printed.split()[:3] == names["result"].summary[0].split()[:3]


def test_examples_of_edge_tests(tmp_path, monkeypatch):
    study = simulated_survey().rename(columns={"group": "sex"})
    study["age"] = np.random.default_rng(0).normal(40, 9, len(study))
    study.to_csv(tmp_path / "study.csv", index=False)
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / "docs/edge-tests.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
        assert "sleep -- worry" in names["result"].summary[1]
    (command,) = re.findall(r"^edgewise (compare .*)", text, re.MULTILINE)
    assert "Likelihood-ratio" in CliRunner().invoke(app, shlex.split(command)).stdout


def test_the_omics_examples_print_what_the_page_quotes(shared, monkeypatch):
    text = (ROOT / "docs/omics.md").read_text(encoding="utf-8").replace("\\\n", "")
    examples = re.findall(r"```sh\nedgewise (.*?)```\s+```text\n(.*?)```", text, re.DOTALL)
    for (command, quoted), study in zip(examples, ["breast", "breast", "acc"], strict=True):
        monkeypatch.chdir(shared(f"data/{study}_tcga"))
        printed = " ".join(CliRunner().invoke(app, shlex.split(command)).stdout.split())
        assert [line for line in quoted.splitlines() if line not in printed] == []
