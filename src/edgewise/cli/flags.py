"""Between the library's options and the command's flags."""

import ast
import csv
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import edgewise as ew
from edgewise.errors import InputError, require_choice

METHODS = {
    "permutation": "permutation_test",
    "lrt": "likelihood_ratio_test",
    "bootstrap": "bootstrap_test",
    "debiased": "debiased_test",
    "bayes": "bayes_test",
    "temporal": "temporal_test",
}
_RENAMED = {
    "n_resamples": "resamples",
    "rng": "seed",
    "n_jobs": "jobs",
    "client": "scheduler",
    "n_datasets": "datasets",
}
_KEYWORDS = {flag: keyword for keyword, flag in _RENAMED.items()}
_TUNING = ("gamma", "rule", "correlation")
_NO_OPTIONS = {
    "files",
    "recordings",
    "layer",
    "samples",
    "sizes",
    "method",
    "between",
    *_TUNING,
}
_LISTS = (
    "groups",
    "variables",
    "exclude",
    "waves",
    "strata",
    "covariates",
    "measures",
    "nodes",
    "missing_codes",
    "outcome",
    "channels",
    "tests",
)


def items(flag: Sequence[str] | None) -> list[str] | None:
    """A flag's comma-separated values. Double quotes protect a comma in a name."""
    if flag is None:
        return None
    return [
        item.strip()
        for row in csv.reader(flag, skipinitialspace=True)
        for item in row
        if item.strip()
    ]


def pairs(flag: Sequence[str] | None, name: str, mark: str, example: str) -> list[tuple[str, str]]:
    found = []
    for item in items(flag) or []:
        # An edge may be written as it is printed, for names such as PC 34:1.
        left, _, right = item.rpartition(" -- " if name == "edges" and " -- " in item else mark)
        if not left or not right:
            raise InputError(f"--{name} takes pairs such as {example}; got {item!r}.")
        found.append((left.strip(), right.strip()))
    return found


def number_or_pairs(flag: Sequence[str], name: str) -> float | dict[str, float]:
    try:
        if len(flag) == 1 and "=" not in flag[0]:
            return float(flag[0])
        return {node: float(cut) for node, cut in pairs(flag, name, "=", "sleep=2")}
    except ValueError:
        given = ",".join(flag)
        raise InputError(
            f"--{name} takes a number, or pairs such as sleep=2; got {given!r}."
        ) from None


def communities_from(flag: Sequence[str] | None) -> dict[str, list[str]] | None:
    members = defaultdict(list)
    for node, community in pairs(flag, "communities", "=", "sleep=body"):
        members[community].append(node)
    return dict(members) or None


def _numbers(flag: str, name: str) -> list[float]:
    try:
        return [float(item) for item in items([flag]) or [] if item != "none"]
    except ValueError:
        raise InputError(f"--{name} takes numbers between commas; got {flag!r}.") from None


def prior_from(flag: str) -> Any:
    name, _, rest = flag.partition(":")
    name, numbers = name.replace("-", "_"), _numbers(rest, "difference-prior")
    makers: dict[tuple[str, int], Callable[..., Any]] = {
        ("bernoulli", 1): ew.Bernoulli,
        ("beta_bernoulli", 2): ew.BetaBernoulli,
        ("stochastic_block", 4): lambda a, b, c, d: ew.StochasticBlock((a, b), (c, d)),
    }
    if numbers and (name, len(numbers)) not in makers:
        raise InputError(
            "--difference-prior takes bernoulli:P, beta_bernoulli:A,B or stochastic_block:A,B,A,B; "
            f"got {flag!r}."
        )
    return makers[name, len(numbers)](*numbers) if numbers else name


def _bands(flag: str) -> dict[str, Any]:
    named = (item.partition("=") for item in items([flag]) or [])
    return {name: _numbers(ends.replace("-", ","), "bands") or name for name, _, ends in named}


def _components(flag: str) -> Any:
    chosen = [] if flag == "auto" else pairs([flag], "ica", "=", "S01=0+3, or auto")
    return {
        person: list(map(int, _numbers(own.replace("+", ","), "ica"))) for person, own in chosen
    } or flag


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "communities": communities_from,
    "difference_prior": prior_from,
    "check_scales": lambda flag: _numbers(flag, "check-scales"),
    "thresholds": lambda flag: _numbers(flag, "thresholds"),
    "n": lambda flag: _numbers(",".join(flag), "n"),
    "bands": _bands,
    "ica": _components,
}


def edges_from(flag: Sequence[str] | None, between: Sequence[str] | None) -> Any:
    if between is not None:
        if flag is not None or len(names := items(between) or []) != 2:
            raise InputError("--between takes two layers or communities, in place of --edges.")
        return ew.Between(*names)
    if flag is not None and (word := ",".join(flag).replace("-", "_")) in ("all", "cross_layer"):
        return word
    return flag and pairs(flag, "edges", ":", "sleep:worry, or cross_layer")


