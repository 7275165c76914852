"""`label`: the workbench."""

import webbrowser
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

from ..corpus.reading import Words, listed
from ..util.atomic import locked
from ..workbench.folder import check_folder, remove_if_unused
from ..workbench.opening import open_bench, settings_for
from ..workbench.server import Workbench, listen

Paths = str | Path | Sequence[str | Path] | None

_IN_USE = "a workbench has this folder open already. Use its page, or stop it first."


def label(
    texts: Paths = None,
    output: str | Path = "workbench",
    *,
    words: Words | None = None,
    inventory: Paths = None,
    start: str | Path | None = None,
    port: int = 0,
    browser: bool = True,
    wait: bool = True,
    find: str | None = None,
    lines: str | None = None,
    commentary: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
) -> Workbench:
    """Serve the page in which senses are found, labelled, checked and counted.

    texts: Files or folders. Without them, it goes on with those that the folder remembers.
    output: The folder for the senses, labels and checks.
    words: Words to add: a list, a string with commas, or a file of words.
    inventory, start: Senses, or a saved model, for words to start from. Without `words`, all
        their words are added.
    port: 0 takes any that is free.
    browser: Open the page.
    wait: Print the address, and serve until Ctrl-C. Otherwise the result serves until its `close`.
    find, lines, commentary, format, encoding, text_column, sheet: As for `tag_files`. The folder
        remembers them.
    """
    path, options = Path(output), {"find": find, "lines": lines, "commentary": commentary}
    options |= {"format": format, "encoding": encoding, "text_column": text_column, "sheet": sheet}
    files, inventories = (
        [Path(own) for own in listed(given or [])] for given in (texts, inventory)
    )
    check_folder(path)
    settings = settings_for(path, files, inventories, start, options)
    with ExitStack() as cleanup:
        if not path.exists():
            cleanup.callback(remove_if_unused, path)
        cleanup.enter_context(locked(path, _IN_USE))
        listener = cleanup.enter_context(listen(port))
        bench = open_bench(path, settings, words, bool(inventory or start))
        workbench = Workbench(bench, settings.get("meta", {}), listener, cleanup.pop_all())
    if browser:
        Thread(target=webbrowser.open, args=[workbench.url_once], daemon=True).start()
    if wait:
        with workbench:
            workbench.wait()
    return workbench
