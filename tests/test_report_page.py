"""The report: what it holds, what it leaves out, and how it behaves in a browser."""

import json
import re
import shutil
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from dynamics_rates import COLUMNS, coupled_recordings, diaries
from edge_populations import Case
from helpers import run

import edgewise as ew
from edgewise.report import figures, page_figures, page_tables
from edgewise.report.page import html
from edgewise.report.privacy import without_people

NAMES = ["<i>mood</i>", "</script><!--", "=1+1", "cost $ in US$", "{{ 7 * 7 }}", "睡眠 & 'rest'"]
GROUPS = ["<b>a</b>", "b_1 & co"]


def answers(rows=300, nodes=3):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, nodes))).add_prefix("q")
    table["q1"] += 0.8 * table["q0"] * (table.index % 2)
    table["q2"] += 0.4 * table["q1"]
    return table.assign(group=table.index % 2).rename(index="Secret{}".format)


def recordings(**options):
    signals, people = coupled_recordings(np.random.default_rng(0), 14, 4, seconds=16, sfreq=100)
    signals = {name.replace("P", "Secret"): values for name, values in signals.items()}
    people = people.assign(id=people["id"].str.replace("P", "Secret"), arm=people.index % 2)
    people.loc[0, "score"] = np.nan
    signals["Secret1"][0, 300:340] = np.nan
    signals["Secret2"] = signals["Secret2"][:, :1200]
    signals["Secret3"][1] = signals["Secret3"][0]
    signals["Secret4"] = signals["Secret4"][:3]
    signals["/home/me/Secret99"] = signals.pop("Secret5")
    options = {"outcome": "score", "group": "arm", "bands": ["alpha"], "rng": 1} | options
    return ew.dynamics.analyse(signals, people, sfreq=100, n_resamples=19, **options)


def diary():
    table = diaries(np.random.default_rng(0), Case("", 3, (8, 8)))
    table = table.drop(table.index[table["subject"] == table["subject"].iloc[0]][2:])
    table["subject"] = "Secret" + table["subject"].astype(str)
    return ew.temporal_test(table, "group", n_resamples=39, rng=1, **COLUMNS)


def with_outlier():
    table = answers(80)
    table.loc["Secret0", ["q0", "q2"]] = 12
    return table


def layers():
    table = answers(60, 4)
    parts = {"rna": table[["q0", "q1"]], "protein": table[["q2", "q3"]]}
    return ew.Layers(parts, samples=table[["group"]][2:])


def power():
    first, second = (ew.simulate.Gaussian.random(3, 0.7, rng=seed) for seed in (1, 2))
    return ew.power(first, second, n=[30, 60], n_datasets=4, n_resamples=19, rng=1)


