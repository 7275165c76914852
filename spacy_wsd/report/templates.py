"""The HTML templates, which escape all that they are given."""

from functools import cache
from pathlib import Path
from typing import Any

from ..util.atomic import replacing


@cache
def template(name: str) -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("spacy_wsd.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{100 * share:.1f}"
    return environment.get_template(f"{name}.jinja")


def write_page(path: str | Path, name: str, **values: Any) -> None:
    with replacing(path, is_noted=True) as draft:
        draft.write_text(template(name).render(**values), "utf-8", errors="replace")
