"""A Bayesian comparison's findings in plain words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from edgewise.bayes.convergence import LEAST_ESS, MOST_RHAT
from edgewise.bayes.priors import Bernoulli, DifferencePrior
from edgewise.errors import counted, joined, listed
from edgewise.methods.bayes_run import Runs
from edgewise.methods.wording import Wording
from edgewise.results import text

ESTIMATOR = "posterior means of a Markov random field's weights"


def summary(
    words: Wording, runs: Runs, prior: DifferencePrior, tables: dict[str, pd.DataFrame]
) -> Iterator[str]:
    edges = tables["edges"]
    yield from _on_convergence(words, runs)
    if words.settings["select_differences"]:
        yield from _verdicts(words, edges)
        yield from _on_scales(runs, edges)
    else:
        yield (
            f"No edge was tested, as all differences were kept in. Between {words.everyone}, "
            f"{np.sum(edges['low'] * edges['high'] > 0):,} of {counted(len(edges), 'edge')} have "
            f"a {_level(words)} interval that excludes zero, without correction."
        )
    if words.settings["select_thresholds"]:
        by_node = {
            text.node(row): row["verdict"] for row in tables["thresholds"].to_dict("records")
        }
        nodes = {
            kind: [n for n, verdict in by_node.items() if verdict == kind]
            for kind in ("different", "same")
        }
        yield (
            f"Thresholds: They differ for {listed(nodes['different']) or 'no node'}, and are the "
            f"same for {listed(nodes['same']) or 'no node'}."
        )
    if "cluster_counts" in tables:
        best = tables["cluster_counts"].nlargest(1, "probability").iloc[0]
        yield (
            f"Clusters: By which of their edges differ, the nodes most probably form "
            f"{counted(best['clusters'], 'cluster')} (probability {best['probability']:.2f})."
        )
    yield _method(words, runs, prior)


def _level(words: Wording) -> str:
    return f"{100 * (1 - words.settings['alpha']):g}%"


def _on_convergence(words: Wording, runs: Runs) -> Iterator[str]:
    if not (failed := [check for check in runs.checked if not check.converged]):
        return
    signs = []
    if imprecise := runs.main.imprecise.sum() or runs.of_thresholds.imprecise.sum():
        largest = max(check.posterior.mcse.max() for check in (runs.main, runs.of_thresholds))
        signs.append(
            f"{imprecise:,} of the inclusion probabilities are too imprecise (errors of up to "
            f"{largest:.3f}, against {words.settings['max_error']:g})"
        )
    if (rhat := max(check.rhat.max() for check in failed)) > MOST_RHAT:
        signs.append(f"the chains disagree (R-hat up to {rhat:.2f}, against {MOST_RHAT:g})")
    if (ess := min(check.ess.min() for check in failed)) < LEAST_ESS:
        signs.append(f"some estimates rest on only {ess:.0f} effective draws, against {LEAST_ESS}")
    sweeps = max(check.posterior.sweeps for check in failed)
    yield (
        f"The sampler has NOT converged in {sweeps:,} sweeps, so do not rely on what follows: "
        f"{joined(signs)}. Run it again with `max_sweeps={4 * sweeps}`. If that does not help, "
        "merge rare answers, leave out near-duplicate nodes, or use `family='normal'`."
    )


def _named(edges: pd.DataFrame) -> str:
    strongest = edges.sort_values("bayes_factor", ascending=False).to_dict("records")
    marks = {True: ", from an empty cell", False: ""}
    return joined(
        [
            f"{text.edge(r)} ({text.factor(r['bayes_factor'])}{marks[r['empty_cell']]})"
            for r in strongest
        ],
        5,
    )


def _verdicts(words: Wording, edges: pd.DataFrame) -> Iterator[str]:
    bar, (different, same, undecided) = (
        words.settings["min_bayes_factor"],
        (edges[edges["verdict"] == verdict] for verdict in ("different", "same", "undecided")),
    )
    yield (
        f"Of {counted(len(edges), 'edge')} compared between {words.everyone}, "
        f"{len(different):,} {'differs' if len(different) == 1 else 'differ'}, {len(same):,} "
        f"{'is' if len(same) == 1 else 'are'} the same, and for {len(undecided):,} the data cannot "
        f"decide. A verdict takes a Bayes factor of {bar:g}."
    )
    if len(different):
        yield f"Different, with their Bayes factors: {_named(different)}."
    if len(same):
        usual = np.median(np.abs(edges.filter(regex="^weight_")))
        yield (
            f"The same: For these, a difference of up to {same['largest_plausible'].median():.2g} "
            f"is typically still plausible, and at most {same['largest_plausible'].max():.2g} (the "
            f"far end of the {_level(words)} interval). The median edge is {usual:.2g} in size."
        )
    if len(undecided) > len(edges) / 2:
        yield "Undecided is evidence of neither: those edges need larger samples."


def _on_scales(runs: Runs, edges: pd.DataFrame) -> Iterator[str]:
    def counts(verdicts: "pd.Series[str]") -> str:
        different, same = np.sum(verdicts == "different"), np.sum(verdicts == "same")
        return f"{different:,} different and {same:,} the same"

    others = {factor: edges[f"verdict_x{factor:g}"] for factor in runs.rescaled}
    if not others:
        return
    if not (
        moved := np.any([verdicts != edges["verdict"] for verdicts in others.values()], axis=0)
    ).any():
        yield f"Prior: No verdict changes at {joined([f'{f:g}' for f in others])} times its scale."
    else:
        parts = [f"at {factor:g} times the scale, {counts(v)}" for factor, v in others.items()]
        yield (
            f"Prior: The verdict on {counted(moved.sum(), 'edge')} depends on how large a "
            f"difference is expected to be: {'; '.join(parts)}."
        )


def _method(words: Wording, runs: Runs, prior: DifferencePrior) -> str:
    settings = words.settings
    shape = settings["family"].replace("cauchy", "Cauchy")
    slab = f"{shape} with scale {settings['difference_scale']:g}"
    likelihood = "The pseudolikelihood is taken as it is"
    if not settings["classic"]:
        factors = runs.model.slab_factors()
        slab += f", times about {np.median(factors):.2g} for the items' spread" * bool(
            factors.min() < 1
        )
        likelihood = (
            f"The log pseudolikelihood is divided by {runs.excess.edges:.2f} to calibrate it"
        )
    which = f"; which edges have one is {prior.describe()}" * settings["select_differences"]
    return (
        f"Method: {words.estimated(ESTIMATOR)} The prior of a difference is {slab}{which}. "
        f"{likelihood}. {settings['chains']} chains of {runs.main.posterior.sweeps:,} sweeps, seed "
        f"{settings['seed']}. Weights average over the models; intervals assume no edge to be "
        f"equal. {words.direction}"
    )


def notes(words: Wording, prior: DifferencePrior, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    edges = tables["edges"]
    if words.settings["classic"]:
        yield (
            "The classic posterior is too sure of itself, and often shows strong evidence of a "
            "difference between equal networks."
        )
    decided = edges["verdict"].isin(["different", "same"])
    if empty := int(edges["empty_cell"].sum()):
        yield (
            f"For {counted(empty, 'edge')} (empty_cell), some combination of high and low answers "
            "never occurs in a group, so the prior decides how large the weight can be. "
            f"{np.sum(edges['empty_cell'] & decided):,} of the verdicts rest on such a cell."
        )
    if (
        isinstance(prior, Bernoulli)
        and len(edges) > 100
        and (edges["verdict"] == "different").any()
    ):
        yield (
            "Each Bayes factor is of one edge, and among many a few can pass by chance. "
            "`difference_prior='beta_bernoulli'` lets the inclusion probabilities allow for that."
        )
    if not isinstance(prior, Bernoulli):
        yield (
            "Under this prior each edge borrows evidence from the others: where few of those "
            "differ, an edge can be called the same on little evidence of its own."
        )
    if unsettled := int(edges["unsettled"].sum() + tables["thresholds"]["unsettled"].sum()):
        yield (
            f"{counted(unsettled, 'verdict')} marked unsettled could change with another seed, as "
            "the Bayes factor is within Monte Carlo error of the bar. Lower `max_error=`."
        )
