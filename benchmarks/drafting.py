"""A model of a language model's reply alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import spacy_wsd
from spacy_wsd.formats.files import write_table

from .common import by_sense, report, semeval


def drafted(data: Path) -> None:
    """Without a saved reply in the data's folder, it prints the prompt to answer."""
    (train, test), reply = semeval(data), data / "reply.md"
    with TemporaryDirectory() as folder:
        listed = ([word, sense, sense] for word, sense in sorted(by_sense(train)))
        write_table(senses := Path(folder, "senses.csv"), ["word", "sense", "gloss"], listed)
        if not reply.is_file():
            print(spacy_wsd.draft(senses).prompt, f"Save the reply as {reply}.", sep="\n\n")
            return
    nlp = spacy_wsd.train(inventory=reply, overrides={"components.wsd.model.ready_made": False})
    scores = [row["targets"][0]["score"] or 0 for row in spacy_wsd.tag(nlp, test)]
    row = spacy_wsd.evaluate(nlp, test)["micro"], float(np.mean(scores))
    report("`standard` on SemEval, from the reply alone", [("micro", "mean score"), row])
