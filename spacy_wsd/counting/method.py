"""A paragraph of method, to paste into a paper."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import srsly

from .. import __version__
from ..data.inventory import NO_AUTHORITY
from ..model.disambiguator import Disambiguator
from ..model.member import Member
from ..pipeline.folders import Model, is_saved
from ..util.wording import counted
from .checks import Check
from .counts import Counts


def describe_method(
    model: Model,
    disambiguator: Disambiguator,
    options: Mapping[str, Any],
    checks: Sequence[Check],
    counts: Counts,
) -> str:
    name = Path(str(model)).name if is_saved(model) else "given in Python"
    given = ", ".join(f"{key} = {value}" for key, value in options.items() if value is not None)
    size = f"{sum(counts.characters.values()):,} characters, not counting punctuation"
    groups = f", in {counted(len(counts.characters), 'group')}" if counts.by else ""
    sentences = [
        f"Senses were assigned with spacy_wsd {__version__} and the model “{name}” "
        f"(digest {_digest(disambiguator)}), with {given}.",
        f"The texts have {size}{groups}.",
        *[NO_AUTHORITY] * (NO_AUTHORITY in counts.tally.notes),
    ]
    if counts.n_labelled:
        uses = counted(counts.n_labelled, "use")
        sentences.append(f"A person's label took the place of the model's answer for {uses}.")
    if not checks:
        return " ".join(
            [*sentences, "No sample was checked, so the counts carry the model's errors."]
        )
    by = sorted({check.draw.by for check in checks if check.draw and check.draw.by})
    how = f"from each {' and each '.join(by)}" if by else "from each word's uses"
    sizes = ", ".join(f"{n} of {word}" for word, n in counts.checks_by_word().most_common(10))
    sentences += [
        f"A person checked {counted(sum(counts.checks.values()), 'use')} ({sizes}), drawn at "
        f"random {how}.",
        "Shares were corrected by prediction-powered inference (Angelopoulos et al., "
        '"PPI++: Efficient Prediction-Powered Inference"), with each check weighted by its chance '
        "of being drawn, and have 95% score intervals.",
    ]
    if n_open := sum(counts.undrawn.values()) + counts.n_skipped:
        sentences.append(
            f"The intervals allow any sense for {counted(n_open, 'use')} that could not be drawn "
            "or were not answered."
        )
    if counts.comparisons:
        sentences.append("Intervals of differences are by Newcombe's method.")
    return " ".join(sentences)


def _digest(disambiguator: Disambiguator) -> str:
    """Of all that it has learnt, the same wherever it is saved."""
    learnt = [
        step.model.to_dict() if isinstance(step, Member) else [step.rule, step.weights]
        for step in disambiguator.steps
    ]
    return sha256(srsly.msgpack_dumps(learnt)).hexdigest()[:12]
