"""The commands: arguments and printing only."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import spacy_wsd

from . import progress
from .errors import WsdError
from .formats.files import OUTPUTS, READERS, extension
from .formats.marks import find_targets
from .formats.records import Record
from .report import terminal
from .report.terminal import counted
from .workflow.config import presets
from .workflow.training import run_training

app = typer.Typer(
    help="Word sense disambiguation for modern and Classical Chinese.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Corpora = Annotated[
    list[Path], Argument(metavar="CORPUS...", help="Labelled files, in any format.")
]
Model = Annotated[
    str, Argument(metavar="MODEL", help="A model's folder, or its installed package.")
]
Report = Annotated[Path | None, Option(help="Write an HTML report here.")]
Limit = Annotated[int, Option("--limit", "-n", min=1, help="How many rows.")]


def _output(meaning: str) -> Any:
    return Option("--output", "-o", help=meaning)


# Options that several commands share, which reach each as keyword arguments.
_FILES = {
    "format": (str, f"Overrides the format: {', '.join(READERS)}."),
    "encoding": (str, "Overrides the detected encoding."),
    "key": (Path, "A key file with the senses of Senseval instances."),
    "text_column": (str, "A table's sentence column."),
    "sense_column": (str, "A table's sense column."),
    "word_column": (str, "A table's word column."),
    "sheet": (str, "The sheet of a workbook."),
    "sense_key": (str, "CoNLL-U's MISC key for the sense (default: Sense)."),
}
_GUESSES = {"accept_guesses": (bool, "Take targets with `probs`, which `tag` wrote, as gold.")}
_INVENTORY = {"inventory": (Path, "A table or JSONL of word, sense, gloss and examples.")}
_BASE = {
    "base": (str, "The pipeline that annotates the text, such as zh_core_web_sm (default: none)."),
    "gold_tokens": (bool, "Use the corpus's own tokens and tags, to reproduce a paper."),
}
_CONFIG = {
    "preset": (str, f"One of {', '.join(presets())} (default: fast)."),
    "config": (Path, "A config file instead of a preset."),
    "encoder": (str, "The hub id or folder of the encoder, for transformer and cascade."),
    "set": (list[str], "Change a setting, as in components.wsd.threshold=0.8."),
}


def command(*groups: dict[str, tuple[Any, str]]) -> Callable[[Callable], None]:
    """Registers a command that takes the groups' options. Only those given are passed on."""
    shared = {name: spec for group in groups for name, spec in group.items()}

    def register(function: Callable[..., Iterable[str]]) -> None:
        def run(**values: Any) -> None:
            values = {key: value for key, value in values.items() if value or key not in shared}
            # project.yml cannot leave an option out, so it gives "none".
            values = {
                k: v for k, v in values.items() if k not in ("key", "inventory") or str(v) != "none"
            }
            if "set" in values:
                values["overrides"] = dict(map(_setting, values.pop("set")))
            with progress.shown():
                lines = list(function(**values))
            terminal.show(lines)

        parameters = [*signature(function).parameters.values()]
        parameters = [own for own in parameters if own.kind != own.VAR_KEYWORD]
        for name, (kind, meaning) in shared.items():
            option = Option(f"--{name.replace('_', '-')}", help=meaning)
            annotation: Any = Annotated[kind | None, option]
            parameters.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            )
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {own.name: own.annotation for own in parameters}
        app.command(function.__name__, help=function.__doc__)(run)

    return register


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise WsdError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


@command(_BASE, _INVENTORY, _GUESSES, _FILES)
def convert(
    corpus: Corpora,
    output: Annotated[Path, _output(f"The file to write: .spacy, .{', .'.join(OUTPUTS)}.")],
    **options: Any,
) -> Iterable[str]:
    """Write a corpus in another format, and summarise it."""
    yield from terminal.corpus_summary(spacy_wsd.convert(corpus, output, **options))
    yield f"Wrote {output}"


@command(_CONFIG, _BASE, _GUESSES, _FILES)
def select(
    corpus: Corpora,
    output: Annotated[Path, _output("The config to write.")],
    method: Annotated[str | None, Option(help="weights or greedy (default: the preset's).")] = None,
    n0: Annotated[int | None, Option(help="Greedy: try all subsets of this size first.")] = None,
    seed: Annotated[int | None, Option(help="Greedy: the seed of the 3:1 split.")] = None,
    delta: Annotated[float | None, Option(help="Greedy: stop after two falls below this.")] = None,
    **options: Any,
) -> Iterable[str]:
    """Choose the templates, and write a complete config for `spacy train`."""
    greedy = {k: v for k, v in {"n0": n0, "seed": seed, "delta": delta}.items() if v is not None}
    yield from terminal.selection(
        spacy_wsd.select(corpus, output, method=method, greedy=greedy, **options)
    )
    yield f"Wrote {output}"


@command(_CONFIG, _BASE, _INVENTORY, _GUESSES, _FILES)
def train(
    output: Annotated[Path, _output("The model's folder.")],
    corpus: Annotated[
        list[Path] | None, Argument(metavar="CORPUS...", help="Labelled files. A later label wins.")
    ] = None,
    report: Report = None,
    **options: Any,
) -> Iterable[str]:
    """Convert, select and fit, and estimate the accuracy by cross-validation."""
    if not corpus and "inventory" not in options:
        raise WsdError("Give a corpus, or an --inventory with example sentences.")
    _, summary, metrics = run_training(
        corpus or [], output, report=report, cross_validate=True, **options
    )
    yield from terminal.corpus_summary(summary, per_word=False)
    yield f"Saved the model to {output}"
    if not metrics["coverage"]:
        yield "There are too few sentences to cross-validate."
        return
    yield "Cross-validated accuracy (5 folds):"
    yield from terminal.scores(metrics)


