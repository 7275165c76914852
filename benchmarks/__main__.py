import argparse
import sys
from pathlib import Path

from . import (
    accuracy,
    commands,
    counting,
    drafting,
    finding,
    glosses,
    labelling,
    layouts,
    learning,
    polyphones,
    ready_made,
    release,
    scale,
    speed,
    workbench,
)

BENCHMARKS = {
    "presets": accuracy.presets,
    "few": accuracy.few_examples,
    "unlabelled": accuracy.unlabelled,
    "lots": learning.lots,
    "one-label": learning.one_label,
    "no-labels": ready_made.no_labels,
    "ready-made-speed": ready_made.speed,
    "ready-made-few": ready_made.few_labels,
    "text": accuracy.text,
    "finding": finding.finding,
    "polyphones": polyphones.polyphones,
    "layouts": layouts.layouts,
    "drafted": drafting.drafted,
    "glosses": glosses.glosses,
    "dictionary": glosses.dictionary,
    "familiarity": glosses.familiarity,
    "suggest": labelling.suggest,
    "audit": labelling.audit,
    "intervals": counting.intervals,
    "counting": counting.speed,
    "workbench": workbench.speed,
    "next": workbench.next_lines,
    "kills": workbench.kills,
    "commands": commands.commands,
    "release": release.speed,
    "large-encoder": release.large_encoder,
    "memory": release.memory,
    "peers": speed.peers,
    "tagging": scale.tagging,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--data", type=Path, default="assets", help="holds semeval/ and zuozhuan/")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    if not any(arguments.data.glob("semeval*/train.tar.bz2")):
        parser.error("the corpus is missing: run `spacy project run semeval-fetch`, or give --data")
    for name in arguments.names or BENCHMARKS:
        BENCHMARKS[name](arguments.data)
        sys.stdout.flush()
