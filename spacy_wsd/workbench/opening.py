"""From the arguments of `label`, and what a folder remembers, to an open workbench."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..builtin import PREFIX
from ..corpus.reading import Words, read_words
from ..corpus.terms import terms_of
from ..corpus.uses import identify_targets
from ..formats.inventories.files import is_inventory, read_inventories
from ..formats.inventories.senses import SenseList
from ..formats.records import Job, Options, Record
from ..formats.workbench import is_workbench, read_settings
from ..pipeline.folders import model_folder
from ..text.finder import check_find_mode
from ..util.errors import WsdError
from ..util.wording import shortened
from .bench import Bench
from .exports import MODEL_FOLDER
from .folder import Folder, word_of
from .models import Models
from .senses import ADOPTED, MAX_WORDS, add_words, adopt, senses_by_id
from .texts import Texts, found_again, remembered


def settings_for(
    path: Path,
    texts: Sequence[Path],
    inventories: Sequence[Path],
    start: str | Path | None,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """What is given takes the place of what the folder remembers."""
    settings = read_settings(path) if is_workbench(path) else {}
    if not (texts or settings.get("texts")):
        raise WsdError(f"{path}: has no workbench to go on with. Give the texts to label.")
    for own in (own for own in [*texts, *inventories] if str(own) != "-" and not own.exists()):
        raise WsdError(f"{own}: there is no such file.")
    for key, given in ("texts", texts), ("inventories", inventories):
        settings[key] = [remembered(own, path) for own in given] or settings.get(key, [])
    settings["options"] = settings.get("options", {}) | {k: v for k, v in options.items() if v}
    if inventories:
        settings["meta"] = settings.get("meta", {}) | terms_of(inventories).meta
    if start is not None and model_folder(start).resolve() == (path / MODEL_FOLDER).resolve():
        raise WsdError(
            f"{start}: is this folder's own model, whose labels it has. Leave --start out."
        )
    if start is not None:
        settings["start"] = remembered(start, path) if Path(start).exists() else str(start)
    return settings


def open_bench(path: Path, settings: dict[str, Any], words: Words | None, has_news: bool) -> Bench:
    """The caller holds the folder's lock. `has_news`: an inventory or a model was given now."""
    options = dict(settings["options"])
    check_find_mode(find := options.pop("find", None))
    wanted = list(read_words(words)) if words is not None else []
    texts, start = Texts(settings["texts"], path, Options(**options)), _start(settings, path)
    if ready_made := str(start).startswith(PREFIX):
        texts.style = str(start).removeprefix(PREFIX)
    models, folder = Models(None if ready_made else start, find), Folder(path)
    earlier = settings.get("checksums", {})
    bench = Bench(
        folder, texts, models, _inventory(settings, path, words), texts.changes_since(earlier)
    )
    if words is None and has_news:
        wanted = [
            *bench.inventory().glosses,
            *(models.start.lexicon.entries if models.start else ()),
        ]
        wanted = wanted if len(wanted) <= MAX_WORDS else []
    labels = [row for row in texts.labels if texts.checksums.get(row.file) not in earlier.values()]
    if not (models.start or settings["inventories"]):  # Ready-made senses would be in their way.
        labelled = set(map(word_of, labels))
        wanted = [word for word in wanted if word not in labelled]
    if has_news and (kept := _listed_otherwise(bench)):
        bench.notes.append(
            f"The senses of {', '.join(shortened(kept, 10))} stay as they are in this folder. To "
            "take the inventory's, remove the word in the page and add it again."
        )
    first = add_words(bench, wanted)
    folder.save_settings(settings)
    folder.apply(first)
    folder.apply(adopt(bench, _new_among(labels, folder)))
    folder.save_settings(settings | {"checksums": texts.checksums})
    return bench


def _new_among(labels: list[Record], folder: Folder) -> list[Record]:
    """A label of the texts is taken once, so that it never undoes a change made in the page."""
    taken = (row for own in folder.done if own.action == ADOPTED for row in own.added["labels"])
    old = [
        *folder.tables["labels"].values(),
        *folder.tables["checks"].values(),
        *map(Record, taken),
    ]
    uses = [use for use, *_ in identify_targets([*old, *labels])] if labels else []
    known = set(uses[: len(old)])
    return [row for row, use in zip(labels, uses[len(old) :], strict=True) if use not in known]


def _listed_otherwise(bench: Bench) -> list[str]:
    inventory = bench.inventory()
    listed = {
        word: inventory.glosses.get(inventory.lexicon.resolve(word) or "", {})
        for word in bench.words
    }
    return [word for word, own in listed.items() if own.keys() - senses_by_id(bench, word).keys()]


def _start(settings: Mapping[str, Any], path: Path) -> str | Path | None:
    if not isinstance(start := settings.get("start"), dict):
        return start
    if not (found := found_again(start, path)):
        raise WsdError(
            f"{start['absolute']}: the model to start from is no longer there. Your labels are "
            "intact. Say where it is now, with --start."
        )
    return found


def _inventory(
    settings: Mapping[str, Any], path: Path, words: Words | None
) -> Callable[[], SenseList]:
    """It is read only when a word is added, since it may be a whole dictionary."""

    @cache
    def read() -> SenseList:
        paths = []
        for place in settings["inventories"]:
            if not (found := found_again(place, path)):
                raise WsdError(f"{place['absolute']}: is no longer there. Give --inventory again.")
            paths.append(found)
        if isinstance(words, str | Path) and Path(words).is_file() and is_inventory(Path(words)):
            paths.append(Path(words))
        return read_inventories(paths, Job(), needs_senses=False)

    return read
