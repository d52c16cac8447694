import json
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import note
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app

TESTS = [ew.likelihood_ratio_test, ew.bootstrap_test, ew.debiased_test, ew.permutation_test]
lrt = ew.likelihood_ratio_test


@pytest.fixture
def omics():
    """Two layers that share a name, and the sheet. Only group b links TP53 with its protein."""
    rng, ids = (
        np.random.default_rng(0),
        pd.Index([f"S{k:03}" for k in range(160)], name="sample_id"),
    )
    samples = pd.DataFrame({"group": ["a", "b"] * 80, "age": rng.integers(20, 80, 160)}, ids)
    mrna = pd.DataFrame(rng.normal(size=(160, 3)), ids, ["TP53", "ID", "MYC"])
    protein = pd.DataFrame(rng.normal(size=(160, 2)), ids, ["TP53", "AKT"])
    protein["TP53"] += 1.5 * mrna["TP53"] * (samples["group"] == "b")
    return {"mrna": mrna, "protein": protein}, samples


def edges_of(tables, samples, **options):
    return lrt(ew.Layers(tables, samples=samples), "group", **options).edges


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("family", ["cross_layer", ew.Between("protein", "mrna")])
def test_every_method_conditions_on_all_and_corrects_for_the_family(omics, test, family):
    layers = ew.Layers(*omics)
    whole, result = (
        test(layers, "group", edges=e, correction="bonferroni", rng=1) for e in ("all", family)
    )
    edges, across = result.edges, whole.edges[whole.edges["layer_a"] != whole.edges["layer_b"]]
    assert edges.loc[0, ["layer_a", "node_a", "layer_b", "node_b"]].tolist() == [
        "mrna",
        "TP53",
        "protein",
        "TP53",
    ]
    np.testing.assert_allclose(edges["difference"], across["difference"])
    np.testing.assert_allclose(edges["pvalue_adjusted"], np.minimum(6 * edges["pvalue"], 1))
    assert (edges["pvalue_adjusted"] <= 0.05).tolist() == [True] + [False] * 5
    assert "mrna/TP53 -- protein/TP53" in str(result)
    assert result.networks["b"].weights.loc[("mrna", "TP53"), ("protein", "TP53")] > 0.5
    assert json.loads(result.to_json())["settings"]["variables"][0] == "mrna/TP53"


@pytest.mark.parametrize("test", TESTS)
def test_between_communities(continuous, test):
    communities = {"x": ["q0", "q1"], "y": ["q2", "q3"], "z": ["q4", "q5"]}
    edges = test(continuous, "group", edges=ew.Between("z", "x"), communities=communities).edges
    assert (edges["node_a"] + edges["node_b"]).tolist() == ["q0q4", "q0q5", "q1q4", "q1q5"]


def test_the_bayesian_comparison_reports_the_family(omics):
    edges = ew.bayes_test(
        ew.Layers(*omics), "group", edges="cross_layer", check_scales=(), rng=1
    ).edges
    assert (edges["layer_a"] + edges["layer_b"]).tolist() == ["mrnaprotein"] * 6
    assert (edges["verdict"] == "different").tolist() == [True] + [False] * 5


def test_layers_equal_one_joined_table(omics):
    tables, samples = omics
    table = pd.concat([tables["mrna"].add_prefix("m"), tables["protein"], samples], axis=1)
    expected = lrt(table, "group", covariates="age").edges["pvalue"]
    np.testing.assert_allclose(edges_of(*omics, covariates="age")["pvalue"], expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.sample(frac=1, random_state=0),
        lambda t: t.reset_index()[::-1],
        lambda t: t.T,
        lambda t: t.T.assign(gene=[" TP53", "AKT "]).reset_index(drop=True),
        lambda t: t.T.rename_axis("gene").reset_index().assign(description="text"),
        lambda t: t.rename(index=lambda name: f" {name.lower()}"),
    ],
)
def test_order_orientation_and_spelling_do_not_matter(omics, change, tmp_path):
    tables, samples = omics
    changed = tables | {"protein": change(tables["protein"])}
    sheet = samples.reset_index()[["group", "age", "sample_id"]]
    pd.testing.assert_frame_equal(edges_of(changed, sheet), edges_of(*omics))
    changed["protein"].to_csv(
        tmp_path / "p.csv", index=changed["protein"].index.dtype.kind != "i", sep=";", decimal=","
    )
    pd.testing.assert_frame_equal(
        edges_of(tables | {"protein": tmp_path / "p.csv"}, sheet), edges_of(*omics)
    )


