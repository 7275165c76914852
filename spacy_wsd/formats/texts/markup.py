"""Tells plain text from text whose markup nobody has told us how to read."""

import re

from ...util.errors import WsdError

_HAN = "\u3400-\u9fff"
_HAS_HAN = re.compile(f"[{_HAN}]")
_JOINER = r"/_#|\\^@:=(<{\["
# Something in Latin letters after a Chinese word, or a number that a sign joins to it.
_LABEL = re.compile(f"[{_HAN}](?:[^\\w，。、；：！？]{{0,6}}[A-Za-z]|[{_JOINER}]\\d)")
_SIGNS = {
    "tags such as": re.compile(r"</?[A-Za-z][^<>]{0,200}>"),
    "braces such as": re.compile(r"\{[\"'{\\].{0,20}"),
    "times such as": re.compile(r"^.{0,20}\d\d:\d\d[:.,]\d\d"),
    "columns, as after": re.compile(r"\S{1,20}(?:\t| \| )(?=\S)"),
}
_MOST_LINES, _LEAST_LINES = 0.7, 3
_LABELS_A_LINE, _LABELS_A_CHARACTER = 3, 0.25


def check_is_plain(lines: list[str], place: str) -> None:
    """Markup that runs through most lines would be read as the words' context."""
    chinese = [line[:500].strip() for line in lines if _HAS_HAN.search(line)]
    enough = max(_LEAST_LINES, _MOST_LINES * len(chinese))
    if len(labelled := list(filter(_has_labels, chinese))) >= enough:
        raise _refusal(place, "a label after each word, as in", labelled[0][:30])
    for kind, pattern in _SIGNS.items():
        if len(found := list(filter(None, map(pattern.search, chinese)))) >= enough:
            raise _refusal(place, kind, found[0][0][:30])


def _has_labels(line: str) -> bool:
    n_labels = len(_LABEL.findall(line))
    return n_labels >= _LABELS_A_LINE and n_labels >= _LABELS_A_CHARACTER * len(
        _HAS_HAN.findall(line)
    )


def _refusal(place: str, kind: str, example: str) -> WsdError:
    return WsdError(
        f"{place}: is not plain text. Most lines have {kind} {example!r}, which would be read as "
        "words. Take that out, or make it a table with a header. To read it as it is, give "
        "--format text."
    )
