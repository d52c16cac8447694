"""Figures show what the result's tables hold, legibly, whatever the names and sizes."""

import io
import itertools
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from dynamics_rates import coupled_recordings, diaries
from edge_populations import Case
from helpers import run
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text
from scipy.spatial.distance import cdist, pdist

import edgewise as ew
from edgewise.cli.demo import simulated_survey
from edgewise.dynamics.series import series_table
from edgewise.report import figures
from edgewise.report.figures import lettering, scalp
from edgewise.report.figures.style import HIGHER, LOWER, NEGATIVE, POSITIVE

ROOT = Path(__file__).parents[1]
AWKWARD = ["<i>mood</i>", "=1+1", "_x", "cost $ in US$", r"a\b^{2}"]


def chains(names, groups=("a", "b"), rows=200):
    """Each node follows the one before, and the last also the first in the last group."""
    rng, tables = np.random.default_rng(0), {}
    for group in groups:
        values = rng.normal(size=(rows, len(names)))
        for node in range(1, len(names)):
            values[:, node] += 0.5 * values[:, node - 1]
        values[:, -1] += values[:, 0] * (group == groups[-1])
        tables[group] = pd.DataFrame(values, columns=names)
    return tables


def recordings(**options):
    signals, people = coupled_recordings(np.random.default_rng(0), 12, 5, seconds=14, sfreq=100)
    people["arm"] = people.index % 2
    options |= {"sfreq": 100, "bands": ["alpha", "beta"], "thresholds": [0, 0.9], "rng": 1}
    return ew.dynamics.analyse(signals, people, n_resamples=99, **options)


