"""The report: one HTML file that needs nothing else."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from edgewise.errors import counted
from edgewise.report import methods_text, page_figures, page_tables, privacy, sensitivity
from edgewise.report.references import cited_in
from edgewise.results.result import Result

_TITLES = {
    "permutation": "Network comparison by permutation",
    "lrt": "Network comparison by likelihood ratio",
    "bootstrap": "Network comparison by bootstrap",
    "debiased": "Network comparison with many features",
    "bayes": "Bayesian network comparison",
    "stability": "Stability of a network",
    "temporal": "Comparison of diary networks",
    "dynamics": "Dynamics of EEG networks",
    "power": "Power analysis",
}
_LEAD = re.compile(r"[A-Z][a-z ,-]{2,50}:(?= )")
_OPTION = re.compile(r"`([a-z_]+(?:=[^`]*|_test))`")


def html(result: Result) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"lead": _lead_and_rest, "around_options": _OPTION.split}
    assets, shown = files(__package__) / "assets", privacy.without_people(result)
    script, methods = (assets / "page.js").read_text("utf-8"), methods_text.paragraph(result)
    figures = page_figures.drawn(shown)
    return environment.get_template("page.html").render(
        title=_TITLES[result.settings["method"]],
        facts=_facts(result),
        summary=shown.summary,
        unreliable=sensitivity.is_unanswerable(result)
        or not result.settings.get("converged", True),
        listwise=result.settings.get("missing") == "listwise" and len(result.description),
        notes=shown.notes,
        sensitivity=list(sensitivity.paragraphs(shown)),
        figures=figures,
        tips=page_tables.edge_tips(shown, sorted({row for own in figures for row in own.edges})),
        tables=page_tables.tables(shown),
        methods=methods,
        references=cited_in(methods),
        settings={name: _spelled(value) for name, value in shown.settings.items()},
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _facts(result: Result) -> list[str]:
    settings, nodes = result.settings, len(next(iter(result.networks.values())).weights)
    facts = [counted(nodes, "node")]
    facts += [counted(len(result.edges), "edge")] * bool(len(result.edges))
    facts += [f"{name} {settings[name]}" for name in ("alpha", "seed") if name in settings]
    return [*facts, f"edgewise {settings['version']}"]


def _lead_and_rest(paragraph: str) -> tuple[str, str]:
    end = found.end() if (found := _LEAD.match(paragraph)) else 0
    return paragraph[:end], paragraph[end:]


def _spelled(setting: Any, most: int = 60) -> str:
    if isinstance(setting, dict):
        setting = [f"{key}: {_spelled(value)}" for key, value in setting.items()]
    if not isinstance(setting, list | tuple):
        return "none" if setting is None else str(setting)
    parts = [
        f"({_spelled(p)})" if isinstance(p, list | tuple) else _spelled(p) for p in setting[:most]
    ]
    return (", ".join(parts) or "none") + f" and {len(setting) - most:,} more" * (
        len(setting) > most
    )
