from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..corpus.merging import Corpus, read_corpus
from ..corpus.outputs import check_replaceable
from ..corpus.reading import Inputs, listed
from ..formats.files import check_output, write_file
from ..formats.records import Job, Options
from ..formats.source import extension
from ..util.errors import WsdError


def convert(
    corpus: Inputs,
    output: str | Path,
    *,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    inventory: str | Path | Sequence[str | Path] | None = None,
    accept_guesses: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    key: str | Path | None = None,
    text_column: str | None = None,
    sense_column: str | None = None,
    word_column: str | None = None,
    sheet: str | None = None,
    sense_key: str = "Sense",
) -> dict[str, Any]:
    """Write a corpus in another format, and return a summary of it.

    corpus: A file, several files, or rows of the JSONL form.
    output: The file to write. Its extension chooses the format.
    base, gold_tokens: What annotates a DocBin, as for `train`.
    inventory, accept_guesses, force: As for `train`.
    format, encoding, key, text_column, sense_column, word_column, sheet, sense_key: How to read
        the files, where the defaults do not fit.
    """
    options = Options(
        format, encoding, key, text_column, sense_column, word_column, sheet, sense_key
    )
    output, corpus = Path(output), listed(corpus)
    check_output(output, "spacy")
    is_docbin = extension(output) == "spacy"
    if not is_docbin and base not in (None, "none"):
        raise WsdError(f"{output}: only a DocBin holds a base's annotation. Write a .spacy file.")
    read = read_corpus(corpus, options, inventory)
    if not read.records:
        raise WsdError(f"{read.name}: is empty.")
    if not any(record.targets for record in read.records):
        keys = ", ".join(map(str, read.records[0]))
        raise WsdError(
            f"{read.name}: marks no target, so there is no label to convert. Its first row has: "
            f"{keys}. Name the fields with --sense-column and --word-column, or give --format."
        )
    # `spacy train` takes every labelled span as gold, so nothing else may get into a DocBin.
    if is_docbin or accept_guesses:
        read = read.gold(accept_guesses)
    inputs = [*corpus, inventory, key]
    check_replaceable(
        output, "corpus", inputs=inputs, force=force, options=options, keeps=read.records
    )
    if is_docbin:
        _write_docbin(read, output, base, gold_tokens)
    else:
        columns = {name for record in read.records for target in record.targets for name in target}
        write_file(output, read.records, Job(options, read.skipped, notes=read.notes), columns)
    return read.summary()


def _write_docbin(corpus: Corpus, output: Path, base: str | Path | None, gold_tokens: bool) -> None:
    from ..pipeline.annotating import annotated_docs, base_name
    from ..pipeline.base import NO_BASE, load_base
    from ..pipeline.docbin import write_docs

    name = base_name(base, gold_tokens) or corpus.base or NO_BASE
    docs = annotated_docs(corpus.records, load_base(name), name)
    write_docs(output, docs, corpus.records, name, corpus.inventory, corpus.phrases)
