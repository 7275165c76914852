"""What a language model is asked. It is shown words and glosses, and nothing else of the user's."""

from collections.abc import Mapping, Sequence

from ..data.inventory import Inventory
from ..formats.inventories.replies import WRITTEN_BY

N_EXAMPLES = 6

_STYLES = {
    False: (
        "modern Chinese",
        "natural sentences of 15 to 30 characters. Most should read like published prose (news, "
        "reports, encyclopedias), and one or two like fiction or speech",
        "| 浅 | pale | 颜色淡 | YOUR NAME | 新校舍的外墙颜色较[浅]，远看格外明亮。 | … |",
    ),
    True: (
        "Classical Chinese (文言)",
        "punctuated Classical sentences of 9 to 18 characters, in the manner of the histories, "
        "the philosophers and essays",
        "| 薄 | approach | 迫近 | YOUR NAME | 贼众夜[薄]城下，守者皆惧。 | … |",
    ),
}
_PROMPT = """\
Write a sense inventory for the {language} words below. A classifier will learn each sense from \
your examples, and then tag real text.

{tasks}

Answer with one Markdown table in a code block, with a row for each sense and these columns:

| word | sense | gloss | {written_by} | {examples} |
|{rule}
{sample}

- word: exactly as it is given. Write everything else in the same script as the word.
- sense: the id.
- gloss: a plain Chinese definition of 6 to 20 characters.
- {written_by}: your name as a model.
- examples: {n} {sentences}. Write your own, and quote nothing. In each, mark the word once, in \
square brackets. It must stand as a word of its own, never inside a compound, an idiom or a name. \
The sentence must make the sense clear. Use the sense's commonest collocations, and vary the \
neighbouring words, the construction and the topic.

If you run out of room, stop after all the rows of a word."""
_BARE = """\
For each of these words, list the senses that readers would agree on, the commonest first. Most \
words have 2 to 6. Together they must cover nearly all real uses, grammatical ones too. Give each \
sense a short English id in lower case, such as give_up.

{words}"""
_GLOSSED = """\
For each of these words, write the listed senses and no others. Keep each id exactly as it is. A \
word's senses divide its uses among them, so cover each one's whole range.

{words}"""


def prompt_for(
    words: Inventory, is_classical: bool = False, wanted: Mapping[str, Sequence[str]] | None = None
) -> str:
    """A word with no senses is given some. `wanted` has the senses to write, if not all."""
    language, sentences, sample = _STYLES[is_classical]
    bare = "\n".join(f"- {word}" for word, senses in words.items() if not senses)
    glossed = "\n".join(
        _listing(word, senses, (wanted or {}).get(word, list(senses)))
        for word, senses in words.items()
        if senses
    )
    tasks = (form.format(words=own) for form, own in ((_BARE, bare), (_GLOSSED, glossed)) if own)
    return _PROMPT.format(
        language=language,
        tasks="\n\n".join(tasks),
        written_by=WRITTEN_BY,
        examples=" | ".join(f"example {n}" for n in range(1, N_EXAMPLES + 1)),
        rule="---|" * (N_EXAMPLES + 4),
        sample=sample,
        n=N_EXAMPLES,
        sentences=sentences,
    )


def _listing(word: str, senses: Mapping[str, str | None], wanted: Sequence[str]) -> str:
    lines = [f"- {word}"]
    for sense, gloss in senses.items():
        meaning = f": {' '.join(gloss.split())}" if gloss and gloss != sense else ""
        name = sense.replace("|", "\\|")
        lines.append(f"  - `{name}`{meaning}{' (done: write no row)' * (sense not in wanted)}")
    return "\n".join(lines)
