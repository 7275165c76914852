"""Yu et al.'s table 5 on the sense-tagged Zuo Zhuan, and what the tagger adds."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

import spacy_wsd
from spacy_wsd.report.printing import show, table

MEMBERS = {"NB": "wsd_nb", "RFR_SUM": "wsd_rfr", "CRF": "wsd_crf", "MaxEnt": "wsd_maxent"}
RULES = {"Pr": "product", "Av": "average", "Max": "max"}


def main(folder: Path, tagger: Path) -> None:
    train, test = folder / "train_list_f.txt", folder / "test_list_f.txt"
    fitted = {
        name: spacy_wsd.train(train, preset="ensemble_paper", base=base, cross_validate=True)
        for name, base in [("with the tagger", tagger), ("with no base", None)]
    }
    nlp: Any = fitted["with the tagger"]
    combined = {}
    for name, rule in RULES.items():
        nlp.get_pipe("wsd_ensemble").rule = rule
        combined[name] = spacy_wsd.evaluate(nlp, test)
    nlp.get_pipe("wsd_ensemble").rule = RULES["Av"]
    members = {name: combined["Av"]["members"][pipe] for name, pipe in MEMBERS.items()}
    systems = {**members, **combined, "baseline": combined["Av"]["baseline"]}
    sizes = {word: own["instances"] for word, own in combined["Av"]["per_word"].items()}
    scores = np.array([[own["per_word"][word]["f"] for own in systems.values()] for word in sizes])
    rows = [(word, size, *row) for (word, size), row in zip(sizes.items(), scores, strict=True)]
    mean = "mean F", sum(sizes.values()), *np.average(scores, 0, list(sizes.values()))
    show(table([("word", "targets", *systems), *rows, mean]))

    comparison = [
        (
            name,
            own.meta["cross_validation"]["micro"],
            spacy_wsd.evaluate(own, test)["micro"],
        )
        for name, own in fitted.items()
    ]
    show(["", *table([("Av", "cross-validated", "test"), *comparison])])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
