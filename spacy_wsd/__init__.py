"""Word sense disambiguation for modern and Classical Chinese, as spaCy components."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .util.errors import WsdError

if TYPE_CHECKING:
    from .pipeline.spans import make_span
    from .report.doc_page import render
    from .workflow.add_to import add_to
    from .workflow.agree import agree
    from .workflow.audit import audit
    from .workflow.convert import convert
    from .workflow.count import count
    from .workflow.draft import draft
    from .workflow.evaluate import evaluate
    from .workflow.explain import explain
    from .workflow.label import label
    from .workflow.load import load
    from .workflow.package import package
    from .workflow.pretrain import pretrain
    from .workflow.select import select
    from .workflow.senses import senses
    from .workflow.suggest import suggest
    from .workflow.tag import tag
    from .workflow.tag_files import tag_files
    from .workflow.train import train

__version__ = "0.3.0"
__all__ = [
    "WsdError",
    "add_to",
    "agree",
    "audit",
    "convert",
    "count",
    "draft",
    "evaluate",
    "explain",
    "label",
    "load",
    "make_span",
    "package",
    "pretrain",
    "render",
    "select",
    "senses",
    "suggest",
    "tag",
    "tag_files",
    "train",
]
_OUTSIDE_WORKFLOW = {
    "make_span": "pipeline.spans",
    "render": "report.doc_page",
}


def __getattr__(name: str) -> Any:
    """A function is imported when it is first used, so that the commands start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _OUTSIDE_WORKFLOW.get(name, f"workflow.{name}")
    return getattr(import_module(f".{module}", __name__), name)


if "spacy" in sys.modules:  # For `doc._.senses` on Docs that no component of this process wrote.
    import_module(".pipeline.registry", __name__)
