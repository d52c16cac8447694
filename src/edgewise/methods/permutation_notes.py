"""What was done to a permutation test's data, and what limits the reading."""

from collections.abc import Iterator

import numpy as np

from edgewise.errors import counted, joined
from edgewise.methods import cautions
from edgewise.methods.permutation_findings import Findings
from edgewise.resampling.corrections import CORRECTIONS, smallest_reachable
from edgewise.results import text


def notes(found: Findings) -> tuple[str, ...]:
    of_networks = [note for network in found.networks.values() for note in network.notes]
    return (
        *found.dataset.notes,
        *of_networks,
        *_on_power(found),
        *_on_fits(found),
        *_on_pvalues(found),
    )


def _on_power(found: Findings) -> Iterator[str]:
    units = f"{len(found.dataset.plan.labels):,} {found.units}"
    moved = f"about {found.moved.sum():,.0f} of {units} change group in a relabelling"
    if not found.answerable:
        yield f"These data cannot answer the question: only {moved}."
    elif found.overlap < cautions.SOME_OVERLAP:
        yield (
            f"The groups' answers overlap little: {moved}, against "
            f"{found.freely_moved.sum():,.0f} if they were alike. That lowers the power."
        )
    if found.answerable and found.pinned and len(found.names) > 2:
        yield (
            f"These data cannot answer for {joined([found.names[g] for g in found.pinned])}, whose "
            f"{found.units} could hardly have been in another group. A difference there would go "
            "unnoticed."
        )
    if found.verdicts.test.leans and found.dataset.plan.clusters is not None:
        yield (
            "The groups' answer frequencies differ. To keep those, a cluster's members move "
            "together only as far as their answers allow, and the test is approximate."
        )
    if not found.settings["weighted"] and found.settings["correction"] == "max":
        yield (
            "In unweighted networks every edge that differs does so by 1, so the structure test "
            "and its correction have little power. For single edges, use `correction='bh'`."
        )
    yield from cautions.on_data(found.dataset, found.correlations)
    if found.scale_matters:
        yield (
            "The estimator depends on the columns' means or scales. The weights shown are from the "
            "data as given; the p-values, from columns standardised within each group."
        )


def _on_fits(found: Findings) -> Iterator[str]:
    tally, draws, settings = found.verdicts.tally, found.verdicts.test.draws, found.settings
    if tally.usable < draws:
        statistics = found.verdicts.test.statistics
        own = statistics.functions or statistics.measures.has_functions
        yield (
            f"The estimator{' or your function' if own else ''} failed in {draws - tally.usable:,} "
            f"of {draws:,} relabellings. The p-values rest on the other {tally.usable:,}."
        )
    if lost := settings["subsamples"] - found.subsamples[0]:
        yield f"{lost:,} of {settings['subsamples']:,} subsamples could not be estimated."
    if tally.repaired:
        yield (
            f"In {tally.repaired:,} of {draws:,} relabellings a group's correlations were not "
            "positive definite, and their smallest eigenvalues were raised."
        )
    yield from cautions.on_isolated(found.dataset, tally.isolated, draws, "relabellings")
    if tally.empty.mean() > 0.005 * tally.usable:
        by_group = tally.empty.reshape(len(found.names), -1).mean(axis=1) / tally.usable
        shares = [
            f"{share:.0%} for {name}" for share, name in zip(by_group, found.names, strict=True)
        ]
        weak = float(by_group.max()) > 0.1 and not found.rejects("overall")
        yield (
            f"{by_group.mean():.0%} of the relabelled networks were empty ({joined(shares)})."
            + " Edges this weak need larger groups, so the power is low." * weak
        )


def _on_pvalues(found: Findings) -> Iterator[str]:
    edges, settings, test = found.edges, found.settings, found.verdicts.test
    if absent := int(edges["presence"].str.startswith("absent").sum()):
        yield (
            f"Edges absent in {'both' if len(found.networks) == 2 else 'all'} networks: {absent:,} "
            f"of {len(edges):,}. These have p = 1, as there is no difference to test; they may "
            "still exist but be too weak to detect."
        )
    if not found.answerable:
        return  # more draws would not help
    correction, alpha, draws = (
        settings["correction"],
        settings["alpha"],
        found.verdicts.tally.usable,
    )
    if (lowest := max(_lowest_exact(found) * test.exact, test.least_pvalue)) > alpha:
        count = test.plan.design(None).labellings
        yield (
            f"With only {count:,} possible labellings, no p-value can fall below "
            f"{text.pvalue(lowest)}, so no difference can be found at alpha = {alpha:g}."
        )
        return
    for table, one in [
        (edges, "an edge"),
        (found.contrasts, "a contrast"),
        (found.nodes, "a node"),
    ]:
        if len(table) and (lowest := smallest_reachable(correction, len(table), draws)) > alpha:
            needed = np.ceil(smallest_reachable(correction, len(table), 10**9 - 1) * 1e9 / alpha)
            remedies = [f"Raise `n_resamples=` to well over {needed:,.0f}"] * (not test.exact)
            if correction not in ("max", "none"):
                remedies.append(f"{'use' if remedies else 'Use'} `correction='max'`")
            yield (
                f"With {counted(draws, 'relabelling')} and {CORRECTIONS[correction][1]}, {one} on "
                f"its own cannot reach alpha = {alpha:g}: its p-value is at least "
                f"{text.pvalue(lowest)}. {', or '.join(remedies)}{'.' * bool(remedies)}".strip()
            )
            break
    tables = [
        found.tests,
        edges,
        found.nodes,
        found.contrasts,
        found.test_contrasts,
        found.node_contrasts,
    ]
    yield from cautions.on_unsettled(tables)


def _lowest_exact(found: Findings) -> float:
    """Labellings that only rename groups of one size tie with each other."""
    values = found.verdicts.values()["overall"]
    return float(np.average(values >= values.max() - 1e-9, weights=found.verdicts.odds))
