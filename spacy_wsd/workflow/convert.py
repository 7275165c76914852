from pathlib import Path
from typing import Any

from spacy.tokens import DocBin

from ..util.atomic import refuse_to_overwrite, replacing
from ..util.errors import WsdError
from ..formats.files import check_output, extension, write_file
from ..formats.records import Job, Options
from ..pipeline.base import GOLD_BASE, NO_BASE, load_base
from .corpus import Source, listed, read_corpus
from .docs import base_name, gold_docs


def convert(
    corpus: Source,
    output: str | Path,
    *,
    base: str | Path | None = None,
    gold_tokens: bool = False,
    inventory: str | Path | None = None,
    accept_guesses: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Write a corpus in the format of the output's extension, and return a summary of it."""
    output, corpus, settings = Path(output), listed(corpus), Options(**options)
    check_output(output, "spacy")
    refuse_to_overwrite(output, [*corpus, inventory, settings.key])
    name = base_name(base, gold_tokens) or NO_BASE
    read = read_corpus(corpus, settings, inventory)
    if extension(output) == "spacy":
        # `spacy train` takes every labelled span as gold, so nothing else may get in.
        read = read.gold(accept_guesses)
        docs = DocBin(docs=gold_docs(read, load_base(name), name))
        with replacing(output) as draft:
            docs.to_disk(draft)
        return read.summary()
    if name not in (NO_BASE, GOLD_BASE):
        raise WsdError(f"{output}: only a DocBin holds a base's annotation. Write a .spacy file.")
    if not read.records:
        raise WsdError(f"{read.name}: is empty.")
    if accept_guesses:
        read = read.gold(accept_guesses)
    columns = {key for record in read.records for target in record.targets for key in target}
    write_file(output, read.records, Job(settings, read.skipped), columns)
    return read.summary()
