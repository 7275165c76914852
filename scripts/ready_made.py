"""The workflow `ready-made`: builds a ready-made model from its inventory and a folder of text."""

import sys
from collections import defaultdict
from hashlib import sha256
from pathlib import Path

import spacy_wsd
from spacy_wsd.builtin import INVENTORIES, MODELS
from spacy_wsd.corpus.reading import read_texts
from spacy_wsd.data.inventory import NO_AUTHORITY
from spacy_wsd.features.small_encoder import NETWORK_FILE
from spacy_wsd.formats.inventories.ready_made import rows_in
from spacy_wsd.formats.records import Job, Record
from spacy_wsd.pipeline.assembly import disambiguator_of
from spacy_wsd.pipeline.folders import save_model
from spacy_wsd.report.printing import show
from spacy_wsd.tagging.unlabelled import Teacher
from spacy_wsd.util import progress

# Few templates, since every word of a sentence is a target and the encoder knows the rest.
TEMPLATES = [
    "W-1",
    "W+1",
    "Host",
    "P-1",
    "P+1",
    "C-1",
    "C+1",
    "C-2C-1",
    "C+1C+2",
    "C[-3,-1]",
    "C[1,3]",
]
SETTINGS = {"templates": TEMPLATES, "ready_made": False, "skips_names": True}
# One sense of each is itself a name, so the filter for names must leave them alone.
WITH_A_NAME = "苹果 小米 火箭 包头 开封 三重 淡水 直隶 蒙古 满洲 东北 大陆 火星 春秋 五代 西方"
LICENCE = "Apache-2.0"
LABELS = Path(__file__).with_name("labelled_uses")


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]


def labelled_uses(tables: Path, texts: Path) -> list[Record]:
    """The tables hold no text. They name a paragraph by its digest, and hold wherever it is."""
    targets = defaultdict(list)
    for row in rows_in(tables):
        start, word = int(row["start"]), row["word"]
        target = {"start": start, "end": start + len(word), "word": word, "sense": row["sense"]}
        targets[row["paragraph"]].append(target)
    if not targets:
        return []
    n_listed = sum(map(len, targets.values()))
    records = [
        record.with_targets(own)
        for record in read_texts([texts], Job(streaming=True))
        if (own := targets.pop(digest(record["text"]), None))
    ]
    n_found = sum(len(record.targets) for record in records)
    show([f"The text has {n_found:,} of the {n_listed:,} model-labelled uses."])
    return records


def build(
    style: str, texts: Path, output: Path, inventory: Path | None = None, teacher: str | None = None
) -> None:
    with progress.shown():
        nlp = spacy_wsd.train(
            inventory=inventory or [INVENTORIES / style, INVENTORIES / f"more-{style}"],
            unlabelled=texts,
            preset="standard",
            overrides={f"components.wsd.model.{name}": value for name, value in SETTINGS.items()},
            on_summary=lambda summary: show(summary["notes"]),
            teacher=Teacher(teacher, labelled_uses(LABELS / style, texts)),
        )
    [model] = disambiguator_of(nlp).leads
    entries = model.lexicon.entries
    entries.update({word: entry._replace(is_ready_made=True) for word, entry in entries.items()})
    for word in WITH_A_NAME.split():
        model.names = model.names and model.names.without(word)
    # Words that a user adds later draw on it, as they do in any `standard` model.
    voter, settings = model.encoder_voter, {"ready_made": True}
    voter.classifier, model.style = voter.classifier.with_settings(settings), style
    assert model.tuning
    model.tuning.settings[-1] |= settings
    description = f"Word senses of {style} Chinese. {NO_AUTHORITY}"
    nlp.meta.update(name=f"wsd_{style}", description=description, license=LICENCE)
    save_model(nlp, output)
    if output.resolve().is_relative_to(MODELS.resolve()):
        (output / "wsd" / NETWORK_FILE).unlink()
    show([f"Saved {len(entries):,} words to {output}"])


if __name__ == "__main__":
    style, folder = sys.argv[1:]
    if folder == "none":
        sys.exit(f"Say where the raw text is, with --vars.{style}_text FOLDER")
    build(style, Path(folder), MODELS / style)
