"""The examples in the README and the docs run as written."""

import re
import shlex
from pathlib import Path

import pytest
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
