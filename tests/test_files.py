"""A file as people save it gives the clean file's result, or a message that names the cause."""

import csv

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import edgewise as ew


@pytest.fixture
def table(continuous):
    table = continuous.round(2).rename(columns={"q0": "Größe", "q1": "café, noir"})
    table.loc[3, "q2"] = np.nan
    return table.assign(group=table["group"].map({"a": "None", "b": "Thérapie"}))


def edges(data, **options):
    return ew.permutation_test(data, "group", n_resamples=19, rng=1, **options).edges


def plain(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


FORMS = {
    "clean": lambda t: plain(t).encode(),
    "Excel UTF-8": lambda t: plain(t).replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel in Europe": lambda t: plain(t, sep=";", decimal=",").encode("cp1252"),
    "Excel Unicode text": lambda t: plain(t, sep="\t").encode("utf-16"),
    "old Mac": lambda t: plain(t).replace("\n", "\r").encode(),
    "all quoted": lambda t: plain(t, quoting=csv.QUOTE_ALL, decimal=",").encode(),
    "title and empty rows": lambda t: f"Study 2,,,,,,\n\n{plain(t)},,,,,,\n\n".encode(),
    "separator line": lambda t: f"sep=;\n{plain(t, sep=';')}".encode(),
    "spaces": lambda t: plain(t, sep=";").replace(";", " ; ").encode(),
    "trailing separators": lambda t: plain(t).replace("\n", ",\n").encode(),
    "R write.csv": lambda t: t.to_csv(na_rep="NA", quoting=csv.QUOTE_NONNUMERIC).encode(),
    "R write.table": lambda t: t.to_csv(sep=" ", na_rep="NA", index_label=False).encode(),
    "Qualtrics": lambda t: (
        plain(t)
        .replace("\n", "\n" + "Why?," * 6 + "Sex?\n" + '"{""ImportId"":1}",' * 6 + "x\n", 1)
        .encode()
    ),
    "comments of several lines": lambda t: plain(
        t.assign(remarks=[f"Well,\nno {i}" for i in t.index])
    ).encode(),
    "export details": lambda t: ("Exported,2024-01-01\nBy,AB\n" * 18 + plain(t)).encode(),
    "names of scales": lambda t: f"Mood,Mood,Mood,Sleep,Sleep,Sleep,Arm\n{plain(t)}".encode(),
    "units": lambda t: plain(t).replace("\n", "\ncm,ml,1-5,,s,s,\n", 1).encode(),
    "two files pasted together": lambda t: (plain(t[:99]) + plain(t[99:])).encode(),
    "means without a name": lambda t: (
        plain(t) + ",".join(f"{mean:.2f}" for mean in t.mean(numeric_only=True)) + ",None\n"
    ).encode(),
    "SAS gaps": lambda t: plain(t, na_rep=".").encode(),
    "no last line end": lambda t: plain(t).strip().encode(),
    "SPSS blanks": lambda t: plain(t, na_rep=" ").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_files(tmp_path, table, form):
    (tmp_path / "data.csv").write_bytes(FORMS[form](table))
    assert_frame_equal(edges(tmp_path / "data.csv"), edges(table))


@pytest.mark.parametrize("name", ["", "#", "Obs", "S.No."])
def test_row_numbers_in_each_groups_file(tmp_path, table, name):
    files = {}
    for label, rows in table.groupby("group"):
        files[label] = tmp_path / f"{len(files)}.csv"
        rows.drop(columns="group").reset_index(drop=True).to_csv(files[label], index_label=name)
    assert_frame_equal(ew.permutation_test(files, n_resamples=19, rng=1).edges, edges(table))


def test_a_named_encoding(tmp_path, table):
    table = table.set_axis([*"абвгде", "group"], axis=1).replace("Thérapie", "Терапия")
    table.to_csv(tmp_path / "data.csv", index=False, encoding="cp1251")
    assert_frame_equal(edges(tmp_path / "data.csv", encoding="cp1251"), edges(table))


def test_messages_give_the_row_as_a_spreadsheet_shows_it(tmp_path, table):
    table["q3"] = table["q3"].astype(object).mask(table.index == 0, "about 3")
    (tmp_path / "data.csv").write_text(f"Title\n\n{plain(table)}", encoding="utf-8")
    with pytest.raises(ew.InputError, match=r"'about 3' .first in row 4"):
        edges(tmp_path / "data.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"a,b,group\n", "no rows"),
        (b"1,2,1\n2,2,1\n1,1,2\n", "first row that names the columns"),
        (b"a,a,group\n1,2,x\n", "named 'a'"),
        (b"a,b,group\n1,2,x\n1,2,3,x\n1,2,x\n", "line 3"),
        (b"a,b,group\n1,2,3,x\n1,2,x\n1,2,x\n", "Row 2 .* more cells"),
        (b'a,b,group\n1,2,x\n1,"2,x\n1,2,x\n', "quote"),
        (b'a,b,c\n1,2,"x\n1,2,x\n1,2,"x\n1,2,x\n', "quote in row 2"),
        (b"a;b;group\n" + b"1.250;1,5;x\n980;2;y\n870;3;x\n" * 9, "decimals or thousands"),
        (b"a;b;group\n" + b"1.250;1;x\n980;2;y\n870;3;x\n" * 9, "decimals or thousands"),
        (b"a,b,group\n" + b"(1.5),1,x\n(2.5),2,y\n0.5,3,x\n" * 9, "holds numbers, but also"),
        (b"a,b,group\n1,2,x\n2,1,y\n2,2,y\n1,2", "cut off: its last row, 5,"),
        (b"1.5,2.5,x\n2.1,1.3,x\n2.2,2.4,x\n", "first row that names the columns"),
        (bytes(range(256)), "not text"),
        (b"a;b;group\n" + b"1,250;1;x\n980;2;y\n870;3;x\n" * 9, "decimals or thousands"),
    ],
)
def test_unusable_files(tmp_path, content, message):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(ew.InputError, match=message):
        edges(tmp_path / "data.csv")


@pytest.mark.parametrize(
    ("name", "message"),
    [("survy.csv", "Did you mean 'survey.csv'"), ("data.zip", "Unpack"), ("", "Cannot read")],
)
def test_files_that_cannot_be_opened(tmp_path, name, message):
    for present in ("survey.csv", "data.zip"):
        (tmp_path / present).write_text("a,b\n1,2\n")
    with pytest.raises(ew.InputError, match=message):
        ew.read(tmp_path / name)


def test_what_is_skipped_is_counted_and_is_no_participant(tmp_path, table):
    items = table.drop(columns="group")
    totals = ",".join(["Total", *map(str, items.sum()[1:])])
    body = plain(items[200:], header=False)
    text = f"Study 2\n{plain(items[:200])}\n{body}{totals}\n\nSource: our own survey"
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    result = ew.permutation_test({"a": tmp_path / "data.csv", "b": items}, n_resamples=9, rng=1)
    assert (result.edges["difference"].abs() < 1e-12).all()
    assert list(result.notes[:3]) == [
        "In data.csv, skipped 1 row (no. 1) above the column names.",
        "In data.csv, skipped 2 empty rows.",
        "In data.csv, skipped 2 rows (no. 404 and 406) of totals or remarks below the data.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "gene,s1,s2\nTP53,1,2\nEGFR,3,4\nKRAS,5,1\nMAX,2,2\n",
        "group,a,b\nAverage,1,2\nHigh,3,4\nHigh,5,1\nAverage,2,2\n",
        "group,a,b\nx,refused,refused\nx,3,4\ny,5,1\ny,2,2\n",
        "id,a,b\nP1,1,2\nP2,3,4\nP3,5,1\nP4,,\n",
    ],
)
def test_rows_that_only_look_like_headers_or_totals(tmp_path, text):
    (tmp_path / "data.csv").write_text(text)
    assert list(ew.read(tmp_path / "data.csv").index) == [2, 3, 4, 5]


def test_a_low_count_among_skewed_ones_is_no_mean(tmp_path):
    counts = np.random.default_rng(0).poisson(5, (5000, 6))
    counts[0] = 10**6
    np.savetxt(tmp_path / "data.csv", counts, "%d", ",", header="a,b,c,d,e,f", comments="")
    assert len(ew.read(tmp_path / "data.csv")) == 5000


@pytest.mark.parametrize(("thousands", "decimal"), [",.", ".,", " ,", "'."])
def test_thousands_beyond_doubt(tmp_path, table, thousands, decimal):
    table = table.assign(q3=(table["q3"] * 900 + 1000).round(1), q4=table["q4"] * 100 // 1 + 5000)
    marks = str.maketrans(",.", thousands + decimal)
    written = table.assign(
        q3=[f"{x:,}".translate(marks) for x in table["q3"]],
        q4=[f"{x:,.0f}".translate(marks) for x in table["q4"]],
    )
    (tmp_path / "data.csv").write_text(plain(written, sep=";", decimal=decimal), encoding="utf-8")
    found, expected = (
        ew.permutation_test(data, "group", n_resamples=9, rng=1).description
        for data in (tmp_path / "data.csv", table)
    )
    assert_frame_equal(found, expected)
