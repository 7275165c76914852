"""The steps of the workflow `dictionary`."""

import json
import sys
from pathlib import Path

import spacy_wsd
from spacy_wsd import cli
from spacy_wsd.report import terminal
from spacy_wsd.report.printing import show
from spacy_wsd.util.atomic import replacing


def build(folder: str, preset: str, labels: str, output: str) -> None:
    if folder == "none":
        sys.exit(
            "Download dict-revised.json from g0v's moedict-data, and say where it is:\n"
            "spacy project run dictionary . --vars.moe_dir FOLDER"
        )
    revised = next(Path(folder).glob("dict-revised.json*"), folder)
    corpus = [] if labels == "none" else [labels]
    sys.argv[1:] = ["train", *corpus, "--inventory", str(revised), "--preset", preset, "-o", output]
    cli.main()


def test(model: str, text: str, metrics: str) -> None:
    rows = spacy_wsd.tag(model, Path(text).read_text("utf-8").splitlines()[:3])
    show(terminal.concordance(rows, ["sense", "score", "gloss"]))
    meta = json.loads(Path(model, "meta.json").read_bytes())
    scores = meta.get("cross_validation") or meta.get("held_out_examples")
    if not scores:
        sys.exit("The dictionary has no examples to test the model on.")
    with replacing(metrics) as draft:
        draft.write_text(json.dumps(scores, indent=1) + "\n")
    micro, baseline = scores["micro"], scores["baseline"]
    show([f"Held out: {micro:.1%} right, and the commonest sense {baseline:.1%}."])


if __name__ == "__main__":
    (build if sys.argv[1] == "build" else test)(*sys.argv[2:])
