"""Senseval's lexical-sample XML and all-words XML, also from an archive."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ..util.errors import WsdError
from .keys import Key, KeyStyle
from .records import Job, Record, checked, token_ranges
from .source import decode, read_archive, read_text

_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")  # Its encoding is often wrong, and now moot.
_NAME_TAGS = ("nr", "ns", "nt", "nz")
_KEY_ENDINGS = (".key", ".key.txt")


def read_xml(path: Path, job: Job) -> Iterator[Record]:
    records = _parse(read_text(path, job), str(path))
    beside = path.with_name(path.name.removesuffix(".data.xml") + ".gold.key.txt")
    if beside.is_file() and not job.options.key:
        return Key(str(beside), read_text(beside, job)).label(records)
    return records


def read_xml_archive(path: Path, job: Job) -> Iterator[Record]:
    files = read_archive(path)

    def texts(*endings: str) -> Iterator[tuple[str, str]]:
        for name in sorted(name for name in files if name.lower().endswith(endings)):
            yield f"{path}/{name}", decode(files[name], f"{path}/{name}", job)

    if not any(name.lower().endswith(".xml") for name in files):
        raise WsdError(f"{path}: has no XML file. Unpack it, and give the corpus files in it.")
    records: Iterator[Record] = chain.from_iterable(_parse(t, name) for name, t in texts(".xml"))
    for name, text in texts(*_KEY_ENDINGS):
        records = Key(name, text).label(records)
    return records


def _parse(text: str, name: str) -> Iterator[Record]:
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(_DECLARATION.sub(r"\1", text).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise WsdError(f"{name}, line {error.lineno}: is not valid XML ({error.msg}).") from None
    for entity in root.iter(etree.Entity):
        raise WsdError(
            f"{name}, line {entity.sourceline}: entities such as {entity.text} are not expanded. "
            "Write the text itself."
        )
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.find(".//context") is not None or root.find(".//lexelt") is not None:
        return (checked(_lexical_sample(node, name)) for node in root.iter("instance"))
    if root.find(".//sentence") is not None:
        return (checked(_all_words(node, name)) for node in root.iter("sentence"))
    raise WsdError(f"{name}: has neither Senseval's <lexelt> nor all-words <sentence> elements.")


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
    target["sense"] = [answer.get("senseid") for answer in instance.iter("answer")]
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
    text, tokens, tags, targets = "", [], [], []
    for node in sentence.iter("wf", "instance"):
        token = "".join(node.itertext()).strip()
        text += " " * (text[-1:].isascii() and token[:1].isascii() and bool(text and token))
        if node.tag == "instance":
            target = {"start": len(text), "end": len(text + token), "word": node.get("lemma")}
            targets.append(target | ({"id": node.get("id").strip()} if node.get("id") else {}))
        if token:
            text += token
            tokens.append(token)
            tags.append(node.get("pos", ""))
    row = {"text": text, "targets": targets, "tokens": tokens, "tags": tags}
    return Record.at(f"{name}, line {sentence.sourceline}", row, KeyStyle(False, {}))
