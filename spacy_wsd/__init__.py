"""Word sense disambiguation for modern and Classical Chinese, as spaCy components."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import WsdError
from .pipeline import registry  # noqa: F401  Registers the factories.
from .pipeline.assembly import add_to
from .pipeline.spans import make_span

if TYPE_CHECKING:
    from .report.page import render
    from .workflow.convert import convert
    from .workflow.evaluation import evaluate
    from .workflow.explaining import explain
    from .workflow.packaging import package
    from .workflow.selecting import select
    from .workflow.suggestion import suggest
    from .workflow.tag_files import tag_files
    from .workflow.tagging import tag
    from .workflow.training import train
    from .workflow.validation import audit

# Imported when first used, since spaCy imports this package for every pipeline that it loads.
_LAZY = {
    "audit": "workflow.validation",
    "convert": "workflow.convert",
    "evaluate": "workflow.evaluation",
    "explain": "workflow.explaining",
    "package": "workflow.packaging",
    "render": "report.page",
    "select": "workflow.selecting",
    "suggest": "workflow.suggestion",
    "tag": "workflow.tagging",
    "tag_files": "workflow.tag_files",
    "train": "workflow.training",
}
__all__ = [
    "WsdError",
    "add_to",
    "audit",
    "convert",
    "evaluate",
    "explain",
    "make_span",
    "package",
    "render",
    "select",
    "suggest",
    "tag",
    "tag_files",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_LAZY[name]}", __name__), name)
