"""`pretrain`: a small encoder that predicts a large one's vectors of unlabelled text."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus.reading import Row, Words, read_texts, read_words
from ..features import hub_encoder
from ..features.hub_encoder import DEFAULT_TEACHER, INSTALL, HubEncoder
from ..features.meanings import MEANINGS_FILE, Meanings
from ..features.small_encoder import BUILTIN, NETWORK_FILE, network_path
from ..formats.records import Job, Options, chunks
from ..tagging.workers import digest
from ..text.fold import FoldedText, fold_word
from ..training.distilling.passages import cut_passages, deal
from ..util.atomic import locked, remove_drafts, replacing
from ..util.cache import cache_folder
from ..util.errors import WsdError
from ..util.progress import track

CARD_FILE = "card.json"

_ADAPTING_PACE = 0.15
_SAMPLE_BATCHES = 12


def pretrain(
    texts: str | Path | Iterable[Row | Path],
    output: str | Path,
    *,
    teacher: str | Path | None = None,
    start: str | Path | None = None,
    words: Words | None = None,
    epochs: int = 4,
    characters: int = 30_000_000,
    gpu: bool = False,
    force: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
) -> dict[str, Any]:
    """Make or adapt an encoder, and return its card. After a kill, the same call resumes.

    texts: A file or folder, or a list in which a string is a text and a Path is a file or folder.
    output: The encoder's folder, for `train`'s `encoder`.
    teacher: A Hugging Face hub id or folder. The default is bert-base-chinese.
    start: "builtin" or an earlier output, to adapt it rather than start from nothing.
    words: Read only the passages that have one of these: a list, a string with commas, or a file.
    epochs: How many times to read the text.
    characters: Use a fair sample of at most this much. Each takes 256 bytes of the cache folder.
    gpu, force: As for `train`.
    format, encoding, text_column: How to read the files, where the defaults do not fit.
    """
    if not all(map(find_spec, ("torch", "transformers", "onnxscript"))):
        raise WsdError(f"`pretrain` needs the `transformer` extra. {INSTALL}")
    if epochs < 1 or characters < 1:
        raise WsdError("--epochs and --characters must be at least 1.")
    if start and not network_path(str(start)).is_file():
        raise WsdError(f"--start {start}: is neither {BUILTIN} nor a folder that `pretrain` made.")
    _check_output(Path(output), start, force)
    if gpu:
        hub_encoder.use_gpu()
    texts = [Path(texts)] if isinstance(texts, str | Path) else texts
    job = Job(Options(format, encoding, text_column=text_column), streaming=True)
    records = chunks(track(read_texts(texts, job), "Reading texts"))
    folded = (text for chunk in records for text in FoldedText([r["text"] for r in chunk]).each())
    if words is not None:
        wanted = re.compile("|".join(re.escape(fold_word(word)) for word in read_words(words)))
        folded = (own for text in folded for own in cut_passages(text) if wanted.search(own))
    encoder = HubEncoder.fetch(str(teacher or DEFAULT_TEACHER))
    first = network_path(str(start)).read_bytes() if start else None
    # One folder for each output, so that a later run finds all that a killed one left.
    home = cache_folder() / "pretrain" / sha256(bytes(Path(output).resolve())).hexdigest()[:16]
    home.parent.mkdir(0o700, parents=True, exist_ok=True)
    with locked(home):
        work = _work_folder(home, folded, characters, encoder)
        remove_drafts(work)
        network, meanings, card = _distil(work, encoder, first, epochs)
        card |= {"teacher": Path(teacher).name if teacher else DEFAULT_TEACHER, "epochs": epochs}
        card["start"] = start and Path(start).name
        with replacing(output) as draft:
            draft.mkdir()
            (draft / NETWORK_FILE).write_bytes(network)
            meanings.save(draft)
            (draft / CARD_FILE).write_text(json.dumps(card, indent=1) + "\n", "utf-8")
    shutil.rmtree(home)
    return card


def _check_output(output: Path, start: str | Path | None, force: bool) -> None:
    names = {path.name for path in output.iterdir()} if output.is_dir() else set()
    if output.is_file() or (names and NETWORK_FILE not in names):
        raise WsdError(
            f"{output}: exists and is not an encoder, so it is left alone. Choose another."
        )
    is_start = names and start and network_path(str(start)).samefile(output / NETWORK_FILE)
    if not force and (is_start or names - {NETWORK_FILE, MEANINGS_FILE, CARD_FILE, ".DS_Store"}):
        cause = "is also the encoder to start from" if is_start else "holds other files too"
        raise WsdError(f"{output}: {cause}. Choose another folder, or give --force.")


def _work_folder(home: Path, folded: Iterable[str], characters: int, teacher: HubEncoder) -> Path:
    """Named after the passages and the teacher, so that the same job finds its earlier work."""
    shards = home / "shards"
    shutil.rmtree(shards, ignore_errors=True)
    try:
        deal(folded, shards, characters)
        if not any(shard.stat().st_size for shard in shards.iterdir()):
            raise WsdError(
                "The texts hold no Chinese passage of six characters or more, within --characters."
            )
        work = home / sha256(digest(shards).encode() + teacher.cache_name()).hexdigest()[:16]
        if not work.exists():
            shards.rename(work)
    finally:
        shutil.rmtree(shards, ignore_errors=True)
    for other in (path for path in home.iterdir() if path.is_dir() and path != work):
        shutil.rmtree(other)
    return work


def _distil(
    work: Path, encoder: HubEncoder, first: bytes | None, epochs: int
) -> tuple[bytes, Meanings, dict[str, Any]]:
    from ..training.distilling import learning, network_file
    from ..training.distilling.lessons import Lessons
    from ..training.distilling.teacher import teach

    def by_character(passages: Sequence[str]) -> Iterator[tuple[int, np.ndarray]]:
        encoder.check_reads(passages)
        for number, ranges, vectors in encoder.encode(passages):
            tokens = np.zeros(len(passages[number]), np.intp)
            for token, (start, end) in enumerate(ranges.tolist()):
                tokens[start:end] = token
            yield number, vectors[tokens]

    shards = [path for path in sorted(work.glob("*.txt")) if path.stat().st_size]
    lessons = Lessons(shards, steps := teach(by_character, shards).steps)
    if first:
        student = network_file.from_onnx(first)
        learning.refit_output(student, lessons.batches(shards[:1], 0))
    else:
        student = learning.new_student(lessons.counts, len(steps), encoder.embeddings)
    device, name = hub_encoder.chosen_device(), sha256(first or b"").hexdigest()[:8]
    cosines = learning.learn(
        student,
        lessons,
        work / f"student-{name}-{epochs}.pt",
        epochs=epochs,
        pace=_ADAPTING_PACE if first else 1,
        device=device,
        bfloat16=hub_encoder.has_native_bfloat16(device),
    )
    samples = (batch.codes for batch in islice(lessons.batches(shards[:1], 0), _SAMPLE_BATCHES))
    card = {"characters": int(lessons.counts.sum()), "cosine": round(cosines[-1], 4)}
    return network_file.to_onnx(student, samples), lessons.meanings(), card
