"""Changes to words and senses. The labels and checks follow."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..builtin import PREFIX, STYLES
from ..data.inventory import NOT_THIS_WORD
from ..drafting.draft import Draft
from ..formats.inventories.files import parts_of
from ..formats.inventories.of_model import sense_rows
from ..formats.inventories.ready_made import ready_made_rows
from ..formats.inventories.replies import whole_words
from ..formats.inventories.senses import SenseList, rename_senses
from ..formats.marks import with_marks
from ..formats.records import MAX_WORD, Record, checked, clean_name, senses_of
from ..text.fold import fold_word
from ..text.lexicon import Lexicon
from ..util.errors import WsdError
from .bench import Bench
from .folder import Change, Row, word_of
from .learning import WAS
from .models import FROM, START

MAX_WORDS, MAX_SENSES, MAX_GLOSS = 500, 200, 1000
ADOPTED = "add labels"

_TYPED = Record.at("What you typed", {})


def add_words(bench: Bench, spellings: Iterable[str]) -> Change:
    """Each starts from the inventory, the model to start from, or the ready-made senses."""
    words, rows, senses, name = bench.words, list[Row](), list[Row](), ""
    for spelling in spellings:
        spelling = clean_name(_TYPED, spelling, "word")
        if not fold_word(spelling) or len(spelling) > MAX_WORD:
            raise WsdError(f"A word has from 1 to {MAX_WORD} characters.")
        if name := _among(words, spelling):
            continue
        name, source, own = _first_senses(bench, spelling)
        if name not in words:
            words.append(name)
            rows.append({"word": name, FROM: source} if source else {"word": name})
            senses += own
        if len(words) > MAX_WORDS:
            raise WsdError(f"The workbench takes up to {MAX_WORDS} words. Name some with --words.")
    return Change("add word", name, added={"words": rows, "senses": senses})


def _among(words: Sequence[str], spelling: str) -> str:
    alike = [word for word in words if fold_word(word).lower() == fold_word(spelling).lower()]
    return Lexicon.listing({word: {} for word in alike}).resolve(spelling) or "" if alike else ""


def _first_senses(bench: Bench, spelling: str) -> tuple[str, str | None, list[Row]]:
    inventory = bench.inventory()
    listed = inventory.lexicon.resolve(spelling) if inventory.glosses else None
    if listed and inventory.glosses[listed]:
        rows = _rows_of(inventory, listed)
        start = bench.models.start
        if start and (name := start.lexicon.resolve(spelling)):
            return name, START, _joined(_rows_from(bench, START, name), rows, name)
        return listed, None, rows
    for source in [START] * bool(bench.models.start) + [PREFIX + bench.texts.style]:
        if name := bench.models.source(source).lexicon.resolve(spelling):
            return name, source, _rows_from(bench, source, name)
    return spelling, None, []


def _rows_from(bench: Bench, source: str, word: str) -> list[Row]:
    rows = sense_rows(bench.models.source(source), word)
    return [_tidy(row | {WAS: [row["sense"]]}) for row in rows]


def _rows_of(inventory: SenseList, word: str) -> list[Row]:
    rows = {s: {"word": word, "sense": s, "gloss": g} for s, g in inventory.glosses[word].items()}
    more: dict[str, dict[str, list[str]]] = {s: {"examples": [], "phrases": []} for s in rows}
    for example in inventory.examples:
        if (target := example.targets[0])["word"] == word and target["sense"] in rows:
            ranges = [(own["start"], own["end"]) for own in example.targets]
            more[target["sense"]]["examples"].append(with_marks(example["text"], ranges))
    for phrase, sense in inventory.phrases.get(word, {}).items():
        more.get(sense, {"phrases": []})["phrases"].append(phrase)
    return [_tidy(rows[s] | more[s] | inventory.writers.get((word, s), {})) for s in rows]


def _joined(of_model: Sequence[Row], listed: Sequence[Row], word: str) -> list[Row]:
    rows = {row["sense"]: dict(row) for row in of_model}
    for row in listed:
        rows[row["sense"]] = rows.get(row["sense"], {}) | dict(row) | {"word": word}
    return list(rows.values())


def _tidy(row: Row) -> dict[str, Any]:
    record = Record.at(_TYPED.place, row)
    lists = {key: parts_of(record, key) for key in ("examples", "phrases")}
    return {key: value for key, value in (record | lists).items() if value}


def remove_word(bench: Bench, word: str) -> Change:
    return Change(
        "remove word", word, {name: bench.folder.rows(name, word) for name in bench.folder.tables}
    )


def ready_made_source(bench: Bench, word: str) -> str | None:
    """The ready-made model that has the word, if possible of the texts' own style."""
    styles = sorted(STYLES, key=lambda style: style != bench.texts.style)
    spellings = word, fold_word(word)
    return next(
        (PREFIX + s for s in styles if any(w in ready_made_rows(s) for w in spellings)), None
    )


