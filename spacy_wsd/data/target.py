from typing import NamedTuple


class Target(NamedTuple):
    """A range of a text's characters, and the word that it is a use of."""

    start: int
    end: int
    word: str
