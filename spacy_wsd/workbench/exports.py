"""What the user takes away: the model, the concordance, the counts and the figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..builtin import PREFIX
from ..corpus.outputs import COUNT_COLUMNS
from ..data.inventory import NOT_THIS_WORD
from ..formats.files import write_file, write_table
from ..formats.records import ACCEPTED, Job, Record
from ..model.disambiguator import Disambiguator
from ..model.loading import read_config
from ..pipeline.folders import check_destination, model_folder, save_model
from ..report.counts_page import charted_rows, shares_figure, write_counts_page
from ..tagging.tagger import answer_fields
from ..util.errors import WsdError
from ..util.progress import track
from .bench import Bench
from .checking import Counting, tagger_for
from .learning import default_components
from .models import START
from .views import View, rows_in

MODEL_FOLDER = "model"
DOWNLOADS = (
    *("concordance.xlsx", "concordance.csv", "counts.xlsx", "counts.csv"),
    *("shares.svg", "report.html"),
)

_PER_STEP = 500


def save(bench: Bench, meta: Mapping[str, Any]) -> Path:
    """The very model whose guesses the page shows."""
    check_destination(path := bench.folder.path / MODEL_FOLDER)
    for _ in track([path], "Saving the model"):
        from ..pipeline.assembly import add_components, assemble, members  # They import spaCy.
        from ..pipeline.start import Start

        with bench.fitting:
            tagger_for(bench.fitted(), [])
            models = bench.models
            parts = {name: own.model for name, own in models.followers.items() if own.model}
        started = [parts.pop(name) for name in list(parts) if name.startswith(START)]
        start = Start(models.start_name) if started and models.start_name else None
        steps = [step for part in started for step in part.steps]
        pipelines = [start.holding(Disambiguator(steps))] if start else []
        for name, part in parts.items():
            is_ready_made = name.startswith(PREFIX)
            sections = read_config(model_folder(name))["components"] if is_ready_made else None
            section = (sections or default_components())["wsd"]
            section = {**section, "spans_key": models.key, "tokens": "text"}
            pipelines.append(assemble(None, {"wsd": section}, part))
        nlp, *others = pipelines
        for other in others:
            add_components(nlp, other)
        for pipe in members(nlp) if models.find else ():
            pipe.find = nlp.get_pipe_config(pipe.name)["find"] = str(models.find)
        nlp.meta.update(meta)
        save_model(nlp, path, start.notice if start else None)
    return path


def write_download(counting: Counting, view: View, path: Path) -> None:
    """The file's name says what to write."""
    bench, by = counting.bench, view.by or None
    if path.stem == "concordance":
        columns = ["score", "gloss", "familiarity"]
        return write_file(path, _concordance(bench, view), Job(), columns)
    words = [view.word] if path.stem == "shares" else list(bench.fitted().taggers)
    counts = counting(words, by, for_page=path.stem == "report")
    if not counts:
        raise WsdError("The texts have no use to count.")
    if path.stem == "counts":
        write_table(path, COUNT_COLUMNS, (list(row.values()) for row in counts))
    elif path.stem == "shares":
        rows = charted_rows([row for row in counts if row["share"] is not None])
        path.write_text(shares_figure(view.word, rows), "utf-8", errors="replace")
    else:
        write_counts_page(path, counts)


def _concordance(bench: Bench, view: View) -> list[Record]:
    """As `tag --labels` writes it. A line that waits for its check has no guess."""
    known = bench.known(view.word)
    for at in track(range(0, len(known.lines), _PER_STEP), "Reading the lines"):
        bench.guess(known.lines, np.arange(at, min(at + _PER_STEP, len(known.lines))))
    rows = rows_in(bench, view)
    lines, tagger, records = known.lines, bench.fitted().taggers.get(view.word), []
    for at in track(range(0, len(rows), _PER_STEP), "Writing the concordance"):
        some = rows[at : at + _PER_STEP]
        is_open = np.array([not (known.senses[row] or row in known.checks) for row in some])
        answers = iter(lines.answers(some[is_open], tagger) if tagger else ())
        for row, use, wants_guess in zip(some.tolist(), lines.uses(some), is_open, strict=True):
            [target] = use.targets
            if not wants_guess:
                given = (known.checks.get(row) or known.labels[row])[1].targets[0]
                target |= {key: given[key] for key in ("sense", ACCEPTED) if key in given}
            elif tagger:
                target |= answer_fields(next(answers), tagger.lexicon.entries)
            if wants_guess and (lines.hosts[row] or target.get("sense") == NOT_THIS_WORD):
                target |= {"sense": NOT_THIS_WORD, "probs": {NOT_THIS_WORD: 1.0}, "score": None}
                target |= {"held_by": lines.hosts[row] or None, "gloss": None}
            records.append(use)
    return records
