"""The kernels give the same answers on a generic processor, and compile for Arm.

    python validation/processors.py

Runs every kernel here, and again in a process that compiles them without this processor's vector
instructions. That process also turns all the LLVM code that Numba made of edgewise's functions into
AArch64 object files.
"""

import os
import pickle
import pkgutil
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from llvmlite import binding
from numba.core.codegen import CPUCodeLibrary

import edgewise as ew
from edgewise import kernels, simulate

# Weights are fitted in double precision. Relabellings are in single, where rounding may move a
# rare draw past the observed value.
WEIGHTS, PVALUES = 1e-6, 0.005


def answers():
    """By case: values that must agree, and how closely."""

    def groups(population, n=200):
        return {g: population.sample(n, rng=g) for g in (1, 2)}

    normal = simulate.Gaussian.random(8, 0.4, rng=1)
    scores, ratings = groups(normal), groups(simulate.Gaussian(normal.weights, [-1, 0, 1]))
    binary = groups(simulate.Ising.random(8, 0.4, rng=1))
    holed = {g: t.mask(np.random.default_rng(g).random(t.shape) < 0.05) for g, t in scores.items()}
    options, found = {"n_resamples": 999, "rng": 1, "progress": False}, {}
    results = {
        "glasso": ew.permutation_test(
            scores, measures=["betweenness", "predictability"], **options
        ),
        "ising": ew.permutation_test(binary, **options),
        "mixed": ew.permutation_test(ratings, estimator="mixed", **options),
        "imputed": ew.permutation_test(holed, missing="impute", **options),
        "pairwise": ew.permutation_test(holed, missing="pairwise", **options),
        "bootstrap": ew.bootstrap_test(scores, **options),
        "lrt": ew.likelihood_ratio_test(ratings, estimator=ew.PartialCorrelation("spearman")),
        "debiased": ew.debiased_test(
            groups(simulate.Gaussian.random(40, 0.1, rng=1), 30), **options
        ),
    }
    for kind in ("spearman", "polychoric"):
        results[kind] = ew.permutation_test(ratings, estimator=ew.Glasso(0.5, kind), **options)
    for name, result in results.items():
        found[f"{name}: weights"] = result.edges.filter(regex="^weight_").to_numpy(), WEIGHTS
        found[f"{name}: p-values"] = [*result.tests["pvalue"], *result.edges["pvalue"]], PVALUES

    # Chains part ways at the first rounding, so they agree within their Monte Carlo error.
    bayes = ew.bayes_test(ratings, difference_prior="stochastic_block", rng=1, check_scales=())
    found["bayes: inclusion"] = bayes.edges["inclusion"], 4 * bayes.settings["max_error"]
    dense = simulate.Ising.random(40, 1, rng=1).sample(200, rng=1)
    found["sampler: rows"] = dense, 0
    signals = {f"p{i}": np.random.default_rng(i).normal(size=(6, 2000)) for i in range(6)}
    people = {"id": list(signals), "arm": [0, 1] * 3}
    eeg = ew.dynamics.analyse(
        signals, pd.DataFrame(people), group="arm", sfreq=100, bands=["beta"], **options
    )
    found["recordings: features"] = eeg.features.select_dtypes("number").fillna(0), WEIGHTS
    return found


def recorded_code():
    """A list that fills with LLVM modules, before any processor's back end has changed them."""
    modules, add = [], CPUCodeLibrary.add_ir_module

    def recording(library, module):
        modules.append(str(module))
        add(library, module)

    CPUCodeLibrary.add_ir_module = recording
    return modules


def compile_for_arm(modules):
    idle = []
    for module in pkgutil.iter_modules(kernels.__path__):
        source = import_module(f"edgewise.kernels.{module.name}")
        for name in re.findall(r"@kernel\ndef (\w+)", Path(source.__file__).read_text()):
            idle += [] if getattr(source, name).signatures else [name]
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    triple, size = "aarch64-unknown-linux-gnu", 0
    machine = binding.Target.from_triple(triple).create_target_machine()
    for code in (own := [code for code in modules if "edgewise" in code]):
        unit = binding.parse_assembly(code)
        unit.triple, unit.data_layout = triple, str(machine.target_data)
        size += len(machine.emit_object(unit))
    print(f"Compiled for Arm: {len(own):,} modules, {size:,} bytes", flush=True)
    assert not idle, f"no case runs {idle}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": folder}
        file = Path(folder) / "answers"
        subprocess.run([sys.executable, __file__, file], env=os.environ | generic, check=True)
        theirs = pickle.loads(file.read_bytes())
    gaps = {}
    for name, (values, allowed) in answers().items():
        gap = np.abs(np.array(values, float) - np.array(theirs[name][0], float)).max()
        gaps[name] = gap <= allowed
        print(f"{name}: at most {gap:.1g} apart{'' if gaps[name] else f', more than {allowed}'}")
    sys.exit(not all(gaps.values()))


if __name__ == "__main__":
    if sys.argv[1:]:
        code = recorded_code()
        Path(sys.argv[1]).write_bytes(pickle.dumps(answers()))
        compile_for_arm(code)
    else:
        main()
