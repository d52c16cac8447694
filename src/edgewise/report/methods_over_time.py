"""The methods paragraphs of diaries and of EEG recordings."""

from collections.abc import Iterator

from edgewise.errors import counted, joined, listed
from edgewise.report import methods_shared as shared
from edgewise.report.methods_shared import Settings
from edgewise.results.result import Result

_NETWORKS = {
    "temporal": "a temporal network of lag-1 regression slopes",
    "contemporaneous": "a contemporaneous network of the residuals' partial correlations",
    "between": "a between-person network of the partial correlations of the person means",
}


def temporal(result: Result) -> Iterator[str]:
    settings, phases = result.settings, result.settings["pair"] is not None
    groups = [
        f"{shared.group_name(settings, row['group'])} ({row['subjects']:,} people, "
        f"{row['n']:,} measurements)"
        for row in result.diagnostics.to_dict("records")
    ]
    yield (
        f"We compared networks of {len(settings['variables']):,} repeatedly measured variables "
        f"between {joined(groups, 30)}{', which were phases of the same people' * phases}."
    )
    yield from shared.on_gaps(result)
    networks = [_NETWORKS[name] for name in result.edges["network"].unique()]
    yield (
        f"From a pooled vector autoregression on person-mean-centred values, each group got "
        f"{joined(networks)} (Epskamp, Waldorp, et al., 2018)."
    )
    nights = " of the same day" * (settings["day"] is not None)
    yield f"Only consecutive measurements{nights} were lagged."
    if not settings["classic"]:
        yield (
            "Variables were scaled within each group, slopes were corrected for the bias from "
            "centring (Nickell, 1981), and differences were divided by their standard errors. "
            "Strength was tested as the sum of squared weights, less their sampling variances."
        )
    what = "the phases within each person" if phases else "whole people between groups"
    yield (
        f"Differences in structure, in strength and in {shared.family(result)} were tested by "
        f"{shared.relabellings(settings, what)}."
    )
    yield (
        f"Each network's edges were one family, {shared.corrected(settings['correction'])}, and "
        "the networks' overall tests were combined by Simes's rule (Simes, 1986)."
    )
    yield from shared.decisions(result)


def dynamics(result: Result) -> Iterator[str]:
    settings = result.settings
    yield (
        f"We analysed the dynamics of EEG networks (Moewes & Kruse, 2013) in "
        f"{len(result.diagnostics):,} recordings, with {len(settings['channels']):,} channels."
    )
    yield from _cleaning(result)
    yield from _features(settings)
    draws = counted(settings["n_resamples"], "random permutation")
    if len(result.predictions):
        regression = "least squares"
        if settings["ridge"]:
            regression = "ridge regression, tuned inside each fold"
        fitted = int(result.predictions["mse"].notna().sum())
        yield (
            f"From these we predicted standardised {listed(settings['outcome'])} by {regression}, "
            f"and took the leave-one-out mean squared error; {fitted:,} of "
            f"{counted(len(result.predictions), 'model')} could be estimated."
        )
        if fitted:
            yield f"Errors were tested by {draws} of the outcomes, {shared.corrected('max')}."
    if len(result.edges):
        sizes = {key[0]: net.n for key, net in result.networks.items() if isinstance(key, tuple)}
        groups = [f"{shared.group_name(settings, g)} (n = {n:,})" for g, n in sizes.items()]
        features = ", and separately on the features" * bool(len(result.feature_tests))
        yield (
            f"We compared {joined(groups, 30)} on each edge's mean synchronization{features}, by "
            f"studentised differences and {shared.relabellings(settings, 'the group labels')}, "
            f"{shared.corrected(settings['correction'])}."
        )
    yield from shared.decisions(result)


def _cleaning(result: Result) -> Iterator[str]:
    settings = result.settings
    if not settings["cleaned"]:
        yield "The signals were not preprocessed further."
        return
    mains = f" ({settings['line_freq']:g} Hz)" if settings["line_freq"] else ""
    yield (
        f"Signals were band-pass filtered from 1 Hz to at most 95 Hz, resampled to 250 Hz, "
        f"notch-filtered at the mains frequency{mains} and referenced to their average."
    )
    if settings["ica"] is not None:
        which = "that followed the ECG or EOG" if settings["ica"] == "auto" else "that we selected"
        count = int((result.diagnostics["components_removed"] > 0).sum())
        yield f"Independent components {which} were removed from {counted(count, 'recording')}."


def _features(settings: Settings) -> Iterator[str]:
    bands = [f"{name} ({low:g}-{high:g} Hz)" for name, (low, high) in settings["bands"].items()]
    yield (
        f"For {joined(bands, 30)}, edges were synchronization likelihoods (Montez et al., 2006) in "
        f"windows of {settings['window']:g} s, every {settings['step']:g} s, with "
        f"p_ref = {settings['p_ref']:g}."
    )
    cuts = joined([f"{threshold:g}" for threshold in settings["thresholds"]], 30)
    measures = ["number of maximal cliques", "density", "change from the previous graph"]
    yield (
        f"Each graph, weighted{f' and thresholded at {cuts}' * bool(cuts)}, was summarised by its "
        f"{joined([*measures, *settings['measures']], 30)}; the slopes of a vector autoregression "
        f"of order {settings['order']} on those series were each person's features."
    )
