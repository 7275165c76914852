"""A component of an older format, as data of the next format that gives the same answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..text.fold import builtin_folding, fold_word
from ..text.lexicon import EITHER, FUNCTION_WORDS, MANY_WORDS


def from_format_1(state: Mapping[str, Any]) -> dict[str, Any]:
    if "model" not in state:  # An ensemble, or an untrained component.
        return {name: value for name, value in state.items() if name != "format"}
    old, folding = state["model"], builtin_folding(with_variants=False)
    architecture = {"Crf": "CRF", "WordVectors": "Vectors"}.get(
        old["classifier"], old["classifier"]
    )
    settings = dict(old["settings"])
    if architecture == "Transformer":
        settings |= {"cell": max(settings["window"] // 2, 1), "whole_sentence": 0}
    params = {
        word: own | ({"rows": np.arange(len(own["keys"]), dtype=np.int32)} if "keys" in own else {})
        for word, own in old["params"].items()
    }
    spellings, finder = old["lexicon"]["spellings"], old["finder"]
    words = {fold_word(spelling, folding): word for spelling, word in reversed(spellings.items())}
    model = {
        "architecture": architecture,
        "folding": folding.tables,
        "lexicon": {
            "entries": old["lexicon"]["entries"],
            "forms": [(spelling, word, EITHER) for spelling, word in spellings.items()],
            "unlearnt": {
                spellings.get(name) or words.get(fold_word(name, folding), name): glosses
                for name, glosses in old["lexicon"]["inventory"].items()
            },
            "keeps_apart": False,
        },
        "finder": {
            "trusted": finder["trusted"],
            "refused": finder["refused"],
            "fixed_style": "classical" if finder["splits_all"] else "modern",
            "rare_name": 100,
        },
        "voters": [{"settings": settings, "weight": old["scale"], "params": params, "shared": {}}],
        "digests": old["digests"],
        "gloss": None,
        "label_shares": {},
        "familiar": {},
        "requirements": state["requirements"],
        "steps": old["steps"],
    }
    return {"model": model}


def from_format_2(data: Mapping[str, Any]) -> dict[str, Any]:
    if "model" not in data:
        return dict(data)
    model = dict(data["model"])
    lexicon = model["lexicon"]
    listed = [form for form in lexicon["forms"] if len(form) > 3 and not form[3]]
    is_general = len(listed) >= MANY_WORDS and all(w in lexicon["entries"] for w in FUNCTION_WORDS)
    model["lexicon"] = lexicon | {"covers_language": is_general, "renamings": {}, "phrases": {}}
    model["finder"] = model["finder"] | {"heeds_writing": False}
    model["voters"] = [
        voter | {"word_weights": {}, "settings": voter["settings"] | {"ready_made": False}}
        for voter in model["voters"]
    ]
    model["gloss"] = model["gloss"] and model["gloss"] | {"word_weights": {}}
    model |= {"old_digests": model.pop("digests"), "evidence": {}, "common_centre": None}
    model |= dict.fromkeys(["tuning", "names", "style"])
    return {**data, "model": model}
