"""Saved results, tables, workbooks and graphs."""

import json
import zipfile
from dataclasses import is_dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from archives.make import ODD_NAMES, STUDIES, digest, survey

import edgewise as ew
from edgewise.results import archive, workbook

ARCHIVES = Path(__file__).with_name("archives")
WRITERS = {
    "r.edgewise": ew.Result.save,
    "r.xlsx": ew.Result.to_excel,
    "r.graphml": ew.Result.to_graphml,
    "r.html": ew.Result.report,
    "r.pdf": lambda result, path: result.plot(path=path),
}


@cache
def study(name):
    return STUDIES[name]()


@pytest.fixture
def result():
    return study("permutation")


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, pd.DataFrame):
        strict = {"check_exact": True, "check_index_type": True, "check_column_type": True}
        pd.testing.assert_frame_equal(found, expected, **strict)
        for position in np.flatnonzero(expected.dtypes == "object"):
            assert_same(found.iloc[:, position].tolist(), expected.iloc[:, position].tolist())
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    elif is_dataclass(expected):
        assert_same(vars(found), vars(expected))
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert repr(found) == repr(expected)


def reopened(result, folder):
    result.save(folder / "saved")
    return ew.load(folder / "saved")


def rewritten(file, change):
    """The archive, with `change` made to its manifest."""
    with zipfile.ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(manifest := json.loads(members["edgewise.json"]))
    with zipfile.ZipFile(file, "w") as new:
        for name, content in (members | {"edgewise.json": json.dumps(manifest)}).items():
            new.writestr(name, content)
    return file


@pytest.mark.parametrize("name", STUDIES)
def test_every_methods_result_comes_back_whole(name, tmp_path):
    loaded = reopened(result := study(name), tmp_path)
    assert_same(loaded, result)
    assert str(loaded) == str(result)
    assert loaded.to_json() == result.to_json()
    assert loaded.methods_text() == result.methods_text()


@pytest.mark.parametrize("version", range(1, archive.FORMAT_VERSION + 1))
def test_the_stored_archives_of_every_format_still_open(version):
    folder = ARCHIVES / f"format-{version}"
    studies = json.loads((folder / "digests.json").read_text())
    assert {"permutation", "bayes", "recordings", "power"} < set(studies)
    for name, digests in studies.items():
        loaded = ew.load(folder / f"{name}.edgewise")
        assert {field: digest(getattr(loaded, field)) for field in digests} == digests
        assert loaded.summary[0].split()[:5] == str(loaded).split()[:5]
        assert "edgewise 0." in loaded.methods_text()


def test_a_loaded_result_gives_the_same_report(result, tmp_path):
    result.report(tmp_path / "before.html")
    reopened(result, tmp_path).report(tmp_path / "after.html")
    assert (tmp_path / "after.html").read_bytes() == (tmp_path / "before.html").read_bytes()


LABELS = [
    *[1, 1.0, True, "1", None, 2**70, np.nan, -np.inf, -0.0, ("a", (1, 2)), b"\xff", "\ud800\0"],
    *[np.int8(3), np.float32(0.1), np.True_, np.str_("x"), np.datetime64("2020-01"), pd.NA, pd.NaT],
    *[date(2020, 1, 2), datetime(2020, 1, 2, 3), time(3, 4), timedelta(1, 2, 3), Decimal("1.10")],
    *[datetime(2020, 1, 2, tzinfo=ZoneInfo("Europe/Oslo")), datetime(2020, 1, 2, tzinfo=UTC)],
    *[pd.Timestamp("2020-01-02 03:04:05.000000006"), pd.Timestamp("2020-06-01", tz="Asia/Tokyo")],
    *[pd.Timedelta(days=2), pd.Interval(0, 1.5), pd.Period("2020Q1"), frozenset([1]), range(3)],
]