@cache
def made(name):
    survey = simulated_survey()
    items, row = survey.drop(columns="group"), np.arange(len(survey))
    trial = items.assign(id=row // 2, wave=row % 2, group=row // 2 % 2)
    waves, few = {"pair": "id", "wave": "wave"}, {"n_resamples": 99, "rng": 1}
    diary = diaries(np.random.default_rng(0), Case("", 4, (10, 10)))
    layers = {
        "rna": items.iloc[:, :4],
        "protein": items.iloc[:, 4:].rename(columns={"guilt": "mood"}),
    }
    layers = {name: table.assign(id=row) for name, table in layers.items()}
    sheet = survey[["group"]].assign(id=row)
    return {
        "permutation": lambda: run(survey, measures=["strength", "closeness", "density"]),
        "three": lambda: run(items.assign(group=row % 3)),
        "waves": lambda: ew.bootstrap_test(trial, "group", stability=True, **waves, **few),
        "lrt": lambda: ew.likelihood_ratio_test(survey, "group"),
        "penalised": lambda: ew.bootstrap_test(survey, "group", estimator="glasso", **few),
        "stability": lambda: ew.stability(items, **few),
        "layers": lambda: ew.debiased_test(
            ew.Layers(layers, samples=sheet), "group", edges="cross_layer", classic=True
        ),
        "bayes": lambda: ew.bayes_test(survey, "group", min_bayes_factor=3, check_scales=(), rng=1),
        "diary": lambda: ew.temporal_test(diary, "group", subject="subject", time="beep", **few),
        "eeg": lambda: recordings(outcome="score", group="arm"),
        "eeg alone": lambda: recordings(outcome="score"),
        "power": lambda: ew.power(made("permutation"), n=[100, 400], n_datasets=10, **few),
    }[name]()


def drawn_edges(axes):
    """The artists by their row in the table of edges."""
    marks = [artist for artist in axes.get_children() if str(artist.get_gid()).startswith("edge-")]
    return {int(mark.get_gid().split("-")[2]): mark for mark in marks}


def places(axes):
    return {text.get_text(): text.get_position() for text in axes.texts}


def caption(figure):
    return " ".join(" ".join(text.get_text() for text in figure.texts).split())


def tick_names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def by_edge(result):
    return result.edges.set_index(result.edges["node_a"] + " — " + result.edges["node_b"])


def saved(figure, format):
    figures.save(figure, file := io.BytesIO(), format)
    return file.getvalue()


def assert_legible(figure, monkeypatch):
    """No drawn text is tiny, leaves the figure, or lies on another."""
    boxes, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            boxes[text] = text.get_window_extent(renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        FigureCanvasAgg(figure).draw()
    page = figure.bbox.padded(1)
    assert min(text.get_fontsize() for text in boxes) >= 5
    assert [
        t for t, box in boxes.items() if not page.contains(*box.min) * page.contains(*box.max)
    ] == []
    tight = [(text, box.padded(-1.5)) for text, box in boxes.items()]
    assert [(s, t) for (s, a), (t, b) in itertools.combinations(tight, 2) if a.overlaps(b)] == []


@pytest.mark.parametrize(
    ("name", "kinds"),
    {
        "permutation": "networks differences weights nodes null matrix",
        "three": "networks differences weights null matrix",
        "waves": "networks differences weights nodes matrix stability",
        "penalised": "networks differences weights null matrix",
        "stability": "networks weights nodes matrix stability",
        "layers": "networks differences weights matrix",
        "bayes": "evidence networks differences bayes_factors weights matrix traces",
        "diary": "networks differences weights matrix",
        "eeg": "errors networks differences weights matrix series",
        "eeg alone": "errors networks matrix series",
        "power": "power networks matrix",
    }.items(),
)
def test_the_figures_of_every_method_are_legible(name, kinds, monkeypatch):
    assert figures.kinds(made(name)) == kinds.split()
    shared = [] if name in ("permutation", "diary") else ["differences", "weights", "matrix"]
    for kind in [kind for kind in kinds.split() if kind not in shared]:
        assert_legible(made(name).plot(kind), monkeypatch)


def test_networks_share_a_layout_and_a_scale():
    result = made("lrt")
    panels, scales = result.plot().axes, []
    for axes, column in zip(
        panels, ["weight_controls", "weight_patients", "difference"], strict=True
    ):
        marks, at = drawn_edges(axes), places(axes)
        assert sorted(marks) == list(range(28))
        for row, edge in result.edges.iterrows():
            ends = [at[edge["node_a"]], at[edge["node_b"]]]
            assert np.allclose(marks[row].get_xydata(), ends)
            assert ends[0] == places(panels[0])[edge["node_a"]]
            if abs(edge[column]) > 0.06:
                scales.append(marks[row].get_linewidth() / abs(edge[column]))
            red, green, blue = marks[row].get_color()
            assert (blue > (green if column == "difference" else red)) == (edge[column] > 0)
    assert np.ptp(scales) < 1e-9
    full = [row for row, mark in marks.items() if min(mark.get_color()) < 0.5]
    assert full == list(np.flatnonzero(result.edges["pvalue_adjusted"] <= 0.05)) != []


def test_an_edge_of_weight_zero_is_not_drawn():
    result = made("permutation")
    present = np.flatnonzero(result.edges["weight_patients"])
    assert sorted(drawn_edges(result.plot().axes[1])) == list(present)
    assert len(present) < 28


def test_arrows_run_from_cause_to_effect():
    result = made("diary")
    (axes, *_), edges = result.plot(network="temporal").axes, result.edges
    at, marks = places(axes), drawn_edges(axes)
    assert sorted(marks) == list(np.flatnonzero(edges["network"] == "temporal"))
    for row, mark in marks.items():
        ends = mark._path_original.vertices[[0, -1]]
        nearest = [min(at, key=lambda name: np.hypot(*(end - at[name]))) for end in ends]
        assert nearest == list(edges.loc[row, ["node_a", "node_b"]])


def test_layers_are_coloured_and_untested_edges_have_no_row():
    result = made("layers")
    figure = result.plot()
    assert {"rna", "protein"} <= {t.get_text() for own in figure.legends for t in own.get_texts()}
    nodes = [line for line in figure.axes[0].lines if line.get_gid() is None]
    assert [len(line.get_xdata()) for line in nodes] == [4, 4]
    assert nodes[0].get_markerfacecolor() != nodes[1].get_markerfacecolor()
    assert len(drawn_edges(figure.axes[0])) == len(result.edges) == 16
    assert "rna/mood — protein/mood" in tick_names(result.plot("weights").axes[0])
    cells = result.plot("matrix").axes[2].images[0].get_array()
    assert cells.mask.sum() == 2 * 12


@pytest.mark.parametrize(("name", "ends"), [("lrt", ""), ("bayes", ""), ("penalised", "draws_")])
def test_differences_and_their_intervals(name, ends):
    figure = made(name).plot("differences", top=10)
    (axes,) = figure.axes
    table = by_edge(made(name)).loc[tick_names(axes)]
    dots = sorted((y, x) for line in axes.lines[:2] for x, y in line.get_xydata())
    bars = sorted((a[1], a[0], b[0]) for own in axes.collections for a, b in own.get_segments())
    assert np.allclose(np.array(dots)[:, 1], table["difference"])
    assert np.allclose(np.array(bars)[:, 1:], table[[f"{ends}low", f"{ends}high"]])
    assert [table.index[int(y)] for y in axes.lines[0].get_ydata()] == ["sleep — worry"]
    assert "10 of 28 edges" in caption(figure)
    assert ("not confidence intervals" in caption(figure)) == bool(ends)


def test_weights_and_node_measures():
    result, groups = made("permutation"), ["controls", "patients"]
    (axes,) = result.plot("weights").axes
    table = by_edge(result).loc[tick_names(axes)]
    for line, group in zip(axes.lines, groups, strict=False):
        assert np.allclose(line.get_xdata(), table[f"weight_{group}"])
    panels = result.plot("nodes").axes
    names = np.array(tick_names(panels[0]))
    for axes, measure in zip(panels, ["strength", "closeness"], strict=True):
        table = result.nodes[result.nodes["measure"] == measure].set_index("node")
        for line, group in zip(axes.lines, groups, strict=False):
            rows = names[np.round(line.get_ydata()).astype(int)]
            assert np.allclose(line.get_xdata(), table.loc[rows, f"value_{group}"])
        starred = {names[round(star.get_position()[1])] for star in axes.texts}
        assert starred == set(table.index[table["pvalue_adjusted"] <= 0.05])


def test_the_observed_value_cuts_off_the_pvalue():
    result = made("three")
    for axes, name in zip(result.plot("null").axes, ["overall", "structure"], strict=False):
        observed, draws = axes.lines[0].get_xdata()[0], result.null_distribution[name]
        beyond = (1 + (draws >= observed - 1e-9).sum()) / 200
        assert beyond == pytest.approx(result.tests["pvalue"][name])
        heights, bins, _ = axes.patches[0].get_data()
        assert heights.sum() == pytest.approx(1)
        assert [bins[0], bins[-1]] == pytest.approx([draws.min(), draws.max()])
    result = made("permutation")
    first, second = (network.global_strength for network in result.networks.values())
    assert result.plot("null").axes[2].lines[0].get_xdata()[0] == pytest.approx(second - first)


def test_the_matrix_is_ordered_by_community():
    result = made("lrt")
    communities = {name: len(name) % 2 for name in result.settings["variables"]}
    first, second, differences = result.plot("matrix", communities=communities).axes[:3]
    names = tick_names(first)
    assert names == sorted(communities, key=communities.get)
    a, b = (network.weights.loc[names, names] for network in result.networks.values())
    for axes, expected in [(first, a), (second, b), (differences, b - a)]:
        assert np.allclose(axes.images[0].get_array(), expected)
    assert {names[x] for x in differences.lines[0].get_xdata()} == {"sleep", "worry"}


def test_evidence_and_traces():
    result = made("bayes")
    edges, verdicts = result.edges, ["different", "undecided", "same"]
    scatter = result.plot("bayes_factors").axes[0].lines
    for axes, line, verdict in zip(result.plot().axes, scatter, verdicts, strict=False):
        own = edges[edges["verdict"] == verdict]
        assert sorted(drawn_edges(axes)) == list(own.index) != []
        assert np.allclose(line.get_ydata(), own["bayes_factor"].clip(upper=1e4))
    axes, row = result.plot("traces").axes[0], edges["rhat"].idxmax()
    group = list(result.networks).index(axes.get_ylabel().split()[-1])
    assert axes.get_title().startswith(by_edge(result).index[row])
    assert np.allclose(
        [c.get_ydata() for c in axes.lines], result.draws["weight"][:, :, row, group]
    )


def test_bayes_without_selection_has_no_evidence():
    result = ew.bayes_test(chains(list("abc")), select_differences=False, check_scales=(), rng=1)
    assert figures.kinds(result) == ["networks", "differences", "weights", "matrix", "traces"]
    assert result.plot().axes[2].get_title() == "Differences"


def test_errors_and_series_of_recordings():
    result = made("eeg")
    cells = [text.get_text().split("\n")[0] for text in result.plot().axes[0].texts]
    numbers = [float(cell.replace(",", "").replace("\N{EN DASH}", "nan")) for cell in cells]
    assert numbers == pytest.approx(list(result.predictions["mse"]), rel=0.005, nan_ok=True)
    line = result.plot("series").axes[4].lines[1]
    own = result.series.query("group == 1 and band == 'beta' and measure == 'density'")
    assert np.allclose(line.get_xydata(), own[["time", "mean"]])


def test_the_series_average_people_and_give_away_nobody():
    def person(level, seconds):
        times = pd.Index(np.arange(0, seconds, 0.5), name="time")
        return SimpleNamespace(series={"alpha": pd.DataFrame({"density": level + times}, times)})

    people = [person(level, 60) for level in (0, 1, 2, 9)] + [person(50, 500)]
    table = series_table(people, None, 0.5)
    assert list(table["time"]) == list(np.arange(60) + 0.5)
    assert np.allclose(table[["mean", "low", "high"]], np.arange(60)[:, None] + [12.65, 1.25, 9.25])
    assert series_table(people[:3], None, 0.5).empty


def test_power_and_stability_curves():
    table = made("power").power.query("test == 'overall'")
    (axes,) = made("power").plot().axes
    assert np.allclose(axes.lines[0].get_xydata(), table[["n", "power"]])
    band = set(axes.collections[0].get_paths()[0].vertices[:, 1])
    assert band == {*table["low"], *table["high"]}
    table = made("waves").case_dropping.query("group == '1 at 0' and measure == 'edges'")
    line = made("waves").plot("stability").axes[2].lines[0]
    assert len(table) == 15
    assert np.allclose(line.get_xydata(), table[["dropped", "correlation"]])


@pytest.mark.parametrize(
    ("nodes", "name", "width"),
    [
        (2, "q{}", 180),
        (5, "Müdigkeit am Tag {}", 85),
        (25, "I often feel tense when I am with other people ({})", 180),
        (200, "GENE{}", 180),
    ],
)
def test_labels_are_legible_at_every_size(nodes, name, width, monkeypatch):
    names = [name.format(k) for k in range(nodes)]
    groups = ("Controls from the community sample", "Patients with a first episode")
    result = ew.likelihood_ratio_test(chains(names, groups, 200 + 3 * nodes))
    for kind in ["matrix", "differences", "networks"]:
        assert_legible(figure := result.plot(kind, width=width), monkeypatch)
        assert figure.get_figwidth() * 25.4 == pytest.approx(width)
    words = " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text)) + " "
    assert all(f"{name} " in words for name in (names if nodes < 200 else names[::199]))


@pytest.mark.parametrize("layout", ["spring", "circle"])
def test_no_node_lies_on_another(layout):
    network = ew.estimate(chains([f"q{k}" for k in range(45)])["a"], "partial_correlation")
    nodes = network.plot(layout=layout, width=100, max_edges=90).axes[0].lines[-1]
    assert len(nodes.get_xydata()) == 45
    assert pdist(nodes.get_xydata()).min() > nodes.get_markersize()


def test_names_that_are_cut_stay_distinct():
    names = [f"{'a long start ' * 6}{k}{' and a long end' * 6}" for k in range(4)]
    assert (
        len(set(tick_names(ew.likelihood_ratio_test(chains(names)).plot("weights").axes[0]))) == 6
    )


@pytest.mark.parametrize(
    "frame",
    [
        "Over the last two weeks, how often have you felt {} for most of the day, on most days?",
        "baseline_questionnaire_second_edition_part_{}_score_reversed_and_standardised_again",
        "baselineQuestionnaireSecondEditionPart{}ScoreReversedAndStandardisedOnceMore",
    ],
)
def test_names_that_are_cut_keep_what_tells_them_apart(frame):
    own = ["Tired", "Sad", "Tense", "Guilty"]
    names = [frame.format(word) for word in [*own, "Sad at night"]]
    assert "Sad at night" in lettering.shortened(names[-1], 90, among=lettering.word_counts(names))
    result = ew.likelihood_ratio_test(chains([frame.format(word) for word in own]))
    shown = tick_names(result.plot("matrix").axes[0])
    assert [[word for word in own if word in name] for name in shown] == [[word] for word in own]
    for name in tick_names(result.plot("weights").axes[0]):
        assert sum(word in name for word in own) == 2


def test_dot_plots_of_penalised_networks_show_the_largest_differences():
    result = made("permutation")
    tiny = result.edges["difference"].abs().idxmin()
    edges = result.edges.assign(pvalue=result.edges["pvalue"].mask(lambda p: p.index == tiny, 1e-3))
    shown = tick_names(replace(result, edges=edges).plot("differences", top=5).axes[0])
    assert set(shown) == set(by_edge(result)["difference"].abs().nlargest(5).index)


def test_electrodes_lie_where_they_do_on_the_head():
    mne = pytest.importorskip("mne")
    cap = mne.channels.make_standard_montage("biosemi64").get_positions()["ch_pos"]
    names, (x, y, z) = list(cap), np.array([*cap.values()]).T
    from_top = np.arctan2(np.hypot(x, y), z) / np.radians(92)
    expected = np.column_stack([x, y]) * (from_top / np.hypot(x, y).clip(1e-9))[:, None]
    assert np.abs(np.array([*scalp.places(names).values()]) - expected).max() < 0.12
    assert scalp.places(["Cz", "T3", "T7"]) is scalp.places(["Cz", "Pz", "E12"]) is None

    result, names = made("eeg alone"), ["FP1", "T3", "Cz", "T4", "Oz"]
    networks = {
        band: replace(network, weights=pd.DataFrame(network.weights.to_numpy(), names, names))
        for band, network in result.networks.items()
    }
    at = places(replace(result, networks=networks).plot("networks").axes[0])
    assert at["T3"][0] < at["FP1"][0] < at["Cz"][0] < at["T4"][0]
    assert at["Oz"][1] < at["Cz"][1] < at["FP1"][1]


def test_names_stay_plain_text():
    tables = chains([*AWKWARD, "bell\x07"], ("$a$", "_b"))
    result = run(
        tables, None, measures=["strength"], communities=dict.fromkeys(tables["_b"], "_$c$")
    )
    for kind in ["networks", "nodes", "weights", "matrix"]:
        root = ElementTree.fromstring(saved(result.plot(kind), "svg"))
        words = " ".join(text.text for text in root.iterfind(".//{*}text"))
        assert [name for name in [*AWKWARD, "$a$", "_b"] if name not in words] == []


@pytest.mark.filterwarnings("error")
def test_other_scripts_use_an_installed_font():
    if not any(name.startswith("Noto Sans CJK") for name in get_font_names()):
        pytest.skip("needs the font Noto Sans CJK")
    figure = ew.likelihood_ratio_test(chains(["睡眠", "우울", "Тревога"])).plot()
    assert b"CJK" not in saved(figure, "pdf")  # outlines, as that font is not TrueType
    assert ">睡眠</text>" in saved(figure, "svg").decode()


def test_100_000_edges_are_drawn_quickly_as_a_stated_subset():
    result = ew.likelihood_ratio_test(chains([f"g{k}" for k in range(450)], rows=900), classic=True)
    start = time.process_time()
    drawn = {kind: result.plot(kind) for kind in ["networks", "matrix"]}
    assert max(len(saved(figure, "svg")) for figure in drawn.values()) < 3_000_000
    assert time.process_time() - start < 15
    first, second, third = map(drawn_edges, drawn["networks"].axes)
    assert first.keys() == second.keys()
    assert len(third) == 300
    assert result.edges["pvalue"].idxmin() in third
    assert "200 of 450 nodes" in caption(drawn["networks"])
    assert "at most 300 edges" in caption(drawn["networks"])


def test_files(tmp_path):
    for name in ["a.pdf", "a.svg", "a.PNG"]:
        made("lrt").plot(path=tmp_path / name, width=101.6)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert 'id="edge-2-5"' in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert int.from_bytes((tmp_path / "a.PNG").read_bytes()[16:20]) == 4 * 600
    figure = made("lrt").plot()
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    assert figure.canvas.manager is None  # pyplot does not hold on to it


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_a_file_depends_on_neither_threads_nor_the_users_settings(format):
    result = made("permutation")
    expected = saved(result.plot(), format)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(lambda _: saved(result.plot(), format), range(2))) == {expected}
        assert (matplotlib.rcParams["font.size"], matplotlib.rcParams["pdf.fonttype"]) == (30, 3)


@pytest.mark.parametrize(
    "seen_as",
    [  # Machado, Oliveira and Fernandes (2009), in linear RGB: protanopia and deuteranopia
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ],
)
def test_signs_stay_apart_with_red_green_blindness(seen_as):
    def distance(*pair):
        first, second = ((seen_as @ np.power(to_rgb(c), 2.2)).clip(0) ** (1 / 2.2) for c in pair)
        return np.linalg.norm(first - second)

    assert min(distance(POSITIVE, NEGATIVE), distance(HIGHER, LOWER)) > 0.4
    assert distance("tab:red", "tab:green") < 0.4


def test_one_network_with_its_own_labels_and_layout():
    network = ew.estimate(chains(list("abc"))["a"], measures=["strength"])
    layout = {"a": (0, 0), "b": (10, 0), "c": (20, 5)}
    at = places(network.plot(layout=layout, labels={"a": "A"}).axes[0])
    assert np.allclose(np.subtract(at["c"], at["A"]) / (at["b"][0] - at["A"][0]), [2, 0.5])
    values = network.plot(kind="nodes").axes[0].lines[0].get_xdata()
    assert np.allclose(values, network.nodes["strength"])


def test_networks_without_edges(monkeypatch):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 8))).assign(group=[0, 1] * 30)
    result = run(noise, measures=["strength"])
    assert not result.edges["difference"].any()
    for kind in ["networks", "nodes", "null"]:
        assert_legible(result.plot(kind), monkeypatch)