def data_from(
    files: Sequence[Path] | None,
    layers: Sequence[str] | None,
    samples: Path | None,
    sizes: Sequence[str] | None,
) -> tuple[Any, list[Path]]:
    """The library's `data`, and every file that it reads."""
    if bool(files) == bool(layers) or (samples and not layers) or (sizes and layers):
        raise InputError("Give either data files, or --layer NAME=FILE with --samples FILE.")
    named = [_layer(layer) for layer in layers or []]
    paths = [*(files or []), *(path for _, path in named)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same file is given twice.")
    if named:
        if len(dict(named)) < len(named):
            raise InputError("Two layers have the same name.")
        return ew.Layers(dict(named), samples), [*paths, *filter(None, [samples])]
    stems_differ = len({path.stem.casefold() for path in paths}) == len(paths)
    groups = {path.stem if stems_differ else str(path): path for path in paths}
    if counts := items(sizes):
        if len(counts) != len(paths) or not all(count.isdecimal() for count in counts):
            raise InputError("--sizes takes one whole number for each file, in their order.")
        by_group = zip(groups.items(), counts, strict=True)
        return {name: ew.Correlations(path, n=int(n)) for (name, path), n in by_group}, paths
    return groups if len(paths) > 1 else paths[0], paths


def _layer(flag: str) -> tuple[str, Path]:
    name, _, file = flag.partition("=")
    if not name.strip() or not file:
        raise InputError(f"--layer takes NAME=FILE, such as mrna=mrna.csv; got {flag!r}.")
    return name.strip(), Path(file)


def options_for(function: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for the flags that were given, so that defaults are the library's alone."""
    accepted = _keywords(function)
    flags = {flag: value for flag, value in given.items() if value is not None}
    options = {_KEYWORDS.get(flag, flag): v for flag, v in flags.items() if flag not in _NO_OPTIONS}
    options |= {name: items(flags[name]) for name in _LISTS if name in flags}
    options |= {
        name: number_or_pairs(flags[name], name)
        for name in ("cutoff", "reference")
        if name in flags
    }
    for name, parse in _PARSERS.items():
        options |= {name: parse(flags[name])} if name in flags else {}
    if "types" in flags:
        options["types"] = dict(pairs(flags["types"], "types", "=", "age=continuous"))
    if chosen := edges_from(flags.get("edges"), flags.get("between")):
        options["edges"] = chosen
    if "sizes" in flags and function != METHODS["lrt"]:
        raise InputError("--sizes is for --method lrt.")
    tuning = {name: flags[name] for name in _TUNING if name in flags}
    for name in [*options, *tuning]:
        keyword = "estimator" if name in tuning else name
        if keyword not in accepted:
            methods = [method for method, other in METHODS.items() if keyword in _keywords(other)]
            flag = "--unweighted" if name == "weighted" else _flag(name)
            raise InputError(f"{flag} is for --method {' or '.join(methods)}.")
    if tuning or "estimator" in flags:
        name = flags.get("estimator", accepted["estimator"].default)
        options["estimator"] = estimator_from(name, tuning)
    return options


def _keywords(function: str) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(attrgetter(function)(ew)).parameters


def estimator_from(name: str, given: Mapping[str, Any]) -> Any:
    from edgewise.estimators.choose import BY_NAME

    name = name.replace("-", "_")
    require_choice("estimator", name, ["auto", *BY_NAME])
    if name == "auto" and "correlation" in given:
        name = "glasso"  # the only one of its choices that starts from correlations
    for option in given:
        takers = [n for n, kind in BY_NAME.items() if option in inspect.signature(kind).parameters]
        if name not in takers:
            raise InputError(f"--{option} needs --estimator {' or '.join(takers)}.")
    return BY_NAME[name](**given) if given else name


def _flag(keyword: str) -> str:
    return "--" + _RENAMED.get(keyword, keyword).replace("_", "-")


def _as_flag_value(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={kind}" for name, kind in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def in_flags(message: str) -> str:
    """Reword the library's `option=value` as the command's `--option value`."""

    def reword(match: re.Match[str]) -> str:
        try:
            value = _as_flag_value(ast.literal_eval(match[2] or "''"))
        except (SyntaxError, ValueError):  # the backticks are part of a user's own text
            return match[0]
        flag = _flag(match[1])
        value = "" if value == "True" else value
        return f'{flag} "{value}"' if re.search(r"[ ']", value) else f"{flag} {value}".strip()

    for method, function in METHODS.items():
        message = message.replace(f"`{function}`", f"--method {method}")
    message = message.replace("`Correlations(matrix, n=200)`", "--sizes 200,150")
    message = message.replace("`Layers`", "--layer").replace("`Between`", "--between")
    return re.sub(r"`(\w+)=([^`]*)`", reword, message)
