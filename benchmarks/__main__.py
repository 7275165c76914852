import argparse
import sys
from pathlib import Path

from . import accuracy, encoder, labelling, scale, speed

BENCHMARKS = {
    "peers": speed.peers,
    "selection": speed.selection,
    "tagging": scale.tagging,
    "training": scale.training,
    "text": accuracy.text,
    "suggest": labelling.suggest,
    "audit": labelling.audit,
    "presets": accuracy.presets,
    "few": accuracy.few_examples,
    "cascade": encoder.cascade,
    "runtimes": encoder.runtimes,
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
