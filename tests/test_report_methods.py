"""The methods paragraph says what ran, and nothing that did not."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import run

import edgewise as ew
from edgewise.report import references
from edgewise.resampling.corrections import CORRECTIONS


def with_gaps(table):
    return table.assign(q0=table["q0"].mask(table.index < 7))


def paired(table, people):
    table = table[: 2 * people].iloc[:, :2]
    return table.assign(id=table.index // 2, group=table.index % 2)


def simulated(**options):
    first, second = (ew.simulate.Gaussian.random(3, 0.7, rng=seed) for seed in (1, 2))
    return ew.power(first, second, n=[30, 60], n_datasets=3, n_resamples=19, rng=1, **options)


# A run, what its paragraph must say, and what it must not.
CASES = {
    "default": (
        run,
        ["'a' (n = 160) and 'b' (n = 240)", "gamma = 0.5", "199 random", "a modified", "seed 1"],
        ["excluded", "adjusted", "Ising"],
    ),
    "ratings adjusted": (
        lambda t: run(t.assign(**t.iloc[:, :5].clip(-2, 2).round()), covariates="q5"),
        ["5 ordinal variables", "covariates were centred"],
        ["continuous"],
    ),
    "classic": (
        lambda t: run(t, classic=True, correction="none", alpha=0.01),
        ["by the Network Comparison Test", "without correction", "alpha = 0.01"],
        ["modified", "rescaled", "Westfall"],
    ),
    "cut": (
        lambda t: run(t, cutoff=0.5, estimator=ew.Ising(gamma=0.1, rule="or")),
        ["6 binary variables", "from 0.5 upwards", "OR rule", "gamma = 0.1", "standard error"],
        ["graphical lasso", "rescaled"],
    ),
    "listwise": (lambda t: run(with_gaps(t)), ["excluded 7 observations", "n = 156"], ["EM"]),
    "imputed": (lambda t: run(with_gaps(t), missing="impute"), ["EM algorithm"], ["excluded"]),
    "nothing to impute": (lambda t: run(t, missing="impute"), [], ["Missing values"]),
    "exact": (
        lambda t: run(paired(t, 6), pair="id", estimator="correlation"),
        ["same 6 people", "all 64 possible permutations of the conditions within each person"],
        ["seed"],
    ),
    "chosen edges": (
        lambda t: ew.likelihood_ratio_test(
            t, "group", covariates=["q5"], edges=[("q0", "q1")], wald=True
        ),
        ["5 continuous variables", "adjusted for 'q5'", "1 selected edge", "Wald"],
        ["seed", "likelihood-ratio", "permutation"],
    ),
    "bootstrap": (
        lambda t: ew.bootstrap_test(t, "group", n_resamples=99, interval="bca", alpha=0.1, rng=1),
        ["99 nonparametric bootstrap samples", "90% BCa"],
        ["permutation", "Equivalence"],
    ),
    "penalised bootstrap": (
        lambda t: ew.bootstrap_test(t, "group", estimator="glasso", n_resamples=39, rng=1),
        ["not a confidence interval", "39 random permutations"],
        ["Wald"],
    ),
    "debiased, classic": (
        lambda t: ew.debiased_test(t, "group", classic=True),
        ["chi-square"],
        ["seed", "permutation"],
    ),
    "power": (
        lambda t: simulated(tests="lrt", ratio=2, shrink=0.25),
        ["3 data sets at each of n = 30 and 60", "2 times as many", "by 25%", "Hochberg, 1995"],
        ["permutation", "lasso"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_paragraph_follows_the_run(case, continuous):
    analysis, said, unsaid = CASES[case]
    paragraph = analysis(continuous).methods_text().split("\n")[0]
    assert [part for part in said if part not in paragraph] == []
    assert [part for part in unsaid if part in paragraph] == []


def test_leaning_labels_are_told_only_where_they_were_used(continuous, survey):
    survey["q0"] = np.minimum(survey["q0"] + (survey["group"] == "a"), survey["q0"].max())
    assert "logistic regression of group" in run(survey).methods_text()
    assert "logistic regression of group" not in run(continuous).methods_text()


@pytest.mark.parametrize("correction", sorted(set(CORRECTIONS) - {"max"}))
def test_the_references_are_the_works_cited(correction, continuous):
    text = ew.likelihood_ratio_test(continuous, "group", correction=correction).methods_text()
    paragraph, _, works = text.split("\n\n")
    cited = re.findall(r"\((\w+)[^()]*, (\d{4})\)", paragraph)
    assert sorted(cited) == sorted(re.findall(r"^(\w+).*?\((\d{4})\)", works, re.MULTILINE))


def test_every_citation_in_the_source_has_its_reference():
    modules = Path(references.__file__).parent.glob("methods_*.py")
    source = "".join(module.read_text(encoding="utf-8") for module in modules)
    citations = set(re.findall(r"(?:\(|; )((?:van )?[A-Z][^()\n;]*, \d{4})\)", source))
    assert citations == set(references._WORKS)
