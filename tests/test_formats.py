"""Workbooks and the files of other programs give the result of the plain table."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import xlsxwriter
import xlwt
from helpers import note, run
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app
from edgewise.data.files import source

FROM_R = Path(__file__).parent / "files"
WORDS = {1: "never", 2: "seldom", 3: "sometimes", 4: "often", 5: "always"}  # not alphabetical
ITEMS = [f"q{j}" for j in range(6)]
LABELS = dict.fromkeys(ITEMS, WORDS) | {"group": {1: "wait", 2: "care"}}


@pytest.fixture
def table(survey):
    table = survey.iloc[:150].copy()
    table[ITEMS] += 1 - table[ITEMS].min().min()
    table["q2"] = table["q2"].mask(table.index == 3)
    return table.assign(group=table["group"].map({"a": "wait", "b": "care"}))


@pytest.fixture
def coded(table):
    return table.assign(group=table["group"].map({"wait": 1, "care": 2}))


def quick(data, group="group", **options):
    return run(data, group, n_resamples=9, **options)


def same(result, table, **options):
    assert_frame_equal(result.edges, quick(table, groups=list(result.networks), **options).edges)


def rows_of(table):
    return [list(table), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]


def write_xlsx(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return path


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate(rows_of(table)):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(path)


def write_ods(table, path):
    def cell(value):
        if isinstance(value, str):
            inner = f' office:value-type="string"><text:p>{value}</text:p'
        else:
            inner = "" if value is None else f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell{inner}></table:table-cell>"

    rows = (f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows_of(table))
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr(
            "content.xml", f'<table:table table:name="data">{"".join(rows)}</table:table>'
        )


def write_sav(table, path, labels=LABELS, **options):
    pyreadstat.write_sav(table, path, variable_value_labels=labels, **options)
    return path


WRITERS = {
    "xlsx": lambda table, path: write_xlsx(path, data=rows_of(table)),
    "xls": write_xls,
    "ods": write_ods,
    "sav": pyreadstat.write_sav,
    "zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "dta": lambda table, path: table.to_stata(path, write_index=False),
    "xpt": pyreadstat.write_xport,
    "rds": lambda table, path: rdata.write_rds(path, table.astype({"group": "category"})),
    "rda": lambda table, path: rdata.write_rda(path, {"d": table.astype({"group": "category"})}),
    "parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_whole_and_damaged(tmp_path, table, suffix):
    path = tmp_path / f"Données.{suffix.upper()}"
    WRITERS[suffix](table, path)
    result = quick(path)
    same(result, table)
    assert result.notes == quick(table).notes

    content, text = path.read_bytes(), table.to_csv().encode()
    for damaged in (b"", content[:10], content[:301], content[: len(content) // 2 | 1], text):
        path.write_bytes(damaged)
        with pytest.raises(ew.InputError, match="Données"):
            ew.read(path)
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(ew.InputError, match=r"not what its name says|not text"):
        ew.read(tmp_path / "data.csv")


def test_files_that_r_wrote():
    plain = pd.read_csv(FROM_R / "survey.csv")
    same(quick(FROM_R / "survey.sas7bdat"), plain)
    result = quick(FROM_R / "survey.RData")
    same(result, plain)
    assert list(result.networks) == ["wait", "care"]
    assert "1 user-missing value" in note(result, "as gaps")
    assert "'seen' (a date)" in note(result, "a date")

    saved = {
        name: ew.Correlations(ew.read(FROM_R / "correlations.rds", sheet=name), n=19)
        for name in ("care", "wait")
    }
    expected = ew.likelihood_ratio_test(plain, "group", classic=True).edges["difference"]
    np.testing.assert_allclose(ew.likelihood_ratio_test(saved).edges["difference"], expected)
    with pytest.raises(ew.InputError, match=r"'care' and 'wait'.*sheet="):
        ew.read(FROM_R / "correlations.rds")


def test_parquet_keeps_ordered_categories_and_ids(tmp_path, table):
    words = table.assign(q0=pd.Categorical(table["q0"].map(WORDS), list(WORDS.values()), True))
    words.set_axis(pd.Index([f"P{k}" for k in table.index], name="id")).to_parquet(
        path := tmp_path / "data.parquet"
    )
    same(quick(path), table)
    assert ew.read(path).loc[1, "id"] == "P0"


@pytest.mark.parametrize("program", ["SPSS", "Stata"])
def test_value_labels(tmp_path, table, coded, program):
    if program == "SPSS":  # which marks items nominal of its own accord
        marks = dict.fromkeys(coded, "nominal")
        path = write_sav(coded, tmp_path / "data.sav", variable_measure=marks)
    else:
        path, whole = tmp_path / "data.dta", coded.astype("Int8")
        whole.to_stata(path, write_index=False, value_labels=LABELS)
    read = ew.read(path)
    assert list(read["q2"].cat.categories) == list(WORDS.values())
    assert read["q2"].cat.ordered
    for data in (path, pickle.loads(pickle.dumps(read[read["q0"].notna()]))):
        result = quick(data)
        assert [(type(name), name) for name in result.networks] == [(str, "wait"), (str, "care")]
        assert "'never' = 1 to 'always' = 5" in note(result, "labelled answers")
        same(result, table)
    assert set(result.description["type"]) == {"ordinal"}
    assert list(quick(path, groups=[2, "wait"]).networks) == ["care", "wait"]
    same(quick(path, cutoff=3), table, cutoff=3)


def test_labels_on_some_answers_only(tmp_path, table, coded):
    uneven = {"q0": lambda t: t["q0"].replace(5, 6), "age": np.arange(150) * 7 % 41 + 20.0}
    labels = {
        "q0": {1: "never", 6: "always"},
        "q1": {1: "no", 2: "-", 3: "-", 4: " ", 5: "yes"},
        "q3": {1: "5", 2: "N", 3: "don't know", 4: "null", 5: "1"},
        "age": {20: "20 or younger"},
    }
    path = write_sav(coded.assign(**uneven), tmp_path / "data.sav", LABELS | labels)
    same(quick(path), table.assign(**uneven))
    assert ew.read(path)["age"].dtype == float


def test_a_variable_that_was_marked_nominal(tmp_path, table, coded):
    sites = {1: "north", 2: "east", 3: "south"}
    site = np.random.default_rng(0).integers(1, 4, len(table))
    path = write_sav(
        coded.assign(site=site),
        tmp_path / "data.sav",
        LABELS | {"site": sites},
        variable_measure=dict.fromkeys(ITEMS, "ordinal") | {"site": "nominal"},
    )
    in_words = table.assign(site=pd.Series(site).map(sites))
    same(quick(path, covariates="site"), in_words, covariates="site")
    assert note(quick(path, estimator="glasso"), "'site' (text with 3 categories)")
    same(quick(path, types={"site": "ordinal"}), table.assign(site=site))


def test_codes_for_no_answer(tmp_path, table, coded, refused):
    coded.loc[[0, 5], "q0"], coded.loc[9, "q1"], coded.loc[12, "group"] = 99, -9, 9
    clean = table.drop(index=[0, 5, 9, 12])
    labels = LABELS | {"q0": WORDS | {99: "none given"}, "group": LABELS["group"] | {9: "other"}}
    ranges = {"q0": [99], "q1": [{"lo": -9, "hi": -1}], "group": [9]}
    path = write_sav(coded, tmp_path / "marked.sav", labels, missing_ranges=ranges)
    for data in (path, ew.read(path)):
        result = quick(data)
        same(result, clean)
        assert note(result, "user-missing") == (
            "In marked.sav, took 4 user-missing values as gaps, coded 99 in 'q0'; -9 in 'q1'; "
            "9 in 'group'."
        )
    path = write_sav(coded, tmp_path / "stray.sav", labels)
    refused(r"'q0'.*missing_codes=\[99\]", path, groups=[1, 2])
    refused(r"'q1'.*missing_codes=\[-9\]", path, missing_codes=[99, 9])
    same(quick(path, missing_codes=[99, -9, 9]), clean)


def test_a_label_that_says_no_answer(tmp_path, table, coded, refused):
    coded.loc[0, "q0"] = 6
    path = write_sav(coded, tmp_path / "data.sav", LABELS | {"q0": WORDS | {6: "Not applicable"}})
    refused(r"missing_codes=\['Not applicable'\]", path)
    same(quick(path, missing_codes=["Not applicable"]), table.drop(index=0))


def test_a_file_for_each_group(tmp_path, table, refused):
    wait, care = (table[table["group"] == name][ITEMS] for name in ("wait", "care"))
    labels = dict.fromkeys(ITEMS, WORDS)
    first = write_sav(wait, tmp_path / "wait.sav", labels)
    others = [
        write_xlsx(tmp_path / "care.xlsx", data=rows_of(care[ITEMS[::-1]])),
        write_sav(care, tmp_path / "care.sav", labels | {"q0": {1: "never", 5: "toujours"}}),
    ]
    expected = quick({"wait": wait, "care": care}, None).edges
    for other in others:
        assert_frame_equal(quick({"wait": first, "care": other}, None).edges, expected)
    turned = {"q1": {6 - code: word for code, word in WORDS.items()}}
    files = {"wait": first, "care": write_sav(care, tmp_path / "care.sav", labels | turned)}
    refused("'always' = 5 in 'wait', but 'always' = 1 in 'care'", files, None)


def test_a_stata_file_that_lost_its_labels(tmp_path, coded):
    pyreadstat.write_dta(coded, path := tmp_path / "data.dta", variable_value_labels=LABELS)
    content = path.read_bytes()
    path.write_bytes(content[: content.index(b"<value_labels>") + 14])
    with pytest.raises(ew.InputError, match="cut off"):
        ew.read(path)


def test_dates_far_in_the_past(tmp_path, coded):
    dates = [pd.Timestamp("2024-03-01").date().replace(year=1583 + k) for k in range(len(coded))]
    path = write_sav(coded.assign(born=dates), tmp_path / "data.sav")
    assert ew.read(path)["born"].dt.year.iloc[0] == 1583


def test_the_choice_of_sheet(tmp_path, table, refused):
    about, rows = [["Item", "Question"], ["q0", "How often?"]], rows_of(table)
    path = write_xlsx(tmp_path / "one.xlsx", About=about, Data=rows, Empty=[])
    assert note(quick(path), "sheet") == "In one.xlsx, read sheet 'Data', not 'About' and 'Empty'."

    path = write_xlsx(tmp_path / "two.xlsx", Raw=rows, Cleaned=rows[:101])
    refused(r"more than one sheet \('Raw' and 'Cleaned'\).*sheet=", path)
    refused("no sheet 'Claened'. Did you mean 'Cleaned'", path, sheet="Claened")
    refused("from 1 to 2", path, sheet=0)
    refused("Did you mean 'group'", path, "gruop", sheet=1)
    for sheet in ("cleaned", 2, "2"):
        same(quick(path, sheet=sheet), table[:100])
    flags = ["--group", "group", "--sheet", "2", "--resamples", "9", "--json"]
    printed = json.loads(CliRunner().invoke(app, ["compare", str(path), *flags]).stdout)
    assert "In two.xlsx, read sheet 'Cleaned', not 'Raw'." in printed["notes"]


def test_errors_in_cells(tmp_path, table, refused):
    with xlsxwriter.Workbook(path := tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows_of(table)):
            sheet.write_row(i, 0, row)
        sheet.write_formula("A2", "=NA()", None, "#N/A")
        sheet.write_formula("B3", "=1/0", None, "#DIV/0!")
    refused("'#DIV/0!' .first in row 3", path)
    same(quick(path, missing_codes="#DIV/0!"), table[2:])


def test_a_sheet_as_people_lay_it_out(tmp_path, table):
    table = table.sort_values("group", kind="stable")
    header, *rows = rows_of(table)
    with xlsxwriter.Workbook(path := tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 1, 0, 7, "Study 2")
        sheet.write_row(2, 1, header)
        for i, row in enumerate(rows):
            sheet.write_row(3 + i, 1, [str(row[0]), *row[1:-1]])  # numbers stored as text
        sheet.merge_range(3, 7, 92, 7, "care")
        sheet.merge_range(93, 7, 152, 7, "wait")
        sheet.write_row(154, 0, ["Mean", *table[ITEMS].mean()])
    result = quick(path)
    same(result, table)
    assert note(result, "1 row (no. 155) of totals")
    assert note(result, "merged cells")
    assert ew.read(path).index[0] == 4


@pytest.mark.parametrize("form", ["csv", "tsv", "xlsx", "sav"])
def test_qualtrics_exports(tmp_path, table, form):
    rng, n = np.random.default_rng(0), len(table)
    records = {
        "StartDate": ("Start Date", "2024-03-01 10:00:00"),
        "Status": ("Response Type", (np.arange(n) < 2).astype(int)),
        "Progress": ("Progress", rng.choice([100, 80, 95], n)),
        "Duration__in_seconds_": ("Duration (in seconds)", rng.integers(100, 200, n)),
        "Finished": ("Finished", rng.integers(0, 2, n)),
        "ResponseId": ("Response ID", [f"R_{k}x" for k in range(n)]),
        "LocationLatitude": ("Location Latitude", rng.normal(50, 1, n)),
        "Q9_Page_Submit": ("Timing - Page Submit", rng.gamma(3, size=n)),
    }
    export = table.assign(**{name: cells for name, (_, cells) in records.items()})
    header, *rows = rows_of(export[[*records, *table]])
    texts = [text for text, _ in records.values()] + ["How often,\nin a week?"] * 6 + ["Arm"]
    path = tmp_path / f"export.{form}"
    if form == "xlsx":
        write_xlsx(path, Sheet0=[header, texts, *rows])
    elif form == "sav":
        write_sav(export, path, {"Status": {0: "IP Address", 1: "Survey Preview"}})
    else:
        ids = [json.dumps({"ImportId": name}) for name in header]
        how = {"sep": "\t", "encoding": "utf-16"} if form == "tsv" else {}
        pd.DataFrame([texts, ids, *rows], columns=header).to_csv(path, index=False, **how)
    result = quick(path)
    same(result, table[2:])
    assert "2 rows" in note(result, "preview")
    assert "'Progress'" in note(result, "Qualtrics' own")


def test_spss_filter_is_no_node(tmp_path, table, coded):
    filtered = coded.assign(**{"filter_$": np.arange(150) % 2})
    same(quick(write_sav(filtered, tmp_path / "data.sav")), table)


def test_limits(tmp_path, table, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(source.MOST_BYTES + 1)
    with pytest.raises(ew.InputError, match="limit of 2 GB"):
        ew.read(tmp_path / "huge.csv")
    (tmp_path / "huge.csv").unlink()
    for suffix in ("xlsx", "zsav", "parquet"):
        WRITERS[suffix](table, path := tmp_path / f"data.{suffix}")
        monkeypatch.setattr(source, "MOST_BYTES", path.stat().st_size)
        monkeypatch.setattr(source, "MOST_CELLS", table.size - 1)
        with pytest.raises(ew.InputError, match=r"when unpacked|150 rows and 7 columns"):
            ew.read(path)


def test_layers_and_their_sheet(tmp_path, continuous):
    ids = pd.Index(range(101, 501), name="sample")
    genes = continuous.drop(columns="group").round(3).set_axis(ids)
    samples = continuous[["group"]].set_axis(ids)
    turned = genes.T.rename_axis("gene").reset_index()
    files = ew.Layers(
        {"mrna": write_xlsx(tmp_path / "mrna.xlsx", data=[["Run 4"], *rows_of(turned)])},
        write_sav(
            samples["group"].map({"a": 1, "b": 2}).reset_index(),
            tmp_path / "samples.sav",
            {"group": {1: "a", 2: "b"}},
        ),
    )
    result = quick(files)
    assert_frame_equal(result.edges, quick(ew.Layers({"mrna": genes}, samples)).edges)
    assert note(result, "In mrna.xlsx, skipped 1 row")


def test_a_diary_with_labelled_beeps(tmp_path):
    rng = np.random.default_rng(0)
    person, day, beep = np.indices((8, 6, 3)).reshape(3, -1)
    diary = pd.DataFrame(rng.normal(size=(144, 3)), columns=[*"abc"])
    diary = diary.assign(id=person, day=day, beep=beep, group=person % 2)
    labels = {"beep": {0: "morning", 1: "noon", 2: "evening"}}
    path = write_sav(diary, tmp_path / "diary.sav", labels)
    options = {"subject": "id", "time": "beep", "day": "day", "n_resamples": 9, "rng": 1}
    assert_frame_equal(*(ew.temporal_test(d, "group", **options).edges for d in (path, diary)))


def test_missing_codes_among_the_participants_of_recordings(tmp_path):
    rng = np.random.default_rng(0)
    recordings = {f"s{k}": rng.normal(size=(4, 2500)) for k in range(9)}
    people = pd.DataFrame({"id": list(recordings), "arm": [1, 2] * 4 + [-99]})
    path = write_xlsx(tmp_path / "people.xlsx", old=rows_of(people[:2]), new=rows_of(people))
    options = {"sfreq": 125, "bands": "beta", "thresholds": [], "n_resamples": 19, "rng": 1}
    with pytest.raises(ew.InputError, match="'-99' has 1"):
        ew.dynamics.analyse(recordings, people, group="arm", **options)
    result = ew.dynamics.analyse(
        recordings, path, group="arm", missing_codes=-99, sheet="new", **options
    )
    expected = ew.dynamics.analyse(recordings, people[:8], group="arm", **options)
    assert_frame_equal(result.edges, expected.edges)
    assert "taking '-99' as a gap" in note(result, "1 row without a group")
    assert note(result, "read sheet 'new'")
