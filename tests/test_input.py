"""Data as researchers bring them, and mistakes as they make them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import note, run
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pandas.testing import assert_frame_equal

import edgewise as ew


def split(table):
    return {name: part.drop(columns="group") for name, part in table.groupby("group")}


def test_an_edge_absent_in_both_groups_is_described_and_never_has_p_zero(survey):
    result = run(survey.assign(noise=np.random.default_rng(3).integers(1, 6, 400)))
    absent = result.edges[(result.edges["weight_a"] == 0) & (result.edges["weight_b"] == 0)]
    assert len(absent) > 0
    assert set(absent["presence"]) == {"absent in both"}
    assert set(absent["pvalue"]) == {1}
    assert f"{len(absent)} of 21" in note(result, "absent in both")


def test_a_rare_item_finishes_and_its_edgeless_draws_are_counted(binary):
    rare = np.isin(np.arange(500), [0, 1, 2, 3])  # two in each group
    result = run(binary.assign(rare=rare), classic=True, n_resamples=999)
    count = int(note(result, "varied too little").split("'rare' in ")[1].split()[0])
    # Both groups keep two only in the hypergeometric case of an even split.
    assert count / 999 == pytest.approx(1 - 6 * 0.4**2 * 0.6**2, abs=0.05)


def test_a_likert_item_with_a_single_other_answer(refused):
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.integers(1, 6, (300, 40))).add_prefix("q").assign(group=np.arange(300) % 2)
    )
    table["q7"] = 1 + 2 * (np.arange(300) == 0)
    refused("no variation in 'q7' in group '1'", table, estimator="glasso")
    assert "'q7'" in note(run(table), "In group '0', no edges were estimated")
    table.loc[1, "q7"] = 2
    assert "'q7' in" in note(run(table), "varied too little")


def test_weight_matrices_are_not_data(survey, refused, tmp_path):
    matrices = {name: part.corr() for name, part in split(survey).items()}
    refused("likelihood_ratio_test", matrices, None)
    refused("likelihood_ratio_test", *(matrix.to_numpy() for matrix in matrices.values()))
    refused(
        "likelihood_ratio_test",
        {name: ew.estimate(part) for name, part in split(survey).items()},
        None,
    )
    refused("likelihood_ratio_test", pd.concat(m.assign(group=g) for g, m in matrices.items()))
    for name, matrix in matrices.items():
        matrix.where(np.tri(6, dtype=bool)).round(2).to_csv(tmp_path / name)
    refused("likelihood_ratio_test", {name: tmp_path / name for name in matrices}, None)


def test_tables_are_aligned_by_name(survey, refused):
    parts = split(survey)
    expected = run(parts, None).edges
    assert_frame_equal(run({"a": parts["a"], "b": parts["b"].iloc[:, ::-1]}, None).edges, expected)
    parts["b"] = parts["b"].rename(columns={"q3": "q33"})
    refused("'a' lacks 'q33'; 'b' lacks 'q3'", parts, None)
    assert len(run(parts, None, variables=["q0", "q1", "q2"]).edges) == 3


def test_empty_networks_get_one_note_and_no_warnings(recwarn):
    rng = np.random.default_rng(0)
    result = run({"big": rng.normal(size=(941, 8)), "small": rng.normal(size=(252, 8))}, None)
    assert int(note(result, "were empty").split("%")[0]) > 90
    assert not recwarn


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: {"graph": rows}, "returned dict"),
        (lambda rows: None, "returned NoneType"),
        (lambda rows: (np.eye(6), 0.1), "returned tuple"),
        (lambda rows: rows.mean(axis=0), r"shape \(6,\)"),
        (np.cov, r"shape \(160, 160\)"),
        (lambda rows: np.full((6, 6), np.nan), "missing or infinite"),
        (lambda rows: np.tri(6), "not symmetric"),
        (lambda rows: rows.cor(), "raised AttributeError"),
    ],
)
def test_a_users_function_is_checked_on_the_first_call(survey, refused, function, message):
    refused(f"{message}.*6 x 6", survey, estimator=function)


def test_gaps_are_counted_for_each_group(survey):
    gappy = survey.astype({"q1": "Int64", "q2": float})
    gappy.loc[[0, 1, 2], "q1"], gappy.loc[[2, 3, 4], "q2"] = pd.NA, np.nan
    result = run(gappy)
    assert "158 of 160 in group 'a' and 237 of 240 in group 'b'" in note(result, "listwise")
    assert_frame_equal(result.edges, run(survey.iloc[5:]).edges)


def test_a_code_for_no_answer_is_never_taken_as_a_score(survey, refused):
    survey.loc[[0, 7], "q2"] = -99
    refused(r"'q2'.*missing_codes=\[-99\]", survey)
    assert_frame_equal(run(survey, missing_codes=[-99]).edges, run(survey.drop(index=[0, 7])).edges)
    assert run(survey, types={"q2": "continuous"}).networks["a"].n == 160


def test_tiny_groups_are_refused_with_the_minimum(survey, refused):
    refused(
        "at least 5 rows.*group 'a' has 3 rows",
        survey.drop(index=survey.index[survey["group"] == "a"][3:]),
    )
    refused(
        "has 0 rows without gaps.*'q1'",
        survey.assign(q1=survey["q1"].where(survey["group"] == "b")),
    )
    refused("at least 8 rows.*6 in group 'a'", survey.head(15), estimator="partial_correlation")


@pytest.mark.parametrize(
    ("name", "column", "role"),
    [
        ("id", np.arange(400)[::-1] * 17, "an id"),
        ("ResponseId", [f"R_{i:x}q" for i in range(400)], "an id"),
        ("nummer", np.random.default_rng(0).permutation(400) + 1000, "an id"),
        ("studentnumber", np.random.default_rng(0).choice(10**6, 400, replace=False), "an id"),
        ("ppn", np.r_[1, 1:400] * 3, "an id"),
        ("startdate", 45_000 + np.arange(400) % 28, "a date"),
        ("Unnamed: 0", np.arange(400), "a row number"),
        ("when", pd.date_range("2026-01-01", periods=400), "a date"),
        ("when", ["14/03/2026", "15/03/2026"] * 200, "a date"),
        ("StartDate", 20260101 + np.arange(400) % 28, "a date"),
        ("remarks", [f"I slept {i} hours" for i in range(400)], "free text"),
        ("remarks", ["too long", "fine"] + [None] * 398, "free text"),
        ("country", list("ABCDEFGHIJKLMNOP") * 25, "text with 16 categories"),
        ("site", ["Oslo", "Rome", "Bern", "Graz", "Lyon"] * 80, "each category in one group"),
        ("blank", np.nan, "empty"),
        ("group_code", np.arange(400) % 5 < 2, "the group again"),
    ],
)
def test_columns_that_are_no_measurements_are_left_out(survey, name, column, role):
    result = run(survey.assign(**{name: column}))
    assert f"{name!r} ({role})" in note(result, "Left out")
    assert_frame_equal(result.edges, run(survey).edges)


def test_items_with_names_like_ids_stay_nodes(survey):
    names = ["patient", "paranoid", "ID_centrality", "case", "date", "no"]
    assert run(survey.set_axis([*names, "group"], axis=1)).settings["variables"] == names


@pytest.mark.parametrize(
    ("name", "form"),
    [("id", "{}"), ("Participant", "P{:03}"), ("kode", "x{}"), ("name", "Person {}")],
)
def test_an_id_that_repeats_across_groups_suggests_pairs(survey, refused, name, form):
    paired = survey.assign(**{name: survey.groupby("group").cumcount().map(form.format)})
    refused(f"pair='{name}'", paired)
    refused(f"pair='{name}'", split(paired), None, variables=["q0", "q1"])
    assert_frame_equal(run(paired, exclude=[name]).edges, run(survey).edges)


def test_several_rows_for_each_person_are_refused(survey, refused):
    ids = survey["group"] + (survey.groupby("group").cumcount() // 4).astype(str)
    for name in ("subject", "school_id", "PROLIFIC_PID", "kode"):
        refused("4.0 rows on average", survey.assign(**{name: ids}))
    refused("drop that index", survey.set_index(ids.rename("id")))
    assert "'site_id'" in note(run(survey.assign(site_id=np.arange(400) // 20)), "Left out")


def test_a_column_on_another_scale_is_named(survey):
    result = run(survey.assign(age=np.random.default_rng(0).integers(18, 80, 400)))
    assert "'age' (18 to 79)" in note(result, "unlike the rest")


@pytest.mark.parametrize(
    "coding",
    [
        {0: 1, 1: 2},
        {0: "no", 1: "Yes "},
        {0: "Unchecked", 1: "Checked"},
        {0: False, 1: True},
        {0: "present not", 1: "present"},
    ],
)
def test_any_two_answers_are_binary(binary, coding):
    recoded = binary.assign(**{name: binary[name].map(coding) for name in ("q0", "q3")})
    assert_frame_equal(run(recoded).edges, run(binary).edges)


def test_group_names_that_differ_in_case_or_spaces_are_one_group(survey):
    typed = survey["group"].map({"a": "Female", "b": "Male"}).mask(survey.index == 2, "male ")
    result = run(survey.assign(group=typed))
    assert {name: network.n for name, network in result.networks.items()} == {
        "Female": 160,
        "Male": 240,
    }
    assert "'Male' and 'male '" in note(result, "one group")


def test_group_order(survey):
    def order(labels, **options):
        return list(run(survey.assign(group=labels), n_resamples=1, **options).networks)

    assert order([10, 9] * 200) == [9, 10]
    assert order([2.0, 1.0, np.nan, 1.0] * 100) == [1, 2]
    assert order(pd.Categorical(["post", "pre"] * 200, ["pre", "mid", "post"])) == ["pre", "post"]
    assert order([1, 2, 3, 4] * 100, groups=["3", 1]) == [3, 1]


def test_a_non_significant_result_does_not_claim_equality(continuous):
    result = run(continuous)
    assert result.tests["pvalue"].min() > 0.05
    assert "no clear evidence" in result.summary[0]
    assert any(
        "does not show that the networks are the same" in p and "bayes_test" in p
        for p in result.summary
    )


def test_ordered_categories_and_polars(survey):
    words = ["never", "rarely", "sometimes", "often", "always"]
    text = [words[answer - 1] for answer in survey["q0"]]
    expected = run(survey).edges
    assert_frame_equal(
        run(survey.assign(q0=pd.Categorical(text, words, ordered=True))).edges, expected
    )
    frame = pl.DataFrame(survey.to_dict("list")).with_columns(
        q0=pl.Series(text, dtype=pl.Enum(words))
    )
    assert_frame_equal(run(frame).edges, expected)


def test_the_users_table_is_not_changed(survey):
    survey["q1"] = survey["q1"].astype(float).mask(survey.index == 0, 99)
    before = survey.copy()
    run(survey, missing_codes=99)
    assert_frame_equal(survey, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "gruop"}, "Did you mean 'group'"),
        ({"group": None}, "`group=`"),
        ({"group": np.arange(400) % 31}, "31 groups.*`groups=`"),
        ({"group": [1, 2]}, "2 labels for 400 rows"),
        ({"groups": ["a", "c"]}, "no group 'c'"),
        ({"groups": ["a", "A"]}, "twice"),
        ({"variables": ["q0"]}, "at least two nodes"),
        ({"variables": ["q0", "group"]}, "is the group"),
        ({"edges": [("q0", "q9")]}, "'q9'"),
        ({"edges": [("q0", "q0")]}, "itself"),
        ({"edges": "some"}, "name pairs"),
        ({"estimator": "lasso"}, "'glasso'"),
        ({"estimator": "ising"}, "two answers.*'q0'"),
        ({"types": {"q0": "binary"}}, "'q0' is declared binary"),
        ({"correction": "fdr"}, "'bh'"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"classic": "no"}, "True or False"),
        ({"missing": "mean"}, "'listwise'"),
        ({"n_resamples": 0}, "from 1 to"),
        ({"n_resamples": 10**9}, "from 1 to"),
        ({"n_jobs": 0}, "at least 1"),
        ({"rng": -1}, "from 0 up"),
    ],
)
def test_bad_options(survey, refused, options, message):
    refused(message, survey, **options)


def test_bad_columns(continuous, refused):
    def with_cell(value):
        return continuous.assign(
            q2=continuous["q2"].astype(object).mask(continuous.index == 17, value)
        )

    refused("'q2' is infinite in row 17", with_cell(np.inf))
    refused("'q2' holds numbers, but also '#DIV/0!' .first in row 17", with_cell("#DIV/0!"))
    refused("no variation in 'q2'", continuous.assign(q2=3.0))
    refused("'total'.*follows from", continuous.assign(total=continuous["q0"] + continuous["q1"]))
    refused("More than one column is named 'q0'", continuous.rename(columns={"q1": "q0"}))
    refused(
        "limit of 1,000 nodes", np.random.default_rng(0).normal(size=(20, 1001)), np.arange(20) % 2
    )


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    data=st.data(),
    cells=st.sampled_from(
        [
            st.sampled_from([0.0, 1.0]),
            st.integers(1, 5),
            st.floats(-1e100, 1e100),
            st.floats(0, 1) | st.just(np.nan),
        ]
    ),
    shape=st.tuples(st.integers(10, 30), st.integers(2, 5)),
    estimator=st.sampled_from(["auto", "glasso", "partial_correlation", "correlation"]),
)
def test_any_table_gives_a_finite_result_or_an_input_error(data, cells, shape, estimator):
    rows = data.draw(arrays(float, shape, elements=cells, fill=st.nothing()))
    try:
        result = run(rows, np.arange(len(rows)) % 2, estimator=estimator, n_resamples=16)
    except ew.InputError:
        return
    assert np.isfinite(result.edges["difference"]).all()
    assert result.edges["pvalue_adjusted"].between(1 / 17, 1).all()
    assert result.to_json()
    assert "nan" not in str(result).split()


@pytest.mark.parametrize(
    ("scale", "code"),
    [
        (lambda q: q, 9),
        (lambda q: q, -1),
        (lambda q: q > 3, 9),
        (lambda q: q + np.arange(400) % 5 / 5, -99),
        (lambda q: 20 * q - np.arange(400) % 21, -99),
        (lambda q: 4 * q - np.arange(400) % 4, 999),
    ],
)
def test_stray_codes_on_any_scale(survey, refused, scale, code):
    coded = survey.assign(q2=scale(survey["q2"]).astype(float).mask(survey.index == 5, code))
    refused(rf"'q2'.*missing_codes=\[{code}\]", coded)


@pytest.mark.parametrize(
    "scale", [lambda q: q - 3, lambda q: q - 2, lambda q: 2 * q - 1, lambda q: q * 20 - 1]
)
def test_true_scores_that_look_like_codes_pass(survey, scale):
    assert_frame_equal(
        run(survey.assign(q2=scale(survey["q2"]))).edges, run(survey).edges, atol=1e-6
    )


@pytest.mark.parametrize("form", ["{}%", "{} - often", "{} = never", "{} (agree)"])
def test_numbers_with_a_unit_or_a_label(survey, form):
    assert_frame_equal(
        run(survey.assign(q2=survey["q2"].map(form.format))).edges, run(survey).edges
    )


def test_a_rounded_mean_of_items_is_refused(survey, refused):
    with_mean = survey.assign(mean=survey[["q0", "q1", "q2"]].mean(axis=1).round(2))
    refused("One of 'mean', 'q.', 'q.' and 'q.' follows from", with_mean)


def test_tables_that_code_their_answers_differently(binary, refused):
    parts = split(binary)
    refused(r"differently \(0/1 and 1/2\)", {"a": parts["a"], "b": parts["b"] + 1}, None)


def test_many_columns_on_other_scales_are_still_named(survey):
    rng = np.random.default_rng(0)
    extra = {name: rng.normal(50, 9, 400) for name in ("age", "latitude", "longitude", "duration")}
    assert "'duration'" in note(run(survey.assign(**extra)), "unlike the rest")


def test_uncorrected_edges_make_no_headline(continuous):
    result = run(continuous, correction="none", estimator="correlation", alpha=0.2)
    assert result.tests["pvalue"].min() > 0.2 > result.edges["pvalue"].min()
    assert "no clear evidence" in result.summary[0]
    assert "chance alone" in result.summary[1]


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_function_that_cannot_take_standardised_columns(continuous, refused):
    positive = continuous.assign(**np.exp(continuous.drop(columns="group")))
    refused("standardised", positive, estimator=lambda rows: np.cov(np.log(rows).T))


def test_a_stray_full_stop_makes_no_new_category(continuous):
    typed = continuous.assign(group=["a.", *continuous["group"][1:]])
    pd.testing.assert_frame_equal(run(typed).edges, run(continuous).edges)


@pytest.mark.parametrize("method", [ew.permutation_test, ew.bayes_test])
@pytest.mark.parametrize("types", [np.array(["binary", "ordinal"]), ["binary"], "binary"])
def test_types_that_name_no_columns(survey, method, types):
    with pytest.raises(ew.InputError, match="must map column names"):
        method(survey, "group", types=types)
