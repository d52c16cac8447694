"""Do the groups' day-to-day dynamics differ? The test of diary networks."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.assembly import in_groups
from edgewise.data.description import describe
from edgewise.data.design import DesignOptions
from edgewise.data.diaries import Diary
from edgewise.data.selection import Selection
from edgewise.errors import InputError, counted, joined
from edgewise.estimators import requirements
from edgewise.estimators.base import Floats
from edgewise.estimators.temporal import NETWORKS, Moments
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import cautions, edge_tables, options
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.resources import Folder, Resources
from edgewise.methods.subject_tables import SubjectTables
from edgewise.methods.wording import Wording
from edgewise.resampling.corrections import PValues, adjust_resampled
from edgewise.resampling.runner import Runner
from edgewise.resampling.subjects import compare_subjects
from edgewise.resampling.threads import one_blas_thread
from edgewise.resampling.verdicts import Verdicts
from edgewise.results import text
from edgewise.results.network import Network
from edgewise.results.result import Result

_MOST_NODES = 100
_EDGES = {
    "temporal": "slopes on the previous beep",
    "contemporaneous": "partial correlations of what those leave",
    "between": "partial correlations of the subjects' means",
}


@one_blas_thread
def temporal_test(
    data: Any,
    group: Any = None,
    *,
    subject: Hashable | None = None,
    time: Hashable | None = None,
    day: Hashable | None = None,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    groups: Iterable[Hashable] | None = None,
    pair: Hashable | None = None,
    classic: bool = False,
    edges: EdgesOption = "all",
    communities: Mapping[Any, Any] | None = None,
    correction: str = "max",
    alpha: float = 0.05,
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_resamples: int = 4999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """Compare groups' temporal, contemporaneous and between-person networks from diary data.

    Options that are not listed here are those of `permutation_test`.

    Parameters
    ----------
    data
        A row for each beep of each subject. A row with a gap counts as a missed beep.
    subject
        The id column. If the same subjects are in every group, the groups are phases, and are
        relabelled within each subject.
    time, day
        Each beep's number, within its day or through the study; and its day. Only adjacent beeps
        of one day are lagged.
    pair
        The `subject` column again, to insist on phases.
    classic
        Pool the centred values as they are. That assumes that the groups also agree in their
        spreads and their numbers of beeps.
    edges
        A pair of nodes stands for both directions.
    """
    options.require_flag("classic", classic)
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    options.require_correction(correction, resampled=True)
    resources = Resources(n_jobs, progress, client, checkpoint)
    design = DesignOptions(subject=subject, time=time, day=day)
    if not design.subject or not design.time:
        raise InputError(
            "Name the column of ids with `subject=`, and of beep numbers with `time=`."
        )
    selection = Selection(
        variables,
        exclude,
        types,
        "listwise",
        missing_codes,
        encoding,
        most_nodes=_MOST_NODES,
        sheet=sheet,
    )
    dataset = in_groups(data, group, groups, selection, design)
    diary = Diary.of(dataset, bool(design.day), pair is not None)
    if pair is not None and (pair != subject or not diary.plan.paired):
        raise InputError("`pair=` must be the `subject=` column, with each subject in every group.")
    family = edge_family(edges, diary, communities)
    settings = options.settings("temporal", group, diary, design, selection) | {
        "pair": subject if diary.plan.paired else None,
        "classic": bool(classic),
        **family.settings,
        "correction": correction,
        "alpha": float(alpha),
        "n_resamples": int(n_resamples),
        "seed": resources.seed(rng),
    }
    moments = Moments.of(diary.values, diary.units, diary.follows, diary.plan.labels, bool(classic))
    observed = _observed(diary, moments)
    resources.claim(settings | {"beeps": [diary.values, diary.units, diary.follows]}, dataset)
    size, found = (len(diary.nodes), len(diary.groups)), {}
    for name, matrices in observed.items():
        with resources.runner(f"Relabelling, {name}", True, *size) as runner:
            index = _index(name, family.edges, len(diary.nodes), loops=edges == "all")
            found[name] = _compared(name, diary, moments, matrices, index, settings, runner)
    return _result(Wording(diary, settings), diary, observed, found, describe(dataset, diary))


def _observed(diary: Diary, moments: Moments) -> dict[str, Floats]:
    """Each kind of network (group, node, node) that the data allow."""
    weights = np.asarray(diary.plan.weights(diary.plan.labels[None])[0], float)
    found = {name: moments.network(name, weights) for name in NETWORKS}
    for group, where in enumerate(diary.phrases):
        rows = diary.values[diary.plan.labels[diary.units] == group]
        totals = requirements.dependent(rows, diary.names)
        if totals or np.isnan(found["contemporaneous"][group]).any():
            cause = (
                f"one of {joined(totals)} follows from the others"
                if totals
                else "there are too few beeps"
            )
            raise InputError(
                f"The networks of {where} cannot be estimated, as {cause}. Use fewer `variables=`."
            )
    if weights.sum(axis=1).min() < len(diary.nodes) + 3 or np.isnan(found["between"]).any():
        del found["between"]
        diary.notes.append(
            "The between-person networks are left out. They need three more subjects than nodes "
            "in each group, and means that differ between subjects."
        )
    return found


def _index(name: str, family: EdgeIndex, nodes: int, loops: bool) -> EdgeIndex:
    if name != "temporal":
        return family
    a, b = np.nonzero(family.matrix(np.ones(len(family.a)), nodes) + loops * np.eye(nodes))
    return EdgeIndex(np.zeros_like(a), a, b)


def _compared(
    name: str,
    diary: Diary,
    moments: Moments,
    observed: Floats,
    index: EdgeIndex,
    settings: dict[str, Any],
    runner: Runner,
) -> tuple[Verdicts, SubjectTables]:
    def estimate(weights: Floats) -> Floats:
        return index.read(moments.network(name, weights)[..., None, :, :])

    sizes = np.ones(len(moments.pairs)) if name == "between" else moments.pairs
    verdicts = compare_subjects(estimate, sizes, diary.plan, settings, runner)
    names = {"network": np.full(len(index.a), name, object)} | edge_tables.edge_names(diary, index)
    values = index.read(observed[:, None])
    return verdicts, SubjectTables.of(diary, verdicts, names, "weight", values, settings["alpha"])


def _overall(verdicts: list[Verdicts], alpha: float) -> pd.DataFrame:
    """Simes's combination of the networks' own overall tests."""
    each = PValues._make(np.array([verdict.networks() for verdict in verdicts])[:, :, 0].T)
    adjusted = adjust_resampled(each, "bh")
    least = PValues._make(part[[adjusted.value.argmin()]] for part in adjusted)
    return edge_tables.tests_table(["overall"], -2 * np.log(least.value) + 0.0, least, alpha)


def _result(
    words: Wording,
    diary: Diary,
    observed: dict[str, Floats],
    found: dict[str, tuple[Verdicts, SubjectTables]],
    description: pd.DataFrame,
) -> Result:
    verdicts, tables = (
        [v for v, _ in found.values()],
        {name: own for name, (_, own) in found.items()},
    )
    by_network = [own.tests.add_prefix(f"{name}_", axis=0) for name, own in tables.items()]
    tests = pd.concat([_overall(verdicts, words.settings["alpha"]), *by_network]).rename_axis(
        "test"
    )
    edges = pd.concat([own.items for own in tables.values()], ignore_index=True)
    contrasts = pd.concat([own.contrasts for own in tables.values()], ignore_index=True)
    subjects = np.bincount(diary.plan.labels)
    networks: dict[Hashable, Network] = {
        (group, name): Network(
            pd.DataFrame(matrices[g] + 0.0, diary.index, diary.index),
            int(subjects[g]) if name == "between" else diary.sizes[g],
            _EDGES[name],
            directed=name == "temporal",
        )
        for name, matrices in observed.items()
        for g, group in enumerate(diary.groups)
    }
    lags = np.bincount(diary.plan.labels[diary.units], diary.follows).astype(int)
    test = verdicts[0].test
    notes = [*diary.notes, *cautions.on_unsettled([tests, edges, contrasts])]
    if (least := test.plan.least_pvalue() * len(verdicts)) > words.settings["alpha"]:
        notes.append(
            f"With so few subjects, the overall p-value can hardly fall below {min(least, 1):.2f}."
        )
    return Result(
        summary=tuple(_summary(words, tests, tables, test.draws, test.exact)),
        tests=tests,
        edges=edges,
        contrasts=contrasts,
        networks=networks,
        notes=tuple(notes),
        settings=words.settings | {"exact": test.exact, "relabellings": test.draws},
        description=description,
        diagnostics=pd.DataFrame(
            {"group": diary.groups, "n": diary.sizes, "subjects": subjects, "lagged": lags}
        ),
    )


def _summary(
    words: Wording, tests: pd.DataFrame, tables: dict[str, SubjectTables], draws: int, exact: bool
) -> Iterator[str]:
    pvalues, settings = tests["pvalue"], words.settings
    yield f"{words.headline(pvalues['overall'], '', [own.items for own in tables.values()])}."
    for name, own in tables.items():
        verdict = (
            "They differ"
            if pvalues[f"{name}_overall"] <= settings["alpha"]
            else "No clear difference"
        )
        pairs = f" {words.how_many(own.contrasts, 'contrast', words.edge_in_pair)}" * bool(
            len(own.contrasts)
        )
        yield (
            f"{name.replace('between', 'between-person').capitalize()} networks, taken on their "
            f"own: {verdict} (p = {text.pvalue(pvalues[f'{name}_overall'])}). "
            f"{words.how_many(own.items, 'edge', text.edge)}{pairs}"
        )
    if pvalues["overall"] > settings["alpha"]:
        yield (
            "Finding no difference does not show that the dynamics are the same: there may be too "
            "few subjects to reveal one."
        )
    scaling = (
        "Values are centred on each subject's mean, and pooled as they are"
        if settings["classic"]
        else "Values are centred on each subject's mean and scaled within each group, and slopes "
        "are corrected for that centring"
    )
    yield (
        "Method: "
        f"{words.estimated(joined([f'{_EDGES[name]} ({name})' for name in tables]))} {scaling}. "
        f"{'All ' * exact}{counted(draws, 'relabelling')} of "
        f"{'the phases within each subject' if settings['pair'] else 'whole subjects'}, seed "
        f"{settings['seed']}, alpha {settings['alpha']:g}. {words.direction}"
    )
