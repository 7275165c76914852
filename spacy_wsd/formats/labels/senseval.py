"""Senseval's lexical-sample XML and all-words XML, also from an archive."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ...util.errors import WsdError
from ..records import Job, Record, checked, token_ranges
from ..source import decode, name_of, read_archive, read_text
from ..texts.tagged_words import join_tokens
from ..trees import parse_xml
from .keys import Key, KeyStyle, drop_unassignable, read_key, set_answers

_NAME_TAGS = ("nr", "ns", "nt", "nz")
_KEY_ENDINGS = (".key", ".key.txt")


def fits(path: Path, lines: list[str], job: Job) -> bool:
    return bool(re.match(r"\s*<(\?xml|corpus|lexelt)\b", lines[0]))


def read_xml(path: Path, job: Job) -> Iterator[Record]:
    records = _parse(read_text(path, job), name_of(path), job)
    beside = path.with_name(path.name.removesuffix(".data.xml") + ".gold.key.txt")
    if beside.is_file() and not job.options.key:
        return read_key(beside, job).label(records)
    return records


def read_xml_archive(path: Path, job: Job) -> Iterator[Record]:
    files = read_archive(path)

    def texts(*endings: str) -> Iterator[tuple[str, str]]:
        for name in sorted(name for name in files if name.lower().endswith(endings)):
            yield f"{path}/{name}", decode(files[name], f"{path}/{name}", job)

    if not any(name.lower().endswith(".xml") for name in files):
        raise WsdError(f"{path}: has no XML file. Unpack it, and give the corpus files in it.")
    parsed = (_parse(text, name, job) for name, text in texts(".xml"))
    records: Iterator[Record] = chain.from_iterable(parsed)
    for name, text in texts(*_KEY_ENDINGS):
        records = Key(name, text, job).label(records)
    return records


def _parse(text: str, name: str, job: Job) -> Iterator[Record]:
    root = parse_xml(text, name)
    read: Callable[[Any, str], Record]
    if root.find(".//context") is not None or root.find(".//lexelt") is not None:
        nodes, read = root.iter("instance"), _lexical_sample
    elif root.find(".//sentence") is not None:
        nodes, read = root.iter("sentence"), _all_words
    elif root.find(".//text//head[@id]") is not None:
        nodes, read = root.iter("text" if root.find(".//s") is None else "s"), _headed_words
    else:
        raise WsdError(
            f"{name}: is not TEI, and has neither Senseval's <lexelt> nor all-words <sentence> or "
            "<head> elements. Save its text as .txt, or its labels as a table."
        )
    for node in nodes:
        record = read(node, name)
        record.line = node.sourceline
        if drop_unassignable(record := checked(record), job):
            yield record


def _lexical_sample(instance: Any, name: str) -> Record:
    own = instance.get("id", "").strip()
    record = Record.at(f"{name}, line {instance.sourceline} ({own})", {}, KeyStyle(True, {}))
    heads = instance.findall("context//head")
    if not heads:
        raise record.error("the instance has no <context> with a <head>.")
    # NUL cannot occur in XML, so it can mark the head's ends.
    before, head, after = "".join(_pieces(instance.find("context"), heads[0])).split("\0")
    before = before.lstrip()
    target: dict[str, Any] = {"start": len(before), "end": len(before + head)}
    target |= {"id": own} if own else {}
    target["word"] = next((node.get("item") for node in instance.iterancestors("lexelt")), None)
    answers = (answer.get("senseid", "").strip() for answer in instance.iter("answer"))
    set_answers(target, ((sense, None) for sense in answers if sense))
    record.update(text=before + head + after.rstrip(), targets=[target])
    if words := instance.findall("postagging/word"):
        _add_tokens(record, words)
    return record


def _pieces(node: Any, head: Any) -> Iterator[str]:
    yield "\0" * (node is head) + (node.text or "")
    for child in node:
        yield from _pieces(child, head)
        yield child.tail or ""
    yield "\0" * (node is head)


def _add_tokens(record: Record, words: Iterable[Any]) -> None:
    """A phrase counts as its subwords, and as an entity. So does a word tagged as a name."""
    tokens: list[str] = []
    tags, entities = [], []
    for word in words:
        parts = word.findall("subword")
        if parts or word.get("pos") in _NAME_TAGS:
            entities.append((len(tokens), len(tokens) + max(len(parts), 1) - 1, word.get("pos")))
        tokens += [(part.findtext("token") or "").strip() for part in parts or [word]]
        tags += [part.get("pos", "") for part in parts or [word]]
    record.update(tokens=tokens, tags=tags)
    try:
        ranges = token_ranges(record)
    except WsdError:  # It matters only under --gold-tokens, which will say so.
        return
    record["entities"] = [
        {"start": ranges[first][0], "end": ranges[last][1], "label": label}
        for first, last, label in entities
    ]


def _all_words(sentence: Any, name: str) -> Record:
    nodes = list(sentence.iter("wf", "instance"))
    words = [("".join(n.itertext()).strip(), n if n.tag == "instance" else None) for n in nodes]
    row = _from_words(words)
    row["tags"] = [n.get("pos", "") for n, (token, _) in zip(nodes, words, strict=True) if token]
    return Record.at(f"{name}, line {sentence.sourceline}", row, KeyStyle(False, {}))


def _headed_words(sentence: Any, name: str) -> Record:
    """SemEval-2010's and Senseval's form: words between white space, and <head> around targets."""
    document = next(chain(sentence.iterancestors("text"), [sentence])).get("id", "")
    row = _from_words(list(_words(sentence)))
    return Record.at(f"{name}, line {sentence.sourceline}", row, KeyStyle(False, {}, document))


def _words(node: Any) -> Iterator[tuple[str, Any]]:
    if node.tag == "head":
        yield "".join(node.itertext()).strip(), node
        return
    yield from ((token, None) for token in (node.text or "").split())
    for child in node:
        yield from _words(child)
        yield from ((token, None) for token in (child.tail or "").split())


def _from_words(words: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Each word is its text and, if it is a target, its element."""
    text, starts = join_tokens([token for token, _ in words])
    targets = [
        {"start": start, "end": start + len(token), "word": node.get("lemma")}
        | ({"id": node.get("id").strip()} if node.get("id") else {})
        for start, (token, node) in zip(starts, words, strict=True)
        if node is not None
    ]
    return {"text": text, "targets": targets, "tokens": [token for token, _ in words if token]}
