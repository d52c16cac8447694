"""A methods paragraph for a paper, written from what really ran."""

from collections.abc import Callable, Iterator

from edgewise.report import methods_bayes, methods_over_time, methods_power, methods_tests
from edgewise.report.references import cited_in
from edgewise.report.sensitivity import is_unanswerable
from edgewise.results.result import Result

_SENTENCES: dict[str, Callable[[Result], Iterator[str]]] = {
    "permutation": methods_tests.permutation,
    "lrt": methods_tests.likelihood_ratio,
    "bootstrap": methods_tests.bootstrap,
    "stability": methods_tests.stability,
    "debiased": methods_tests.debiased,
    "bayes": methods_bayes.bayes,
    "temporal": methods_over_time.temporal,
    "dynamics": methods_over_time.dynamics,
    "power": methods_power.power,
}


def methods_text(result: Result) -> str:
    """The paragraph, then the works that it cites, one a line."""
    text = paragraph(result)
    works = cited_in(text)
    return "\n\n".join([text, "References", "\n".join(works)]) if works else text


def paragraph(result: Result) -> str:
    settings = result.settings
    # A seed that is on record need not have been used.
    drawn = settings.get("n_resamples") != 0 and "seed" in settings
    drawn &= not settings.get("exact") or settings["method"] == "bootstrap"
    seed = f", with random seed {settings['seed']}" if drawn or settings.get("subsamples") else ""
    software = f"The analysis was run in edgewise {settings['version']}{seed}."
    overlap = ["The groups' answers overlapped too little for the test to give an answer."]
    sentences = _SENTENCES[settings["method"]](result)
    return " ".join([*sentences, *overlap * is_unanswerable(result), software])
