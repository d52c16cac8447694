"""Every page's examples run as written, and its links lead somewhere."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from dynamics_rates import coupled_recordings, diaries
from edge_populations import Case
from typer.testing import CliRunner

from edgewise.cli.app import app
from edgewise.cli.demo import simulated_survey

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROTEINS = ["ER-alpha", "PR", "HER2", "HER2_pY1248", "GATA3", "Cyclin_B1", "Cyclin_D1", "Cyclin_E1"]
# The examples on these files, and those of figures.md, have a difference in sleep -- worry.
PLANTED = re.compile(r"""(_test\(|compare )"?(survey|study|women)\.|_test\((groups|matrices)""")
FOUND = re.compile("sleep -- worry|worry -- sleep")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8").replace("\\\n", "")


def printed_by(command):
    outcome = CliRunner().invoke(app, shlex.split(command, comments=True))
    assert outcome.exit_code == 0, f"{command}\n{outcome.output}"
    return " ".join(outcome.stdout.split())


def write_questionnaires(folder, rng):
    survey = simulated_survey()
    sex = survey.pop("group").map({"controls": "female", "patients": "male"})
    person, age = survey.index // 2, rng.normal(40, 9, len(survey))
    tables = {
        "survey": survey.assign(sex=sex),
        "study": survey.assign(sex=sex, age=age),
        "trial": survey.assign(id=person, wave=survey.index % 2, arm=person % 2),
        "schools": survey.assign(sex=person % 2, school=person % 40, site=person % 5, age=age),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    coded, labels = survey.assign(sex=1 + (sex == "male")), {"sex": {1: "women", 2: "men"}}
    pyreadstat.write_sav(coded, folder / "survey.sav", variable_value_labels=labels)
    with pd.ExcelWriter(folder / "survey.xlsx") as book:
        for name, (_, rows) in zip(["women", "men"], survey.groupby(sex), strict=True):
            rows.to_excel(book, sheet_name=name, index=False)
            rows.corr().to_csv(folder / f"{name}.csv")


def write_layers(folder, rng):
    ids = pd.Index([f"T{k:02}" for k in range(60)], name="sample_id")
    layers = {"mrna": ["TP53", "ESR1"], "mirna": ["mir-21", "let-7a"], "protein": PROTEINS}
    for layer, names in layers.items():
        pd.DataFrame(rng.normal(size=(60, len(names))), ids, names).to_csv(folder / f"{layer}.csv")
    sheet = {"subtype": [*"ABC"] * 20, "sex": [*"FM"] * 30, "age_years": rng.uniform(30, 80, 60)}
    pd.DataFrame(sheet, ids).to_csv(folder / "samples.csv")


def write_recordings(folder, rng):
    mne, _ = pytest.importorskip("mne"), (folder / "recordings").mkdir()
    signals, people = coupled_recordings(rng, 12, 6, seconds=20, sfreq=250)
    for k, values in enumerate(signals.values()):
        raw = mne.io.RawArray(1e-5 * values, mne.create_info(6, 250, "eeg"))
        raw.export(folder / f"recordings/S{k}.edf")
    people = people.assign(id=people["id"].str.replace("P", "S"), arm=people.index % 2)
    people.to_csv(folder / "participants.tsv", sep="\t", index=False)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("examples"), np.random.default_rng(0)
    write_questionnaires(folder, rng)
    write_layers(folder, rng)
    diaries(rng, Case("", 3, (10, 10))).to_csv(folder / "diary.csv", index=False)
    return folder


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "work"))
    text, names = text_of(page), {"__name__": "__main__"}
    if "recordings/" in text:
        write_recordings(Path.cwd(), np.random.default_rng(0))
    if "LocalCluster(" in text:  # its dashboard would listen to the network
        distributed = pytest.importorskip("dask.distributed")
        private = partial(distributed.LocalCluster, dashboard_address="127.0.0.1:0")
        monkeypatch.setattr(distributed, "LocalCluster", private)
    for language, code in BLOCK.findall(text):
        if language == "py":  # needs a SLURM cluster
            compile(code, page, "exec")
        elif language == "python":
            exec(compile(code, page, "exec"), names)
            if PLANTED.search(code):
                assert FOUND.search(" ".join(names["result"].summary)), code
        elif language == "sh":
            for command in re.findall(r"^edgewise (.*)", code, re.MULTILINE):
                printed = printed_by(command)
                assert FOUND.search(printed) or not PLANTED.search(command), command
                for path in re.findall(r"--(?:out|report|figure|save) (\S+)", command):
                    assert Path(path).stat().st_size or Path(path).is_dir()


def anchors(file):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(file)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", text_of(page))):
        name, _, anchor = link.partition("#")
        file = (ROOT / page).parent / name if name else ROOT / page
        if not file.exists() or (anchor and anchor not in anchors(file)):
            broken.append(link)
    assert broken == []
    assert page == "README.md" or f"]({page})" in text_of("README.md")


def test_the_omics_examples_print_what_the_page_quotes(shared, monkeypatch):
    pattern = r"```sh\nedgewise (.*?)```\s+```text\n(.*?)```"
    examples = re.findall(pattern, text_of("docs/omics.md"), re.DOTALL)
    for (command, quoted), study in zip(examples, ["breast", "breast", "acc"], strict=True):
        monkeypatch.chdir(shared(f"data/{study}_tcga"))
        printed = printed_by(command)
        assert [line for line in quoted.splitlines() if line not in printed] == []
