"""The commands: arguments and printing only. Each imports what it needs, so `--help` is quick."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import spacy_wsd

from . import cli_options as o
from .data.inventory import NO_AUTHORITY
from .report import terminal
from .report.agreement import agreeing
from .report.counts import counting
from .report.drafts import drafting, failures
from .report.printing import show
from .util import progress
from .util.errors import WsdError
from .util.wording import counted

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        show([f"spacy-wsd {spacy_wsd.__version__}"])
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Word sense disambiguation for modern and Classical Chinese."""


def _run(function: Callable[..., Any], arguments: Mapping[str, Any], **changes: Any) -> Any:
    """A command's arguments have the names of its function's."""
    values = {**arguments, **changes}
    # project.yml cannot leave an option out, so it gives "none".
    if str(values.get("key")) == "none":
        values["key"] = None
    if values.get("inventory"):
        values["inventory"] = [path for path in values["inventory"] if str(path) != "none"]
    if values.get("overrides"):
        values["overrides"] = dict(map(_setting, values["overrides"]))
    with progress.shown():
        return function(**values)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise WsdError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


@app.command()
def train(
    output: Annotated[Path, o.output_option("The model's folder.")],
    corpus: Annotated[
        list[Path] | None, Argument(metavar="CORPUS...", help="Labelled files. A later label wins.")
    ] = None,
    inventory: o.Inventory = None,
    start: Annotated[
        str | None, Option(metavar="MODEL", help="Add to this model, without its corpus.")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(help="A file or folder of text, for a teacher to label.")
    ] = None,
    teacher: o.Teacher = None,
    find: o.Find = None,
    report: o.Report = None,
    preset: o.Preset = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    encoder: o.Encoder = None,
    base: o.Base = None,
    gold_tokens: o.GoldTokens = False,
    accept_guesses: o.AcceptGuesses = False,
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Make a model from labels or a dictionary, and estimate its accuracy."""
    arguments, summaries = dict(locals()), list[dict]()
    _run(spacy_wsd.train, arguments, cross_validate=True, on_summary=summaries.append)
    show(terminal.training(summaries[0], output))


@app.command()
def tag(
    model: o.Model,
    source: Annotated[
        list[Path], Argument(metavar="TEXTS...", help="Files or folders, or - for stdin.")
    ],
    output: Annotated[Path | None, o.output_option("A file or folder (default: stdout).")] = None,
    words: o.Words = None,
    labels: o.Labels = None,
    inventory: o.Renamings = None,
    threshold: o.Threshold = None,
    find: o.Find = None,
    lines: o.Lines = "auto",
    commentary: o.Commentary = False,
    n_process: o.Processes = 0,
    dropped: Annotated[
        bool, Option("--dropped", help="Also list the matches that were dropped or passed over.")
    ] = False,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    to: Annotated[str, Option(help="The extension of a folder's outputs.")] = "jsonl",
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Find the targets in text, or answer the given ones."""
    tally = _run(spacy_wsd.tag_files, locals(), labels=labels or None)
    is_stdout_taken = output is None or str(output) == "-"
    show(
        terminal.tagging(tally, tally.files > 1 or source[0].is_dir()),
        to_stderr=is_stdout_taken or bool(tally.errors),
    )
    if tally.errors:
        raise WsdError("\n".join(tally.errors))


@app.command()
def explain(
    model: o.Model,
    text: Annotated[
        str, Argument(metavar="TEXT", help="To choose the target, mark it with <head>.")
    ],
    limit: Annotated[int, Option("--limit", "-n", min=0, help="Lines of evidence for each.")] = 8,
    as_json: Annotated[bool, Option("--json", help="Print all the evidence as JSON.")] = False,
    find: o.Find = None,
    gpu: o.Gpu = False,
) -> None:
    """Show each target's distribution, and the evidence for its sense."""
    from .formats.marks import find_targets
    from .formats.records import Record

    row: dict[str, Any] = {"text": text}
    if "<head>" in text:
        text, ranges = find_targets(Record.at("TEXT", {}), text, "")
        row = {"text": text, "targets": [{"start": start, "end": end} for start, end in ranges]}
    with warnings.catch_warnings(record=True) as notes:
        explanations = spacy_wsd.explain(model, row, dropped=True, find=find, gpu=gpu)
    show((str(note.message) for note in notes), to_stderr=True)
    if as_json:
        show([json.dumps([asdict(explanation) for explanation in explanations])])
    else:
        lines = [line for own in explanations for line in terminal.explanation(own, limit)]
        lines += [NO_AUTHORITY] * any(own.is_ready_made for own in explanations)
        show(lines or ["The text has none of the model's words."])


@app.command()
def senses(
    model: o.Model,
    words: Annotated[list[str] | None, Argument(metavar="[WORD...]", help="Default: all.")] = None,
    output: Annotated[Path | None, o.output_option("Write them as an inventory to edit.")] = None,
    force: o.Force = False,
) -> None:
    """Show a model's words, senses and glosses."""
    rows = _run(spacy_wsd.senses, locals(), words=",".join(words) if words else None)
    show(terminal.inventory(rows, output), to_stderr=str(output) == "-")


@app.command()
def draft(
    words: Annotated[
        list[str],
        Argument(metavar="WORDS|INVENTORY...", help="Words with commas, files, or saved replies."),
    ],
    output: Annotated[Path | None, o.output_option("The inventory to write.")] = None,
    llm: Annotated[
        str | None, Option(metavar="NAME", help="The model to call. Without it, print a prompt.")
    ] = None,
    url: Annotated[
        str | None, Option(help="Its OpenAI-compatible server. The key is SPACY_WSD_API_KEY.")
    ] = None,
    classical: Annotated[bool, Option("--classical", help="Ask for Classical Chinese.")] = False,
    encoding: o.Encoding = None,
    force: o.Force = False,
) -> None:
    """Have a language model write senses and examples."""
    drafted = _run(spacy_wsd.draft, locals())
    show(drafted.prompt.splitlines())
    is_stdout_taken = bool(drafted.prompt) or str(output) == "-"
    show(drafting(drafted, words, output), to_stderr=is_stdout_taken)
    if drafted.failed:
        raise WsdError(failures(drafted.failed))


@app.command()
def label(
    output: Annotated[Path, o.output_option("The folder for your senses and labels.")],
    texts: Annotated[
        list[Path] | None,
        Argument(metavar="[TEXTS...]", help="Files or folders. Leave them out to go on."),
    ] = None,
    words: Annotated[
        str | None, Option(help="The words to add: a file of them, or a list with commas.")
    ] = None,
    inventory: Annotated[list[Path] | None, Option(help="Start from these senses.")] = None,
    start: Annotated[str | None, Option(metavar="MODEL", help="Start from this model.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="Default: any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    find: o.Find = None,
    lines: Annotated[str | None, Option(help="As for `tag`: auto, keep or join.")] = None,
    commentary: o.Commentary = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    text_column: o.TextColumn = None,
    sheet: o.Sheet = None,
) -> None:
    """Find senses, label, check and count in your browser."""
    arguments = dict(locals())
    with _run(spacy_wsd.label, arguments, wait=False) as workbench:
        workbench.wait()


@app.command()
def suggest(
    paths: Annotated[
        list[str], Argument(metavar="[MODEL] TEXTS...", help="A model, then files or folders.")
    ],
    output: Annotated[Path, o.output_option("The sheet to write, such as todo.xlsx.")],
    words: Annotated[
        str | None, Option(help="Only these words, with or without MODEL: a file, or with commas.")
    ] = None,
    limit: o.Limit = 100,
    random: Annotated[bool, Option("--random", help="Draw a random sample, for `count`.")] = False,
    by: o.By = None,
    seed: Annotated[int, Option(min=0, help="The seed of that draw.")] = 0,
    find: o.Find = None,
    lines: o.Lines = "auto",
    commentary: o.Commentary = False,
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Pick the uses most worth labelling, or a random sample to check."""
    arguments, jobs = dict(locals()), list[Any]()
    del arguments["paths"]
    from .pipeline.folders import is_model

    model, texts = (None, paths) if words and not is_model(paths[0]) else (paths[0], paths[1:])
    if not texts:
        raise WsdError("Give a model and then the texts, or the texts and --words.")
    rows = _run(
        spacy_wsd.suggest, arguments, model=model, texts=map(Path, texts), on_read=jobs.append
    )
    then = "`count --checked`" if random else "`train`"
    done = f"Wrote {counted(len(rows), 'row')} to {output}. "
    done += f"Fill in the sense column, then give it to {then}."
    show([*jobs[0].notes, *terminal.left_out(jobs[0].skipped), done], to_stderr=str(output) == "-")


@app.command()
def count(
    model: o.Model,
    texts: Annotated[list[Path], Argument(metavar="TEXTS...", help="Files or folders.")],
    output: Annotated[Path, o.output_option("The table to write, such as counts.xlsx.")],
    by: o.By = None,
    order: Annotated[str | None, Option(help="Groups in your order, with commas.")] = None,
    compare: Annotated[
        Path | None, Option(metavar="TABLE", help="Also write the differences between groups.")
    ] = None,
    checked: Annotated[
        list[Path] | None, Option(help="A filled sheet from `suggest --random`, for intervals.")
    ] = None,
    report: o.Report = None,
    words: o.Words = None,
    labels: o.Labels = None,
    inventory: o.Renamings = None,
    threshold: o.Threshold = None,
    find: o.Find = None,
    lines: o.Lines = "auto",
    commentary: o.Commentary = False,
    n_process: o.Processes = 0,
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Count each sense, and with a checked sample give its share an interval."""
    counts = _run(spacy_wsd.count, locals(), checked=checked or None, labels=labels or None)
    written = [f"Wrote {path}" for path in (output, compare, report) if path and str(path) != "-"]
    show([*counting(counts), *written], to_stderr=str(output) == "-")


@app.command()
def evaluate(
    model: o.Model,
    corpus: o.Corpora,
    output: Annotated[Path | None, o.output_option("Write the metrics here as JSON.")] = None,
    report: o.Report = None,
    inventory: o.Inventory = None,
    accept_guesses: o.AcceptGuesses = False,
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Score a model on a labelled corpus, beside the most frequent sense."""
    show(terminal.evaluation(_run(spacy_wsd.evaluate, locals())))


@app.command()
def audit(
    corpus: o.Corpora,
    output: Annotated[Path | None, o.output_option("Also write a sheet for corrections.")] = None,
    limit: o.Limit = 50,
    inventory: o.Inventory = None,
    preset: o.Preset = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    encoder: o.Encoder = None,
    base: o.Base = None,
    gold_tokens: o.GoldTokens = False,
    accept_guesses: o.AcceptGuesses = False,
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """List the labels that cross-validation most doubts."""
    rows = _run(spacy_wsd.audit, locals())
    columns = ["current", "guess", "confidence", "place"]
    show(terminal.concordance(rows, columns) if rows else ["Cross-validation doubts no label."])


@app.command()
def agree(
    corpora: Annotated[
        list[Path], Argument(metavar="CORPUS CORPUS...", help="A file or folder for each person.")
    ],
    output: Annotated[Path | None, o.output_option("Write the disagreements as a sheet.")] = None,
    output_metrics: Annotated[Path | None, Option(help="Write the figures here as JSON.")] = None,
    inventory: o.Inventory = None,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Compare people's labels of the same targets: agreement, kappa and confusions."""
    metrics = _run(spacy_wsd.agree, locals())
    lines = list(agreeing(metrics))
    if output:
        lines.append(f"Wrote {counted(metrics['disagreements'], 'disagreement')} to {output}.")
    if output and metrics["disagreements"]:
        lines.append("Fill in the sense column, then give it to `train` after the corpora.")
    show(lines, to_stderr=str(output) == "-")


@app.command()
def convert(
    corpus: o.Corpora,
    output: Annotated[Path, o.output_option("The file to write, such as corpus.xlsx.")],
    inventory: o.Inventory = None,
    base: o.Base = None,
    gold_tokens: o.GoldTokens = False,
    accept_guesses: o.AcceptGuesses = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Write a corpus in another format, and summarise it."""
    summary = _run(spacy_wsd.convert, locals())
    show([*terminal.corpus_summary(summary), f"Wrote {output}"], to_stderr=str(output) == "-")


@app.command()
def select(
    corpus: o.Corpora,
    output: Annotated[Path, o.output_option("The config to write.")],
    method: Annotated[str | None, Option(help="weights or greedy (default: the preset's).")] = None,
    n0: Annotated[int | None, Option(help="Greedy: try all subsets of this size first.")] = None,
    seed: Annotated[int | None, Option(help="Greedy: the seed of the 3:1 split.")] = None,
    delta: Annotated[float | None, Option(help="Greedy: stop after two falls below this.")] = None,
    preset: o.Preset = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
    encoder: o.Encoder = None,
    base: o.Base = None,
    gold_tokens: o.GoldTokens = False,
    accept_guesses: o.AcceptGuesses = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    key: o.Key = None,
    text_column: o.TextColumn = None,
    sense_column: o.SenseColumn = None,
    word_column: o.WordColumn = None,
    sheet: o.Sheet = None,
    sense_key: o.SenseKey = "Sense",
) -> None:
    """Choose the templates, and write a complete config for `spacy train`."""
    arguments = dict(locals())
    greedy = {name: arguments.pop(name) for name in ("n0", "seed", "delta")}
    greedy = {name: value for name, value in greedy.items() if value is not None}
    show([*terminal.selection(_run(spacy_wsd.select, arguments, greedy=greedy)), f"Wrote {output}"])


@app.command()
def package(
    model: o.Model,
    output: Annotated[Path, o.output_option("The folder for the wheel.")],
    name: Annotated[str | None, Option(help="It will load as zh_NAME (default: wsd).")] = None,
    version: Annotated[str | None, Option(help="The package's version.")] = None,
    force: o.Force = False,
) -> None:
    """Build a wheel that installs the model as a package."""
    wheel = _run(spacy_wsd.package, locals())
    show([f"Wrote {wheel}", f'Install it with pip, then: spacy.load("{wheel.name.split("-")[0]}")'])


@app.command()
def pretrain(
    texts: Annotated[list[Path], Argument(metavar="TEXTS...", help="Files or folders of text.")],
    output: Annotated[Path, o.output_option("The encoder's folder.")],
    teacher: o.Teacher = None,
    start: Annotated[str | None, Option(help="Adapt this encoder: builtin, or a folder.")] = None,
    words: Annotated[
        str | None, Option(help="Only passages with these words: a file, or with commas.")
    ] = None,
    epochs: Annotated[int, Option(min=1, help="How many times to read the text.")] = 4,
    characters: Annotated[
        int, Option(min=1, help="Use at most this much of the text.")
    ] = 30_000_000,
    gpu: o.Gpu = False,
    force: o.Force = False,
    format: o.Format = None,
    encoding: o.Encoding = None,
    text_column: o.TextColumn = None,
) -> None:
    """Make or adapt a small encoder from unlabelled text. Run it again to resume."""
    card = _run(spacy_wsd.pretrain, locals())
    show(
        [
            f"Read {card['characters']:,} characters, {counted(epochs, 'time')}. "
            f"The mean cosine with the teacher ended at {card['cosine']:.3f}.",
            f"Use it with: spacy-wsd train CORPUS -o MODEL --encoder {output}",
        ]
    )


def main() -> None:
    try:
        app(prog_name="spacy-wsd")
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (WsdError, OSError) as error:
        show([f"Error: {error}"], to_stderr=True)
        sys.exit(1)