def test_labels_and_columns_keep_their_types(result, tmp_path):
    days = pd.date_range("2020-01-01", periods=3)
    table = pd.DataFrame(
        {
            0: pd.array([1, None, 3], "Int8"),
            ("a", 1): pd.Categorical(["y", None, "x"], ["z", "y", "x"], ordered=True),
            "text": pd.array(["a", None, "c"], "string"),
            "plain": ["a", np.nan, "c"],
            "cut": pd.cut([1, 5, 9], 2),
            "day": days,
            "zoned": days.tz_localize("Europe/Oslo"),
            "month": days.to_period("M"),
            "single": np.float32([0.1, np.inf, np.nan]),
        }
    )
    odd = replace(
        result,
        settings=result.settings | {"groups": LABELS, "by_label": dict.fromkeys(LABELS, 1)},
        nodes=table.set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)])),
        thresholds=table.iloc[:0],
        features=pd.DataFrame({"label": pd.Series(LABELS, dtype=object)}),
    )
    assert_same(reopened(odd, tmp_path), odd)


@pytest.mark.parametrize(
    "labels", [(0.5, 1.5), (("a", 1), ("a", 2)), pd.to_datetime(["2020-01-01", "2021-01-01"])]
)
def test_groups_of_any_label_can_be_written(labels, tmp_path):
    parts = [part.drop(columns="group") for _, part in survey().groupby("group")]
    result = ew.likelihood_ratio_test(dict(zip(labels, parts, strict=True)))
    assert_same(reopened(result, tmp_path), result)
    result.to_csv(tmp_path)
    result.to_excel(tmp_path / "r.xlsx")
    for table in (
        pd.read_csv(tmp_path / "networks.csv"),
        pd.read_excel(tmp_path / "r.xlsx", "networks"),
    ):
        assert [str(a) in str(b) for a, b in zip(table["group"], labels, strict=True)] == [True] * 2


def test_a_field_that_an_archive_lacks_takes_its_default(result, tmp_path):
    result.save(file := tmp_path / "old")
    loaded = ew.load(rewritten(file, lambda manifest: manifest["result"]["Result"].pop("nodes")))
    assert_same(loaded, replace(result, nodes=pd.DataFrame()))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(format_version=archive.FORMAT_VERSION + 1),
        lambda manifest: manifest.update(edgewise_version="99.0.0"),
        lambda manifest: manifest["result"]["Result"].update(invented=1),
        lambda manifest: manifest["result"]["Result"].update(notes={"invented": []}),
    ],
)
def test_an_archive_from_a_newer_release_is_refused(result, tmp_path, change):
    result.save(file := tmp_path / "new")
    with pytest.raises(ew.InputError, match=r"newer release.*--upgrade"):
        ew.load(rewritten(file, change))


def test_damage_is_refused_or_harmless(tmp_path):
    (result := study("lrt")).save(file := tmp_path / "saved")
    whole, refusals = file.read_bytes(), []
    for at in range(1, len(whole), len(whole) // 60):
        file.write_bytes(whole[:at])
        with pytest.raises(ew.InputError, match="damaged"):
            ew.load(file)
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 0x14]) + whole[at + 1 :])
        try:
            assert_same(ew.load(file), result)  # zip does not use every byte
        except ew.InputError as error:
            refusals.append(str(error))
    assert len(refusals) > 30
    assert all("damaged" in message for message in refusals)


def test_other_files_are_not_taken_for_archives(result, tmp_path):
    result.to_excel(tmp_path / "book.xlsx")
    (tmp_path / "empty").touch()
    for name in ("book.xlsx", "empty"):
        with pytest.raises(ew.InputError, match="not a saved result"):
            ew.load(tmp_path / name)
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(ew.InputError, match="Cannot read"):
            ew.load(path)


def test_an_array_of_pickled_objects_is_not_opened(result, tmp_path):
    result.save(file := tmp_path / "saved")
    with zipfile.ZipFile(file, "a") as opened, opened.open("objects.npy", "w") as member:
        np.save(member, np.array(["note"], object))
    rewritten(file, lambda m: m["result"]["Result"].update(notes={"array": "objects.npy"}))
    with pytest.raises(ew.InputError, match="damaged"):
        ew.load(file)