def take_ready_made(bench: Bench, word: str) -> Change:
    source = ready_made_source(bench, word)
    name = source and bench.models.source(source).lexicon.resolve(word)
    if not (source and name) or bench.folder.rows("senses", word):
        raise WsdError("Ready-made senses are for a word that has none yet, and that they cover.")
    if name != word and (name in bench.words or bench.folder.rows("labels", word)):
        raise WsdError(f"The ready-made senses know this word as {name}. Add that word.")
    added: dict[str, list[Row]] = {
        "words": [{"word": name, FROM: source}],
        "senses": _rows_from(bench, source, name),
    }
    return Change("add senses", name, {"words": bench.folder.rows("words", word)}, added)


def set_sense(bench: Bench, word: str, sense: str, gloss: str, old: str | None = None) -> Change:
    """Adds a sense. Or gives the `old` one this id and gloss, or merges it into one of this id."""
    sense, gloss = _checked_id(sense), " ".join(clean_name(_TYPED, gloss, "gloss").split())
    if len(gloss) > MAX_GLOSS:
        raise WsdError(f"A gloss has at most {MAX_GLOSS:,} characters.")
    rows = senses_by_id(bench, word)
    if old is None and (sense in rows or len(rows) >= MAX_SENSES):
        raise WsdError(f"{word} has the sense {sense} already, or as many senses as it may have.")
    if old is None:
        rows[sense] = {"word": word, "sense": sense, "gloss": gloss}
        return _with_senses(bench, "add sense", word, rows.values())
    _check_has(rows, word, old)
    if is_merger := sense != old and sense in rows:
        gone = rows.pop(old)
        for key in "examples", "phrases", WAS:
            rows[sense][key] = [*rows[sense].get(key, ()), *gone.get(key, ())]
    else:
        rows[old] |= {"sense": sense, "gloss": gloss}
    lexicon = Lexicon.listing({word: {}})
    return _with_senses(
        bench,
        "merge senses" if is_merger else "change sense",
        word,
        rows.values(),
        lambda row: rename_senses([row], {word: {old: sense}}, lexicon),
    )


def delete_senses(bench: Bench, word: str, senses: Sequence[str]) -> Change:
    """Their labels go too, and their checks are asked again."""
    rows = senses_by_id(bench, word)
    for sense in senses:
        _check_has(rows, word, sense)

    def blank(row: Record) -> None:
        if set(senses_of(row.targets[0])) & set(senses):
            row.targets[0]["sense"] = None
            row.targets[0].pop("weights", None)

    kept = [row for sense, row in rows.items() if sense not in senses]
    change = _with_senses(bench, "delete sense", word, kept, blank)
    return change._replace(added={**change.added, "labels": []})


def draft_of(bench: Bench, word: str) -> Draft:
    draft = Draft()
    draft.add_word(word)
    draft.keep(bench.folder.rows("senses", word))
    return draft


def take_reply(bench: Bench, word: str, reply: str) -> Change:
    """What a language model wrote, in answer to the prompt."""
    draft = draft_of(bench, word)
    n_before = len(draft.rows[word])
    draft.take(whole_words(reply, "The reply", Counter()))
    if len(draft.rows[word]) == n_before:
        raise WsdError(f"The reply has no table with examples of {word}. Paste all of it.")
    for row in draft.rows[word]:
        _checked_id(row["sense"])
    return _with_senses(bench, "add senses", word, _by_id(draft.rows[word]).values())


