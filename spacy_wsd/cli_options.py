"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .pipeline.presets import DEFAULT_PRESET, presets


def output_option(meaning: str) -> Any:
    return Option("--output", "-o", help=meaning)


Corpora = Annotated[
    list[Path], Argument(metavar="CORPUS...", help="Labelled files, in any format.")
]
Model = Annotated[
    str, Argument(metavar="MODEL", help="builtin:modern, builtin:classical, a folder or a package.")
]
Report = Annotated[Path | None, Option(help="Write an HTML report here.")]
Limit = Annotated[int, Option("--limit", "-n", min=1, help="How many rows.")]
Force = Annotated[bool, Option("--force", help="Replace an output even if that loses something.")]
Gpu = Annotated[bool, Option("--gpu", help="Run a Hugging Face encoder on the GPU.")]

Format = Annotated[str | None, Option(help="Overrides the detected format, as in csv or text.")]
Encoding = Annotated[str | None, Option(help="Overrides the detected encoding.")]
Key = Annotated[Path | None, Option(help="A key file with the senses of Senseval instances.")]
TextColumn = Annotated[str | None, Option(help="A table's sentence column.")]
SenseColumn = Annotated[str | None, Option(help="A table's sense column.")]
WordColumn = Annotated[str | None, Option(help="A table's word column.")]
Sheet = Annotated[str | None, Option(help="Read only this sheet of a workbook.")]
SenseKey = Annotated[str, Option(help="CoNLL-U's MISC key for the sense.")]

Threshold = Annotated[float | None, Option(help="Abstain below this probability.")]
Find = Annotated[
    str | None,
    Option(help="auto: by each passage's style. words: as in modern text. all: every match."),
]
Lines = Annotated[str, Option(help="auto: join lines that were wrapped. Or keep, or join.")]
Commentary = Annotated[bool, Option("--commentary", help="Also read an edition's commentary.")]
Processes = Annotated[
    int, Option(help="How many processes: 0 for as many as the input is worth, -1 for every core.")
]
Words = Annotated[
    str | None, Option(help="Only these words: a file of them, or a list with commas.")
]

Inventory = Annotated[
    list[Path] | None, Option(help="Words, senses, glosses and examples. May be given again.")
]
AcceptGuesses = Annotated[
    bool, Option("--accept-guesses", help="Take the answers that `tag` wrote as labels.")
]
Base = Annotated[
    str | None, Option(help="The pipeline that annotates the text, such as zh_core_web_sm.")
]
GoldTokens = Annotated[
    bool, Option("--gold-tokens", help="Use the corpus's own tokens and tags, as a paper did.")
]
Preset = Annotated[
    str | None, Option(help=f"One of {', '.join(presets())} (default: {DEFAULT_PRESET}).")
]
Config = Annotated[Path | None, Option(help="A config file instead of a preset.")]
Encoder = Annotated[
    str | None, Option(help="builtin, a folder from `pretrain`, or a Hugging Face id or folder.")
]
Overrides = Annotated[
    list[str] | None, Option("--set", help="Change a setting, as in components.wsd.threshold=0.8.")
]
Teacher = Annotated[
    str | None, Option(help="The teacher's Hugging Face id or folder (default: bert-base-chinese).")
]
Labels = Annotated[
    list[Path] | None, Option(help="A corrected concordance or corpus, which overrules the model.")
]
Renamings = Annotated[
    list[Path] | None, Option(help="An inventory whose `replaces` renames the labels' senses.")
]
By = Annotated[str | None, Option(help="Take each work, section, file, folder or column's value.")]