def test_a_figure_carries_the_caution_of_its_result():
    result = replace(made("bayes"), settings=made("bayes").settings | {"converged": False})
    assert "not converged" in caption(result.plot())
    assert caption(result.plot(caption=False)) == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "null"}, "It has 'networks', 'differences', 'weights' and 'matrix'"),
        ({"kind": "figure.pdf"}, "path="),
        ({"lables": {}}, "Did you mean 'labels'"),
        ({"top": 3}, "no option `top=`"),
        ({"labels": {"slep": "x"}}, "Did you mean 'sleep'"),
        ({"labels": ["x"]}, "maps names"),
        ({"width": 7}, "millimetres"),
        ({"layout": "grid"}, "'spring', 'circle'"),
        ({"layout": {"sleep": (0, 0)}}, "no place for 'fatigue'"),
        ({"network": "temporal"}, "diary"),
        ({"kind": "weights", "top": 0}, "`top=`"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ew.InputError, match=message):
        made("lrt").plot(**options)


def test_the_image_of_the_readme_keeps_its_edges_clear_of_the_nodes():
    page = (ROOT / "docs/figures.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)result\.plot", page, re.DOTALL)[1], names := {})
    axes = names["result"].plot().axes[1]
    radius = axes.lines[-1].get_markersize() / 2
    centres = np.array([text.get_position() for text in axes.texts[1:]])
    for mark in drawn_edges(axes).values():  # no visible edge passes under a third node
        gaps = cdist(np.linspace(*mark.get_xydata(), 200), centres).min(axis=0)
        assert (gaps < radius).sum() == 2 or mark.get_linewidth() < 1
    assert (ROOT / "docs/images/comparison.png").stat().st_size < 200_000