@pytest.mark.parametrize("name", STUDIES)
def test_every_table_reaches_the_csv_files_and_the_workbook(name, tmp_path):
    (result := study(name)).to_csv(folder := tmp_path / "new/tables")
    result.to_excel(tmp_path / "r.xlsx")
    sheets = pd.read_excel(tmp_path / "r.xlsx", None, engine="calamine")
    tables = {"tests": result.tests.reset_index(), **result.tables()}
    for title, table in ((title, table) for title, table in tables.items() if len(table)):
        numbers = table.select_dtypes(["number", "bool"]).astype(float)
        for found in (pd.read_csv(folder / f"{title}.csv"), sheets[title]):
            assert list(found) == list(table)
            np.testing.assert_allclose(found[list(numbers)].astype(float), numbers, rtol=1e-7)
    (plain := study("lrt")).to_csv(folder)  # and each is known again as an earlier table
    assert {file.stem for file in folder.iterdir()} - {"features"} == set(plain.written_tables())


def test_a_workbook_holds_text_as_text(result, tmp_path):
    names = [*ODD_NAMES.values(), "{=1+1}", "<r>a&b</r>", "mailto:x", "007", "-1"]
    values = [np.inf, -np.inf, np.nan, 2**60, 0.25, True, None, pd.NaT, (1, 2)]
    odd = replace(result, nodes=pd.DataFrame({"=name": names, "value": values}), notes=("=1+1",))
    odd.to_excel(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert list(zip(*book["nodes"].values, strict=True)) == [
        ("=name", *names),
        ("value", "inf", "-inf", None, str(2**60), 0.25, True, None, None, "(1, 2)"),
    ]
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    assert list(book["notes"].values) == [("=1+1",)]
    assert [row[0] for row in book["summary"].values] == list(result.summary)
    assert {("seed", 1), ("variables", "=1+1"), ("estimator: gamma", 0.5)} < {
        *book["settings"].values
    }


def test_a_long_table_continues_on_further_sheets(result, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 5)
    result.to_excel(tmp_path / "r.xlsx")
    first, second = pd.read_excel(tmp_path / "r.xlsx", ["edges", "edges 2"]).values()
    assert (len(first), len(second)) == (4, 2)
    assert [*first["node_b"], *second["node_b"]] == result.edges["node_b"].tolist()


@pytest.mark.parametrize("name", STUDIES)
def test_graphml_holds_the_graph(name, tmp_path):
    (result := study(name)).to_graphml(tmp_path / "r.graphml")
    graph, found = result.to_networkx(), nx.read_graphml(tmp_path / "r.graphml")
    assert (type(found), len(found)) == (type(graph), len(graph))
    assert [data for *_, data in found.edges(data=True)] == [
        data for *_, data in graph.edges(data=True)
    ]
    assert found.edges


def test_a_results_graph_has_each_edges_weights_and_tests(result, tmp_path):
    result.to_graphml(tmp_path / "r.graphml")
    graph = nx.read_graphml(tmp_path / "r.graphml")
    assert list(graph) == list(ODD_NAMES.values())
    assert "absent in both" in set(result.edges["presence"])
    for row in result.edges.to_dict("records"):
        found = graph.get_edge_data(row.pop("node_a"), row.pop("node_b"))
        assert found == (None if row["presence"] == "absent in both" else row)
    assert graph.nodes["=1+1"]["strength_pvalue"] == result.nodes["pvalue"][0]


def test_directed_and_layered_graphs(tmp_path):
    diary = study("temporal")
    network = diary.networks[1, "temporal"]
    network.to_graphml(tmp_path / "one.graphml")
    diary.to_graphml(tmp_path / "both.graphml", "temporal")
    for file, weight in [("one", "weight"), ("both", "weight_1")]:
        found = nx.to_numpy_array(nx.read_graphml(tmp_path / f"{file}.graphml"), weight=weight)
        np.testing.assert_array_equal(found, network.weights)
    assert type(diary.to_networkx("between")) is nx.Graph
    assert len(diary.to_networkx().edges) == 9 + 3 + 3
    with pytest.raises(ew.InputError, match="'contemporaneous'"):
        diary.to_networkx("lagged")

    layered = study("lrt").networks[0.5]
    pair = ("mrna", "TP53"), ("protein", "TP53")
    assert layered.to_networkx().edges[pair]["weight"] == layered.weights.loc[pair]
    layered.to_graphml(tmp_path / "layers.graphml")
    found = nx.read_graphml(tmp_path / "layers.graphml")
    assert found.nodes["protein/TP53"] == {"label": "TP53", "layer": "protein"}


def test_graphml_keeps_apart_names_that_read_alike(tmp_path):
    names = [1, "1", "line\vbreak"]
    ew.Network(pd.DataFrame(1 - np.eye(3), names, names), 9, "").to_graphml(tmp_path / "g.xml")
    found = nx.read_graphml(tmp_path / "g.xml")
    assert [label for _, label in found.nodes("label")] == ["1", "1", "line\ufffdbreak"]
    assert len(found.edges) == 3


def test_graphml_keeps_names_that_are_markup(tmp_path):
    names = ['<a b="c">&amp;', "two\r\nlines", "two\tlines", "two lines", "]]>é睡"]
    ew.Network(pd.DataFrame(1 - np.eye(5), names, names), 9, "").to_graphml(tmp_path / "g.xml")
    assert list(nx.read_graphml(tmp_path / "g.xml").nodes("label")) == [(n, n) for n in names]


@pytest.mark.parametrize("name", [*WRITERS, "edges.csv"])
def test_a_full_disk_leaves_the_earlier_file_whole(result, tmp_path, name):
    resource = pytest.importorskip("resource")
    write = WRITERS.get(name, lambda result, path: result.to_csv(path.parent))
    write(study("lrt"), tmp_path / name)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = max(500, len(before[tmp_path / name]) // 4)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))  # the system fails the write
    try:
        with pytest.raises(ew.InputError, match=r"Cannot write.*too large"):
            write(result, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", WRITERS)
def test_no_output_overwrites_data_even_through_a_link(result, tmp_path, name):
    survey().head().to_excel(data := tmp_path / "survey.xlsx")
    before = data.read_bytes()
    (tmp_path / name).symlink_to(data)
    for path in (data, tmp_path / name):
        with pytest.raises(ew.InputError, match="never overwritten"):
            WRITERS[name](result, path)
    assert data.read_bytes() == before


def test_a_folders_name_may_start_with_a_tilde(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.to_csv("~draft tables")
    assert len(pd.read_csv(tmp_path / "~draft tables/edges.csv")) == len(result.edges)


def test_csv_files_never_overwrite_data(result, tmp_path):
    survey().to_csv(data := tmp_path / "nodes.csv")
    with pytest.raises(ew.InputError, match="never overwritten"):
        result.to_csv(tmp_path)
    assert list(tmp_path.iterdir()) == [data]
    study("predictions").to_csv(tmp_path)
    study("lrt").to_csv(tmp_path)
    assert (tmp_path / "features.csv").exists()
    assert len(pd.read_csv(data)) == 900


def test_an_earlier_output_is_replaced_unless_somebody_edited_it(result, tmp_path):
    study("lrt").to_excel(file := tmp_path / "r.xlsx")
    file.chmod(0o600)
    mode = file.stat().st_mode
    (link := tmp_path / "link.xlsx").symlink_to(file)
    result.to_excel(link)
    assert (link.is_symlink(), file.stat().st_mode) == (True, mode)
    book = openpyxl.load_workbook(file)
    assert "nodes" in book
    book.save(file)
    with pytest.raises(ew.InputError, match="never overwritten"):
        result.to_excel(file)