def test_a_square_layer_with_numeric_ids_is_oriented_by_those():
    rng, ids = np.random.default_rng(0), pd.Index(np.arange(101, 121), name="id")
    layer = pd.DataFrame(rng.poisson(110, (20, 20)), ids).add_prefix("g")
    samples = pd.DataFrame({"id": ids, "group": np.arange(20) % 2})
    upright, turned = (
        ew.debiased_test(ew.Layers({"rna": table}, samples), "group", classic=True).edges
        for table in (layer, layer.T)
    )
    pd.testing.assert_frame_equal(upright, turned)
    assert upright["node_a"][0] == "g0"


def test_row_numbers_and_run_orders_never_stand_in_for_ids(omics, tmp_path):
    (tables, samples), expected = omics, edges_of(*omics)
    for numeric in (False, True):
        files = {}
        for name, table in {**tables, "samples": samples}.items():
            table = (
                table.set_axis(pd.Index(np.arange(1, 161), name="sample_id")) if numeric else table
            )
            table = table.sample(frac=1, random_state=len(name)).reset_index()
            if name == "samples":
                table.insert(0, "run_order", np.arange(160, 0, -1))
            table.set_axis(range(1, 161)).to_csv(files.setdefault(name, tmp_path / f"{name}.csv"))
        sheet = files.pop("samples")
        pd.testing.assert_frame_equal(edges_of(files, sheet), expected)
    ambiguous = pd.read_csv(sheet, index_col=0).rename(columns={"sample_id": "tube"})
    with pytest.raises(ew.InputError, match="'run_order' and 'tube' all hold"):
        edges_of(files, ambiguous.reset_index(drop=True))


def test_feature_names_are_found_among_annotation_and_kept_as_written(omics, tmp_path):
    tables, samples = omics
    turned = tables["mrna"].T.rename_axis("gene").reset_index()
    turned.insert(0, "chr", ["chr1", "chr2", "chr3"])
    turned.to_csv(tmp_path / "mrna.csv")
    tables["protein"].set_axis(["1.10", "1.1"], axis=1).T.to_csv(tmp_path / "mass.csv")
    result = lrt(ew.Layers({n: tmp_path / f"{n}.csv" for n in ("mrna", "mass")}, samples), "group")
    assert result.settings["variables"] == [
        "mrna/TP53",
        "mrna/ID",
        "mrna/MYC",
        "mass/1.10",
        "mass/1.1",
    ]
    assert note(result, "named by column 'gene'")


def test_a_feature_may_be_a_covariate(omics):
    adjusted = edges_of(*omics, variables=["ID", "MYC"], covariates=["AKT"])
    assert adjusted["weight_a"][0] == pytest.approx(
        edges_of(*omics, variables=["ID", "MYC", "AKT"])["weight_a"][0]
    )


def test_who_is_lost_is_told_for_each_layer_and_group(omics):
    tables, samples = omics
    fewer = tables | {"protein": tables["protein"].drop(index=["S000", "S002", "S003"])}
    result = lrt(ew.Layers(fewer, samples.drop(index="S159")), "group")
    assert "78 in group 'a' and 78 in group 'b'" in note(result, "Joined")
    assert "Layer 'protein' lacks 2 in group 'a' and 1 in group 'b'" in note(result, "Joined")
    assert "'S159'" in note(result, "of layer 'mrna' that the sample sheet lacks")
    unused = lrt(ew.Layers(fewer, samples), "group", variables=["ID", "MYC"])
    assert unused.diagnostics["n"].tolist() == [80, 80]
    kept = ew.bootstrap_test(ew.Layers(fewer, samples), "group", missing="pairwise", n_resamples=19)
    assert kept.diagnostics["n"].tolist() == [80, 80]