def adopt(bench: Bench, labels: Sequence[Record]) -> Change:
    """Takes in labels, and lists each word and sense that the tables have and do not list."""
    words, tables, added = bench.words, bench.folder.tables, list[Row]()
    n_words = len(words)
    listed = {(word_of(row), row.get("sense")) for row in tables["senses"].values()}
    for row in labels:
        row.targets[0]["word"] = _among(words, word_of(row)) or word_of(row)
        words += [word_of(row)] * (word_of(row) not in words)
    words += dict.fromkeys(word for word, _ in listed if word not in words)
    for row in [*tables["labels"].values(), *tables["checks"].values(), *labels]:
        word = word_of(row)
        words += [word] * (word not in words)
        for sense in senses_of(row.targets[0]):
            if sense != NOT_THIS_WORD and (word, sense) not in listed:
                listed.add((word, sense))
                added.append({"word": word, "sense": sense})
    if len(words) > MAX_WORDS:
        raise WsdError(f"The workbench takes up to {MAX_WORDS} words, and these labels have more.")
    new_words = [{"word": word} for word in words[n_words:]]
    return Change(ADOPTED, "", added={"words": new_words, "senses": added, "labels": labels})


def senses_by_id(bench: Bench, word: str) -> dict[str, dict[str, Any]]:
    if word not in bench.words:
        raise WsdError(f"{word} is not one of the words here. Add it first.")
    return _by_id(bench.folder.rows("senses", word))


def _by_id(rows: Iterable[Record]) -> dict[str, dict[str, Any]]:
    """A sense may have several rows, as in any inventory."""
    senses: dict[str, dict[str, Any]] = {}
    for row in rows:
        sense, new = clean_name(row, row.get("sense"), "sense"), _tidy(row)
        earlier = senses.get(sense, {})
        examples = [*earlier.get("examples", ()), *new.get("examples", ())]
        senses[sense] = new | earlier | {"sense": sense, "examples": examples}
    return {sense: row for sense, row in senses.items() if sense not in ("", NOT_THIS_WORD)}


def _checked_id(sense: str) -> str:
    """As a sheet would read it back."""
    row = checked(
        _TYPED.with_keys({"text": "x", "targets": [{"start": 0, "end": 1, "sense": sense}]})
    )
    sense = "".join(senses_of(row.targets[0]))
    if sense in ("", NOT_THIS_WORD) or len(sense) > MAX_WORD or re.search(r"[|｜\r\n\t]", sense):
        raise WsdError(
            f"A sense's name has from 1 to {MAX_WORD} characters, has no |, and is not -."
        )
    return sense


def _check_has(rows: Mapping[str, Any], word: str, sense: str) -> None:
    if sense not in rows:
        raise WsdError(f"{word} has no sense {sense}.")


def _with_senses(
    bench: Bench,
    action: str,
    word: str,
    rows: Iterable[Row],
    follow: Callable[[Record], object] = lambda row: None,
) -> Change:
    """`follow` changes a copy of a label or check."""
    rows = list(rows)
    ids = {row["sense"] for row in rows}
    # So that `train --start` renames the senses of the model that they came from.
    rows = [
        _tidy({**row, "replaces": [s for s in row.get(WAS, ()) if s not in ids]}) for row in rows
    ]
    removed: dict[str, list[Any]] = {"senses": bench.folder.rows("senses", word)}
    refusals = [row for row in removed["senses"] if row.get("sense") == NOT_THIS_WORD]
    added: dict[str, list[Any]] = {"senses": [*rows, *refusals]}
    for name in "labels", "checks":
        for row in bench.folder.rows(name, word):
            follow(copy := row.with_targets([dict(row.targets[0])]))
            if copy != row:
                removed.setdefault(name, []).append(row)
                added.setdefault(name, []).append(copy)
    return Change(action, word, removed, added)
