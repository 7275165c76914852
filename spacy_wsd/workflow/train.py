"""`train`: fit, cross-validate and save."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..features.encoded import EncoderFeatures
from ..features.hub_encoder import use_gpu
from ..formats.records import Options
from ..model.sense_model import SenseModel
from ..pipeline.assembly import assemble, disambiguator_of
from ..report.page import write_report
from ..util.errors import WsdError
from ..util.memory import rare_collection
from .config import load_config, sections_of
from .corpus import read_corpus
from .fitting import Fitting, Settings
from .models import check_destination, check_keeps_words, save_model
from .outputs import check_replaceable
from .reading import Source, listed
from .terms import terms_of
from .unlabelled import taught_texts
from .validation import cross_validated


def train(
    corpus: Source | None = None,
    output: str | Path | None = None,
    *,
    inventory: str | Path | Sequence[str | Path] | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    encoder: str | Path | None = None,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    unlabelled: Source | None = None,
    teacher: str | Path | None = None,
    accept_guesses: bool = False,
    cross_validate: bool = False,
    report: str | Path | None = None,
    on_summary: Callable[[dict[str, Any]], None] | None = None,
    gpu: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> Language:
    """Convert, select and fit, and return the pipeline.

    corpus: A file, several files, or rows of the JSONL form. A later file's label wins.
    output: The folder to save the model in.
    inventory: One or more files of words, senses, glosses and examples.
    preset, config: The components, by name or from a file. The default is "standard".
    overrides: Settings to change, such as {"components.wsd.threshold": 0.8}.
    encoder: "builtin", a folder from `pretrain`, or a Hugging Face hub id or folder.
    base: The spaCy pipeline that annotates the text, and that ships in the model.
    gold_tokens: Use the corpus's own tokens and tags, to reproduce a paper.
    unlabelled: A file or folder, or a list of Paths and texts, for a teacher to label.
    teacher: That teacher's Hugging Face hub id or folder.
    accept_guesses: Take the answers that `tag` wrote as labels.
    cross_validate: Put an estimate of the accuracy in `nlp.meta["cross_validation"]`.
    report: Also write that estimate here, as an HTML page.
    on_summary: Is given a summary of the corpus, with any estimate under "metrics".
    gpu: Run a Hugging Face encoder on the GPU.
    force: Replace an output even if something of the user's would be lost.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    options = Options(
        format, encoding, key, text_column, sense_column, word_column, sheet, sense_key
    )
    settings = Settings(preset, config, base, gold_tokens, encoder, overrides)
    corpus = [] if corpus is None else listed(corpus)
    if not corpus and not inventory:
        raise WsdError("Give a corpus, or an --inventory with glosses or example sentences.")
    if (teacher and not unlabelled) or (unlabelled and gold_tokens):
        raise WsdError("--teacher needs --unlabelled, which cannot go with --gold-tokens.")
    _check_outputs(output, report, [*corpus, inventory, key, config], force)
    if gpu:
        use_gpu()
    if unlabelled and not teacher and _is_for_teacher(settings):
        settings, teacher = replace(settings, encoder=None), encoder
    with rare_collection():
        gold = read_corpus(corpus, options, inventory).gold(
            accept_guesses, bool(inventory) and not corpus
        )
        fitting = Fitting(settings.config_for(gold), gold)
        if output and not force:
            check_keeps_words(Path(output), *fitting.words())
        reading = Options(encoding=encoding, text_column=text_column)
        fitting.fit(taught_texts(gold, unlabelled, teacher, reading) if unlabelled else ())
        results = cross_validated(fitting) if cross_validate or report else None
    summary, components, base = gold.summary(), fitting.components, fitting.base
    summary["has_only_examples"] = all("example" in t for own in gold.records for t in own.targets)
    del fitting, gold  # The base is about to load again.
    nlp, terms = assemble(components, base), terms_of(listed(inventory or []))
    nlp.meta.update(terms.meta)
    disambiguator, metrics = disambiguator_of(nlp), results.metrics() if results else None
    if metrics and metrics["coverage"]:
        scores = {"micro": metrics["micro"], "macro": metrics["macro"]}
        nlp.meta["cross_validation"] = {**scores, "baseline": metrics["baseline"]["micro"]}
    if results and report:
        write_report(
            report, results, disambiguator, "Five-fold cross-validation on the training corpus"
        )
    elif report:
        summary["notes"].append("There are no labels to test the model on, so there is no report.")
    if output:
        save_model(nlp, output, terms.notice)
    if on_summary:
        on_summary(
            summary | _senses_summary(disambiguator.members[-1].model) | {"metrics": metrics}
        )
    return nlp


def _check_outputs(
    output: str | Path | None, report: str | Path | None, inputs: list[Any], force: bool
) -> None:
    check_replaceable(report, "page", inputs=inputs, force=force)
    if output:
        check_destination(output, force)
        if report and Path(report).resolve().is_relative_to(Path(output).resolve()):
            raise WsdError(f"{report}: is inside the model's folder, which saving replaces.")


def _is_for_teacher(settings: Settings) -> bool:
    """A large `encoder` is the teacher's, where the model has no large one of its own."""
    if not settings.encoder or EncoderFeatures(str(settings.encoder)).is_small:
        return False
    return not sections_of(load_config(settings.preset, settings.config), "Transformer")


def _senses_summary(model: SenseModel) -> dict[str, Any]:
    entries = model.lexicon.entries.values()
    return {
        "known_words": len(entries),
        "known_senses": sum(len(entry.senses) for entry in entries),
        "gloss_only": sum(list(entry.priors).count(0) for entry in entries),
        "unlearnt": sum(map(len, model.lexicon.unlearnt.values())),
        "reads_glosses_well": model.has_large_encoder,
    }