def test_nodes_are_named_with_or_without_their_layer(omics):
    edges = edges_of(
        *omics,
        variables=[("protein", "TP53"), "mrna/TP53", "myc", "age"],
        edges=[(("protein", "TP53"), "age")],
    )
    assert edges[["layer_a", "node_a", "layer_b"]].to_numpy().tolist() == [
        ["samples", "age", "protein"]
    ]
    assert len(edges_of(*omics, exclude=[("mrna", "TP53")])) == 6
    with pytest.raises(ew.InputError, match="'mrna/TP53' and 'protein/TP53'"):
        edges_of(*omics, exclude=["TP53"])
    communities = {"TP53": 1, ("mrna", "ID"): 2, "MYC": 2, "protein/AKT": 1}
    result = ew.permutation_test(
        ew.Layers(*omics),
        "group",
        measures="bridge_strength",
        communities=communities,
        nodes=[("protein", "TP53")],
        n_resamples=19,
    )
    assert result.nodes[["layer", "node"]].to_numpy().tolist() == [["protein", "TP53"]]
    assert "mrna/TP53 -- protein/TP53" in str(ew.estimate(ew.Layers(*omics)))


def test_dates_and_flat_features_get_notes(omics):
    tables, samples = omics
    tables["mrna"] = tables["mrna"].rename(columns={"ID": "2-Sep", "MYC": "2023-03-01"})
    tables["protein"]["silent"] = (samples["group"] == "a") * np.arange(160.0) ** 0.5
    result = lrt(ew.Layers(tables, samples), "group")
    assert "'2-Sep' and '2023-03-01'" in note(result, "look like dates")
    assert "'protein/silent'" in note(result, "without variation")
    assert "2-Sep" in set(result.edges["node_a"])