FEW = {"n_resamples": 39, "rng": 1}
RESULTS = {
    "three groups": lambda: run(answers().assign(group=np.arange(300) % 3), measures=["strength"]),
    "waves": lambda: run(
        answers().assign(id=np.arange(300) // 2, arm=np.arange(300) // 2 % 2),
        "arm",
        pair="id",
        wave="group",
    ),
    "lrt": lambda: ew.likelihood_ratio_test(with_outlier(), "group"),
    "matrices": lambda: ew.likelihood_ratio_test(
        {g: ew.Correlations(own.iloc[:, :3].corr(), n=150) for g, own in answers().groupby("group")}
    ),
    "bootstrap": lambda: ew.bootstrap_test(with_outlier(), "group", correction="none", **FEW),
    "stability": lambda: ew.stability(answers().iloc[:, :3], **FEW),
    "debiased": lambda: ew.debiased_test(layers(), "group", **FEW),
    "bayes": lambda: ew.bayes_test(answers(), "group", max_sweeps=128, check_scales=(), rng=1),
    "diary": diary,
    "recordings": recordings,
    "outcome alone": lambda: recordings(group=None),
    "power": power,
}


@pytest.fixture
def no_figures(monkeypatch):
    """They take most of a page's time."""
    monkeypatch.setattr(figures, "kinds", lambda result: [])


def words(page):
    bare = re.sub(r"<(script|style).*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(unescape(bare).split())


@pytest.mark.parametrize("method", RESULTS)
def test_every_result_has_a_page_also_once_saved_and_without_ids(method, tmp_path, no_figures):
    result = RESULTS[method]()
    result.save(tmp_path / "result.edgewise")
    ew.load(tmp_path / "result.edgewise").report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page == html(result)
    for expected in [*result.summary, *result.methods_text().split("\n")]:
        assert expected.replace("`", "") in words(page).replace("`", "")
    assert page.count("<li>") >= len(result.notes)
    assert "Secret" not in page
    assert not re.search(r"\bnan\b", page, re.IGNORECASE)


@pytest.mark.parametrize(
    ("method", "remains"),
    [
        ("lrt", ["1 in group '0'."]),
        ("bootstrap", ["half of the difference in q0 -- q2"]),
        ("debiased", ["whether samples or annotation."]),
        ("diary", ["Left out 1 subject with fewer than 3 pairs of adjacent beeps."]),
        (
            "recordings",
            [
                "Matched recordings by the participants' 'id'.",
                "1 recording of no participant.",
                "1 participant without a recording.",
                "'score' is missing for some participants.",
                "Left out for everyone: '3' (absent in one recording)",
                "s are flat, missing or marked bad",
                "perhaps cut off",
                "bridged: '0' and '1' in one recording.",
                "Not estimable",
            ],
        ),
    ],
)
def test_a_note_that_names_people_keeps_its_warning(method, remains):
    result = RESULTS[method]()
    pairs = zip(result.notes, without_people(result).notes, strict=True)
    shown = " ".join(after for before, after in pairs if "Secret" in before)
    assert [part for part in remains if part not in shown] == []


def test_no_folder_or_chosen_component_is_told(tmp_path, no_figures):
    (file := tmp_path / "Secret" / "study.csv").parent.mkdir()
    file.write_text("A title\n" + answers().to_csv(index=False))
    result = ew.likelihood_ratio_test(file, "group")
    page = html(replace(result, settings=result.settings | {"ica": {"Secret1": [0]}}))
    assert "study.csv" in page
    assert "Secret" not in page


def test_nothing_is_marked_as_a_finding_if_the_data_cannot_answer(binary, no_figures):
    items = binary.drop(columns="group")
    result = run(items.assign(group=items.sum(axis=1) > items.sum(axis=1).median()))
    page = html(result)
    assert 'class="headline alarm">These data cannot answer' in page
    assert "overlapped too little" in result.methods_text()
    assert ">Finding</button>" not in page


def test_no_single_answer_is_in_the_page():
    table = answers()
    table.loc["Secret7", "q0"] = 3.14159
    page = html(run(table))
    assert not re.search(r"3\.14[12]", words(page) + "".join(re.findall(r"json.*?</script>", page)))


def test_the_page_tells_what_could_have_been_detected(no_figures):
    result = run(answers())
    assert f"by about {result.edges['detectable'].iloc[0]:.3f}." in words(html(result))
    hopeless = run(answers(nodes=6), correction="holm")
    assert "No edge could have been significant" in words(html(hopeless))


def test_a_table_too_long_for_the_page_keeps_its_findings_and_says_so(monkeypatch, no_figures):
    monkeypatch.setattr(page_tables, "_MOST_ROWS", 4)
    table = answers(nodes=6).iloc[:, ::-1]  # the edge that differs comes last
    page = html(ew.likelihood_ratio_test(table, "group"))
    content = json.loads(re.search(r'table-edges.*?json">(.*?)</script>', page, re.DOTALL)[1])
    assert [own["texts"][own["places"][0]] for own in content["columns"][:2]] == ["q1", "q0"]
    assert "holds the first 4 of 15 rows" in page


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not program or not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and chromedriver (apt-get install chromium chromium-driver)")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [
        "headless=new",
        "no-sandbox",  # containers have none to give
        "disable-dev-shm-usage",
        "window-size=1200,900",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ]:
        options.add_argument(f"--{flag}")
    # Given a driver, Selenium downloads none.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    table = answers(nodes=10).rename(columns={f"q{k}": name for k, name in enumerate(NAMES)})
    result = run(table.assign(group=np.take(GROUPS, table["group"])), estimator="correlation")
    path = tmp_path_factory.mktemp("report") / "report.html"
    result.report(path)
    return result, path


@pytest.fixture
def page(browser, named):
    browser.get(named[1].as_uri())
    yield browser
    assert browser.get_log("browser") == []  # no error, and no request that was blocked


def find(page, selector):
    return page.find_elements("css selector", selector)


def edges_shown(page):
    header, *rows = page.execute_script(
        "return [...document.querySelectorAll('#table-edges tr')]"
        ".map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return pd.DataFrame(rows, columns=header)


def press(page, heading):
    (button,) = (own for own in find(page, "#table-edges button") if own.text == heading)
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
    button.click()


def test_the_page_needs_nothing_else_and_names_stay_text(page, named):
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert not re.search(r"https?:|(href|src)=\"(?!#|data:)", named[1].read_text(encoding="utf-8"))
    assert find(page, "i, td b, th b, .headline b") == []
    assert GROUPS[0] in find(page, ".headline")[0].text
    press(page, "Show more")
    shown = edges_shown(page)
    assert set(NAMES) <= set(shown["Node A"])
    assert {f"Weight: {group}" for group in GROUPS} <= set(shown)
    ids = page.execute_script("return [...document.querySelectorAll('[id]')].map((e) => e.id)")
    assert len(ids) == len(set(ids))


def test_tables_sort_and_filter_all_their_rows(page, named):
    edges = named[0].edges
    assert len(edges_shown(page)) == 20 < len(edges)
    for expected in edges["difference"].nsmallest(20), edges["difference"].nlargest(20):
        press(page, "Difference")
        shown = edges_shown(page)["Difference"].astype(float)
        np.testing.assert_allclose(shown, expected, atol=5e-4)
    find(page, "#table-edges [type=search]")[0].send_keys("<I>mood")
    assert edges_shown(page)["Node A"].tolist() == [NAMES[0]] * 9
    find(page, "#table-edges [name=marked]")[0].click()
    differing = edges[(edges["pvalue_adjusted"] <= 0.05) & (edges["node_a"] == NAMES[0])]
    assert sorted(edges_shown(page)["Node B"]) == sorted(differing["node_b"]) != []


def test_pointing_at_an_edge_shows_its_weights_and_test(page, named):
    from selenium.webdriver import ActionChains

    edge = named[0].edges.iloc[0]
    x, y = page.execute_script("""
        const path = document.querySelector('[data-edge="0"]:not(.twin) path');
        path.scrollIntoView({block: 'center'});
        const middle = path.getPointAtLength(path.getTotalLength() / 2);
        const {x, y} = middle.matrixTransform(path.getScreenCTM());
        return [x, y];
    """)
    actions = ActionChains(page)
    actions.w3c_actions.pointer_action.move_to_location(round(x), round(y))
    actions.perform()
    assert find(page, "#tip b")[0].text == f"{NAMES[0]} -- {NAMES[1]}"
    told = {
        a.text: b.text for a, b in zip(find(page, "#tip dt"), find(page, "#tip dd"), strict=True)
    }
    expected = {f"Weight: {group}": f"weight_{group}" for group in GROUPS}
    for heading, column in (expected | {"Corrected p": "pvalue_adjusted"}).items():
        assert float(told[heading]) == pytest.approx(edge[column], abs=5e-4)
    assert told["Finding"] == "differs"


def test_a_print_has_every_row_of_a_short_table(page, named):
    page.execute_script(
        "addEventListener('beforeprint', () => window.printed = "
        "document.querySelectorAll('#table-edges tbody tr').length)"
    )
    assert page.print_page().startswith("JVBERi")  # "%PDF"
    assert page.execute_script("return window.printed") == len(named[0].edges)
    assert len(edges_shown(page)) == 20


def test_a_page_of_100_000_edges_stays_small_and_can_be_searched(browser, tmp_path, no_figures):
    result = ew.likelihood_ratio_test(answers(1400, 448), "group")
    result.report(path := tmp_path / "report.html")
    assert len(result.edges) > 100_000
    assert path.stat().st_size < 8e6
    browser.get(path.as_uri())
    assert browser.execute_script("return document.querySelectorAll('*').length") < 3000
    find(browser, "#table-edges [type=search]")[0].send_keys("q447 q446")
    assert edges_shown(browser)["p"].tolist() == [f"{result.edges['pvalue'].iloc[-1]:.3f}"]


def test_every_kind_of_figure_has_a_caption():
    assert set(page_figures._CAPTIONS) == set(figures._DRAW)
