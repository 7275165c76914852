"""Show the senses in the first lines of a text."""

import sys
from pathlib import Path

import spacy_wsd
from spacy_wsd.report import terminal
from spacy_wsd.report.printing import show


def main(model: str, text: str) -> None:
    lines = Path(text).read_text("utf-8").splitlines()[:6]
    show(["The sample is model-written and model-labelled: its score is no accuracy.\n"])
    show(terminal.concordance(spacy_wsd.tag(model, lines), ["sense", "score"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