@pytest.mark.parametrize(
    ("layer", "sheet", "message"),
    [
        (lambda t: t.iloc[[0, *range(160)]], None, "layer 'protein' has the id 'S000'"),
        (None, lambda s: s.iloc[[0, *range(160)]], "sample sheet has the id 'S000'"),
        (lambda t: t.set_axis(["1-Mar", "1-Mar"], axis=1).T, None, "'1-Mar'. A spreadsheet"),
        (lambda t: t.reset_index(drop=True), None, "'protein' has none of the sample sheet's ids"),
        (None, lambda s: s.reset_index(drop=True), "never by position"),
        (None, lambda s: None, "sample sheet"),
        (None, lambda s: s.assign(patient=np.arange(160) // 2), "pair='patient'"),
        (lambda t: t.iloc[::2], None, "group 'b' has 0 rows in every layer"),
    ],
)
def test_refusals(omics, layer, sheet, message):
    tables, samples = omics
    tables["protein"] = layer(tables["protein"]) if layer else tables["protein"]
    with pytest.raises(ew.InputError, match=message):
        edges_of(tables, sheet(samples) if sheet else samples)


@pytest.mark.filterwarnings("ignore")
def test_anndata_and_mudata(omics, tmp_path, monkeypatch):
    anndata, mudata = pytest.importorskip("anndata"), pytest.importorskip("mudata")
    from scipy.sparse import csr_matrix

    (tables, samples), expected = omics, edges_of(*omics)
    mrna, protein = (
        anndata.AnnData(tables["mrna"], obs=samples),
        anndata.AnnData(tables["protein"][::-1]),
    )
    protein.X = csr_matrix(protein.X)
    both = mudata.MuData({"mrna": mrna, "protein": protein})
    both.write(tmp_path / "both.h5mu")
    protein.write(tmp_path / "protein.h5ad")
    for data in (
        both,
        tmp_path / "both.h5mu",
        ew.Layers({"mrna": mrna, "protein": tmp_path / "protein.h5ad"}),
    ):
        pd.testing.assert_frame_equal(lrt(data, "group").edges, expected)
    np.testing.assert_allclose(
        lrt(mrna, "group").edges["pvalue"], edges_of({"mrna": tables["mrna"]}, samples)["pvalue"]
    )
    nameless = anndata.AnnData(tables["mrna"].to_numpy(), obs=samples.reset_index(drop=True))
    np.testing.assert_allclose(
        lrt(nameless, "group").edges["pvalue"], lrt(mrna, "group").edges["pvalue"]
    )
    monkeypatch.setitem(sys.modules, "mudata", None)
    with pytest.raises(ew.InputError, match=r"edgewise\[omics\]"):
        lrt(tmp_path / "both.h5mu", "group")


@pytest.fixture
def command(omics, tmp_path, monkeypatch):
    (tables, samples), _ = omics, monkeypatch.chdir(tmp_path)
    tables["mrna"].T.to_csv("mrna.csv")
    tables["protein"].to_csv("protein.csv")
    samples.to_csv("samples.csv")
    start = "--layer mrna=mrna.csv --layer protein=protein.csv --samples samples.csv"
    return lambda flags, name="compare": CliRunner().invoke(app, f"{name} {start} {flags}".split())


@pytest.mark.parametrize(
    ("flags", "test", "options"),
    [
        (
            "lrt --wald --correlation spearman",
            lrt,
            {"wald": True, "estimator": ew.PartialCorrelation("spearman")},
        ),
        (
            "debiased --between mrna,protein --classic",
            ew.debiased_test,
            {"edges": "cross_layer", "classic": True},
        ),
        (
            "bootstrap --interval bca --scale fisher --min-difference 0.1 --stability "
            "--edges cross_layer",
            ew.bootstrap_test,
            {"interval": "bca", "scale": "fisher", "min_difference": 0.1, "edges": "cross_layer"},
        ),
        (
            "permutation --edges mrna/TP53:AKT",
            ew.permutation_test,
            {"edges": [("mrna/TP53", "AKT")]},
        ),
    ],
)
def test_the_command_gives_the_librarys_result(omics, command, flags, test, options):
    printed = command(f"--group group --covariates age --seed 1 --json --out out --method {flags}")
    expected = test(ew.Layers(*omics), "group", covariates="age", rng=1, **options).edges
    for edges in (pd.DataFrame(json.loads(printed.stdout)["edges"]), pd.read_csv("out/edges.csv")):
        assert list(edges) == list(expected)
        np.testing.assert_allclose(edges["pvalue_adjusted"], expected["pvalue_adjusted"], rtol=1e-4)


def test_the_command_for_one_network_and_for_matrices(omics, command):
    assert "Stability:" in command("--resamples 99 --out one", "stability").stdout
    assert len(pd.read_csv("one/case_dropping.csv")) == 45
    (tables, samples), groups = omics, {}
    for name, part in tables["mrna"].groupby(samples["group"]):
        part.corr().to_csv(f"{name}.csv")
        groups[name] = ew.Correlations(part.corr(), n=80)
    printed = CliRunner().invoke(
        app, ["compare", "a.csv", "b.csv", "--sizes", "80,80", "--method", "lrt", "--json"]
    )
    assert json.loads(printed.stdout)["edges"][0]["pvalue"] == pytest.approx(
        lrt(groups).edges["pvalue"][0]
    )
    assert "--method lrt" in CliRunner().invoke(app, ["compare", "a.csv", "b.csv"]).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--wald", "--wald is for --method lrt"),
        ("--method debiased --gamma 0", "--gamma is for --method permutation or lrt or bootstrap"),
        ("--between mrna,protien", "Did you mean 'protein'"),
        ("--layer extra.csv", "NAME=FILE"),
        ("samples.csv", "either data files"),
    ],
)
def test_the_command_refuses(command, flags, message):
    printed = command(f"--group group {flags}")
    assert (printed.exit_code, message in printed.stderr) == (2, True)


def test_the_adrenocortical_layers_are_joined_by_id(shared):
    folder = shared("data/acc_tcga")
    layers = ew.Layers(
        {n: folder / f"{n}.csv" for n in ("mrna", "mirna", "protein")}, folder / "samples.csv"
    )
    options = {"covariates": ["age_years", "sex"], "edges": ew.Between("mrna", "protein")}
    result = ew.debiased_test(layers, "subtype", classic=True, **options)
    assert result.diagnostics["n"].tolist() == [24, 21]
    assert (len(result.edges), (result.edges["node_a"] == result.edges["node_b"]).sum()) == (
        198 * 33,
        33,
    )