@command(_GUESSES, _FILES)
def evaluate(
    model: Model,
    corpus: Corpora,
    output: Annotated[Path | None, _output("Write the metrics here as JSON.")] = None,
    report: Report = None,
    **options: Any,
) -> Iterable[str]:
    """Score a model on a labelled corpus, beside the most frequent sense."""
    return terminal.evaluation(
        spacy_wsd.evaluate(model, corpus, output=output, report=report, **options)
    )


@command()
def package(
    model: Model,
    output: Annotated[Path, _output("The folder for the wheel.")],
    name: Annotated[str | None, Option(help="It will load as zh_NAME (default: wsd).")] = None,
    version: Annotated[str | None, Option(help="The package's version.")] = None,
) -> Iterable[str]:
    """Build a wheel that installs the model as a package."""
    wheel = spacy_wsd.package(model, output, name=name, version=version)
    yield f'Wrote {wheel}\nInstall it with pip, then: spacy.load("{wheel.name.split("-")[0]}")'


@command(_FILES)
def tag(
    model: Model,
    source: Annotated[Path, Argument(metavar="INPUT", help="Text, a corpus, or a folder of them.")],
    output: Annotated[Path | None, _output("A file or folder (default: JSONL on stdout).")] = None,
    threshold: Annotated[float | None, Option(help="Abstain below this probability.")] = None,
    n_process: Annotated[int, Option(help="How many processes; -1 for every core.")] = 1,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    to: Annotated[str, Option(help="The extension of a folder's outputs.")] = "jsonl",
    **options: Any,
) -> Iterable[str]:
    """Find the targets in text, or answer the given ones."""
    tally = spacy_wsd.tag_files(
        model,
        source,
        output,
        threshold=threshold,
        n_process=n_process,
        scheduler=scheduler,
        to=to,
        **options,
    )
    lines = [*terminal.sense_counts(tally.senses), *terminal.left_out(tally.skipped)]
    if tally.files:
        earlier = f" ({tally.already_done} done earlier)" if tally.already_done else ""
        files = f" in {counted(tally.files, 'file')}{earlier}" if source.is_dir() else ""
        lines.append(
            f"{counted(tally.senses.total(), 'target')} in {counted(tally.texts, 'text')}{files}."
        )
    if output and (to if source.is_dir() else extension(output)) in ("conllu", "key"):
        lines.append("This format cannot mark a guess: `train` would take these senses as gold.")
    if tally.errors or not output:  # Standard output may be taken by the rows.
        terminal.show(lines, to_stderr=True)
    if tally.errors:
        raise WsdError("\n".join(tally.errors))
    return lines if output else []


@command()
def explain(
    model: Model,
    text: Annotated[
        str, Argument(metavar="TEXT", help="To choose the target, mark it with <head>.")
    ],
    limit: Annotated[int, Option("--limit", "-n", min=0, help="Lines of evidence for each.")] = 8,
    as_json: Annotated[bool, Option("--json", help="Print all the evidence as JSON.")] = False,
) -> Iterable[str]:
    """Show each target's distribution, and the evidence for its sense."""
    row: dict[str, Any] = {"text": text}
    if "<head>" in text:
        text, ranges = find_targets(Record.at("TEXT", {}), text, "")
        row = {"text": text, "targets": [{"start": start, "end": end} for start, end in ranges]}
    explanations = spacy_wsd.explain(model, row)
    if as_json:
        return [json.dumps([asdict(own) for own in explanations])]
    lines = [line for own in explanations for line in terminal.explanation(own, limit)]
    return lines or ["The text has none of the model's words."]


@command(_FILES)
def suggest(
    paths: Annotated[
        list[str],
        Argument(metavar="[MODEL] TEXTS...", help="A model, then files or folders of text."),
    ],
    output: Annotated[Path, _output("The sheet to write, such as todo.xlsx.")],
    words: Annotated[
        Path | None, Option(help="A word list or inventory, in place of MODEL.")
    ] = None,
    limit: Limit = 100,
    **options: Any,
) -> Iterable[str]:
    """Pick the occurrences most worth labelling."""
    model, texts = (None, paths) if words else (paths[0], paths[1:])
    if not texts:
        raise WsdError("Give a model and then the texts, or the texts and --words.")
    rows = spacy_wsd.suggest(
        model, list(map(Path, texts)), output, words=words, limit=limit, **options
    )
    yield f"Wrote {len(rows)} rows to {output}. Fill in the sense column, then give it to `train`."


@command(_CONFIG, _BASE, _INVENTORY, _GUESSES, _FILES)
def audit(
    corpus: Corpora,
    output: Annotated[Path | None, _output("Also write a sheet for corrections.")] = None,
    limit: Limit = 50,
    **options: Any,
) -> Iterable[str]:
    """List the labels that cross-validation most doubts."""
    rows = spacy_wsd.audit(corpus, output, limit=limit, **options)
    if not rows:
        return ["Cross-validation doubts no label."]
    return terminal.concordance(rows, ["current", "guess", "confidence", "place"])


def main() -> None:
    try:
        app(prog_name="spacy-wsd")
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (WsdError, OSError) as error:
        terminal.show([f"Error: {error}"], to_stderr=True)
        sys.exit(1)
