"""`train`: fit, cross-validate and save."""

from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..util.atomic import refuse_to_overwrite
from ..util.errors import WsdError
from ..pipeline.assembly import assemble
from ..report.page import HTML_SUFFIXES, write_report
from .corpus import Source
from .fitting import fit
from .models import check_destination, save_model
from .validation import cross_validated


class Trained(NamedTuple):
    nlp: Language
    summary: dict[str, Any]  # Of the corpus.
    metrics: dict[str, Any]  # Of cross-validation.


def train(corpus: Source, output: str | Path | None = None, **settings: Any) -> Language:
    """Convert, select and fit. Returns the pipeline, and saves it if `output` is given.

    `settings` are preset or config, base or gold_tokens, inventory, accept_guesses, encoder,
    overrides, report, cross_validate, and the options for reading files.
    """
    return run_training(corpus, output, **settings).nlp


def run_training(
    corpus: Source,
    output: str | Path | None = None,
    *,
    report: str | Path | None = None,
    cross_validate: bool = False,
    **settings: Any,
) -> Trained:
    if output:
        check_destination(output)
    refuse_to_overwrite(report, [], only=HTML_SUFFIXES)
    if output and report and Path(report).resolve().is_relative_to(Path(output).resolve()):
        raise WsdError(f"{report}: is inside the model's folder, which saving replaces.")
    fitted = fit(corpus, **settings)
    results = cross_validated(fitted) if cross_validate or report else None
    summary, components, base = fitted.corpus.summary(), fitted.components, fitted.base
    del fitted  # Its Docs are much of the memory, and the base is about to load again.
    nlp, metrics = assemble(components, base), results.metrics() if results else {}
    if results:
        own = {"micro": metrics["micro"], "macro": metrics["macro"]}
        nlp.meta["cross_validation"] = {**own, "baseline": metrics["baseline"]["micro"]}
    if results and report:
        write_report(report, results, nlp, "Five-fold cross-validation on the training corpus")
    if output:
        save_model(nlp, output)
    return Trained(nlp, summary, metrics)
