"""`train`: fit, cross-validate and save."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpus.learning import learn_anew, learn_more
from ..corpus.losses import check_keeps_labels
from ..corpus.merging import Corpus, read_corpus
from ..corpus.outputs import check_replaceable
from ..corpus.reading import Inputs, listed
from ..corpus.settings import Settings
from ..corpus.terms import terms_of
from ..features.encoded import EncoderFeatures
from ..features.hub_encoder import use_gpu
from ..formats.records import Options
from ..heads.classifier import Recipe
from ..model.disambiguator import Disambiguator
from ..pipeline.assembly import assemble
from ..pipeline.config import load_config, make_trainer, sections_of
from ..pipeline.folders import Model, check_destination, save_model
from ..pipeline.start import Start
from ..report.page import write_report
from ..tagging.unlabelled import Teacher, taught_texts
from ..util.errors import WsdError
from ..util.memory import rare_collection


def train(
    corpus: Inputs | None = None,
    output: str | Path | None = None,
    *,
    inventory: str | Path | Sequence[str | Path] | None = None,
    start: Model | None = None,
    find: str | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    encoder: str | Path | None = None,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    unlabelled: Inputs | None = None,
    teacher: str | Path | Teacher | None = None,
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
    start: A model to add the labels, senses and words to. It is left as it is, unless it is the
        output too.
    find: How the model finds its words, as for `tag`. It is saved, and by default suits the labels.
    preset, config: The components, by name or from a file. The default is "standard".
    overrides: Settings to change, such as {"components.wsd.threshold": 0.8}.
    encoder: "builtin", a folder from `pretrain`, or a Hugging Face hub id or folder.
    base: The spaCy pipeline that annotates the text, and that ships in the model.
    gold_tokens: Use the corpus's own tokens and tags, to reproduce a paper.
    unlabelled: A file or folder, or a list of Paths and texts, for a teacher to label.
    teacher: That teacher's Hugging Face hub id or folder. (A `Teacher` is for `ready-made`.)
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
    settings = Settings(preset, config, base, gold_tokens, encoder, overrides, find)
    corpus = [] if corpus is None else listed(corpus)
    if not corpus and not inventory:
        raise WsdError("Give a corpus, or an --inventory with glosses or example sentences.")
    if (teacher and not unlabelled) or (unlabelled and gold_tokens):
        raise WsdError("--teacher needs --unlabelled, which cannot go with --gold-tokens.")
    if start is not None and (any(astuple(settings)) or unlabelled):
        raise WsdError(
            "--start keeps the model's own settings, so it goes with none of --preset, --config, "
            "--set, --find, --encoder, --base, --gold-tokens and --unlabelled."
        )
    _check_outputs(output, report, [*corpus, inventory, key, config], force)
    if gpu:
        use_gpu()
    if unlabelled and not teacher and _is_for_teacher(settings):
        settings, teacher = replace(settings, encoder=None), encoder
    earlier, guarded = None if start is None else Start(start), None if force else output
    with rare_collection():
        read = read_corpus(
            corpus, options, inventory, known=earlier.model.lexicon if earlier else None
        )
        gold = read.gold(accept_guesses, bool(inventory) and not corpus)
        if earlier:
            _check_losses(guarded, gold, earlier.model.leads[-1].recipe, earlier.model)
            training, finish = learn_more(earlier, gold), earlier.holding
        else:
            chosen = settings.config_for(gold)
            recipe = make_trainer(chosen).learners[0].recipe
            _check_losses(guarded, gold, recipe, None)
            if recipe.skips_names and not unlabelled:
                raise WsdError("`skips_names` is learnt from a teacher, so it needs --unlabelled.")
            reading = Options(encoding=encoding, text_column=text_column)
            teacher = teacher if isinstance(teacher, Teacher) else Teacher(teacher)
            training = learn_anew(
                chosen,
                gold,
                taught_texts(gold, unlabelled, teacher, reading, recipe.skips_names)
                if unlabelled
                else (),
            )
            finish = partial(assemble, chosen["paths"]["base"], chosen["components"])
        results = training.cross_validated() if cross_validate or report else None
        is_untested = cross_validate and not (results or unlabelled or gold.has_written_examples)
        on_examples = training.cross_validated(on_examples=True) if is_untested else None
    model, summary = training.model, gold.summary()
    summary |= _model_summary(model, earlier.model if earlier else None)
    summary["chosen"] = sum(len(record.targets) for record in gold.chosen().records)
    del training, read, gold  # The base is about to load again.
    nlp, terms = finish(model), terms_of(listed(inventory or []))
    nlp.meta.update(terms.meta)
    metrics = results.metrics() if results else None
    nlp.meta.update(_scores("cross_validation", metrics))
    nlp.meta.update(_scores("held_out_examples", on_examples.metrics() if on_examples else None))
    if results and report:
        tested = "new labels" if earlier else "training corpus"
        write_report(report, results, model, f"Five-fold cross-validation on the {tested}")
    elif report:
        summary["notes"].append("There are no labels to test the model on, so there is no report.")
    if output:
        save_model(nlp, output, terms.notice or (earlier.notice if earlier else None))
    if on_summary:
        on_summary(summary | {"metrics": metrics})
    return nlp


def _scores(name: str, metrics: Mapping[str, Any] | None) -> dict[str, Any]:
    if not (metrics and metrics["coverage"]):
        return {}
    scores = {"micro": metrics["micro"], "macro": metrics["macro"]}
    return {name: {**scores, "baseline": metrics["baseline"]["micro"]}}


def _check_losses(
    output: str | Path | None, corpus: Corpus, recipe: Recipe, start: Disambiguator | None
) -> None:
    if output:
        check_keeps_labels(Path(output), corpus, recipe.gloss is not None, start)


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


def _model_summary(model: Disambiguator, start: Disambiguator | None) -> dict[str, Any]:
    lexicon, before = model.lexicon, start.lexicon if start else None
    entries = lexicon.entries.values()
    added = [
        [word, sense]
        for word, entry in lexicon.entries.items()
        if before and word in before.entries and entry is not before.entries[word]
        for sense in entry.senses
        if sense not in before.glosses(word)
    ]
    return {
        "known_words": len(entries),
        "known_senses": sum(len(entry.senses) for entry in entries),
        "gloss_only": sum(list(entry.priors).count(0) for entry in entries),
        "unlearnt": [f"{word} {sense}" for word, own in lexicon.unlearnt.items() for sense in own],
        "one_sense": [
            word
            for word, entry in lexicon.entries.items()
            if entry.reserve and len(entry.senses) == 1
        ],
        "new_senses": added,
        "is_continued": start is not None,
        "reads_glosses_well": any(member.model.has_large_encoder for member in model.members),
    }
