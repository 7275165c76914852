"""Selects, calibrates and fits a recipe's classifiers to a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from ..features.encoded import EncoderFeatures
from ..features.templates import TemplateFeatures
from ..heads.base import Task
from ..heads.classifier import Classifier, Recipe
from ..heads.familiarity import fit_familiarity
from ..model.sense_model import Digests, Requirements, SenseModel
from ..model.voter import Voter, blend, label_share, softmax
from ..text.finder import Finder
from ..text.fold import FoldedText, builtin_folding
from ..text.lexicon import Lexicon
from ..util.errors import WsdError
from .dataset import Dataset
from .folds import cross_validate, fit_factors
from .selection import choose
from .words import Word, sort_by_word

Scores = list[np.ndarray]
"""A classifier's out-of-fold scores, for each of its words."""


@dataclass
class Fit:
    """A model that still has its instances, and so can be cross-validated."""

    model: SenseModel
    dataset: Dataset
    words: dict[str, Word]
    recipe: Recipe  # As it was before selection.
    scores: list[Scores | None]  # Each voter's, where fitting worked them out.
    gloss_scores: Scores

    def held_out(self, *, nested: bool) -> dict[str, np.ndarray]:
        """Each word's distributions from models that never saw the instance, or NaN.

        `nested` repeats the selection of templates inside each fold, as an honest estimate must.
        """
        model, labelled = self.model, _with_classifier(self.words)
        sums = {name: np.zeros(word.tasks[0].gold.shape) for name, word in labelled.items()}
        with one_thread(), np.errstate(invalid="ignore"):
            for which, voter in enumerate(model.voters):
                for name, scores in zip(labelled, self._scores(which, nested), strict=True):
                    sums[name] += voter.weight * scores
            probs = {name: softmax(scores) for name, scores in sums.items()}
            for name, scores in zip(_with_glosses(self.words), self.gloss_scores, strict=True):
                scores = (model.gloss.weight if model.gloss else 1) * scores
                share = model.label_shares.get(name)
                probs[name] = softmax(scores) if share is None else blend(sums[name], scores, share)
        return probs

    def _scores(self, which: int, nested: bool) -> Scores:
        recipe, tasks = self.recipe, _tasks(_with_classifier(self.words), which)
        before, chosen = recipe.classifiers[which], self.model.voters[which].classifier
        if nested and which == 0 and recipe.selection.method != "none":
            return cross_validate(before, tasks, lambda some: _selected(recipe, some))
        if (scores := self.scores[which]) is None:
            scores = self.scores[which] = _cross_validate(before, chosen, tasks)
        return scores


def fit(architecture: str, recipe: Recipe, dataset: Dataset, requirements: Requirements) -> Fit:
    lexicon, words = sort_by_word(dataset, builtin_folding(), recipe.gloss is not None)
    if not lexicon.entries:
        raise WsdError(
            "No sense has a label or an example, and this model does not read glosses. "
            "Give --preset transformer, or add examples."
        )
    labelled, glossed = _with_classifier(words), _with_glosses(words)
    with one_thread():
        choice = choose(recipe.selection, recipe.classifiers[0], _tasks(labelled, 0))
        first = recipe.classifiers[0].with_settings(choice.settings)
        chosen, scores = [], []
        for which, classifier in enumerate([first, *recipe.classifiers[1:]]):
            best = _best_option(recipe.classifiers[which], classifier, _tasks(labelled, which))
            chosen.append(best[0])
            scores.append(best[1])
        weights = [1.0] * len(chosen)
        if calibrated := [own for own in scores if own is not None]:
            weights = fit_factors(chosen, _tasks(labelled, 0), calibrated)[0]
        voters = [
            _fit_voter(recipe.classifiers[which], classifier, weights[which], labelled, which)
            for which, classifier in enumerate(chosen)
        ]
        gloss, gloss_scores = None, []
        if recipe.gloss:
            gloss_scores = cross_validate(recipe.gloss, _tasks(glossed, -1))
            [weight], _ = fit_factors([recipe.gloss], _tasks(glossed, -1), [gloss_scores])
            gloss = _fit_voter(recipe.gloss, recipe.gloss, weight, glossed, -1)
        model = SenseModel(architecture, Finder(lexicon), voters, _no_digests(), gloss)
        model.requirements, model.steps = requirements, list(choice.steps)
        _finish(model, dataset, words)
    return Fit(model, dataset, words, recipe, scores, gloss_scores)


def extend(old: SenseModel, dataset: Dataset) -> SenseModel:
    """A loaded model with new words. It keeps its settings, and all that it says of the others."""
    known = old.lexicon
    new, words = sort_by_word(dataset, known.folding, reads_glosses=False)
    with one_thread():
        voters = []
        for which, voter in enumerate(old.voters):
            added = _fit_voter(voter.classifier, voter.classifier, voter.weight, words, which)
            voters.append(replace(voter, params=voter.params | added.params))
    entries = known.entries | {
        word: entry._replace(glosses=list(map(known.glosses(word).get, entry.senses)))
        for word, entry in new.entries.items()
    }
    forms = [*known.forms, *new.forms]
    lexicon = Lexicon(entries, forms, known.unlearnt, known.folding, known.keeps_apart)
    model = replace(old, voters=voters, finder=replace(old.finder, lexicon=lexicon))
    _finish(model, dataset, words)
    return model


def without_templates(recipe: Recipe, lacking: set[str]) -> Recipe:
    """Leaves out the templates that read what the corpus lacks."""
    first, *others = recipe.classifiers
    if not isinstance(first.features, TemplateFeatures):
        return recipe
    kept = [template.name for template in first.features.parsed if not template.needs & lacking]
    if not kept:
        raise WsdError(f"The templates need {' or '.join(sorted(lacking))}: give a base.")
    return recipe._replace(classifiers=[first.with_settings(first.keeping(kept)), *others])


def one_thread() -> threadpool_limits:
    """Threads only slow these small problems down, and change the last digits of the result."""
    import scipy.optimize  # noqa: F401  The limit reaches only a BLAS that is already loaded.

    return threadpool_limits(1, "blas")


def _finish(model: SenseModel, dataset: Dataset, words: Mapping[str, Word]) -> None:
    """Adds what is learnt beside the classifiers."""
    for texts, is_word in dataset.verdicts:
        model.finder = model.finder.taught(FoldedText(texts, model.lexicon.folding), is_word)
    checked = [instance for instance in dataset.instances if not instance.label.is_taught]
    columns = ([getattr(own, name) for own in checked] for name in ("id", "sentence", "use"))
    pairs = zip(model.digests, columns, strict=True)
    model.digests = Digests(*(np.union1d(old, np.array(new, np.uint64)) for old, new in pairs))
    model.label_shares = model.label_shares | {
        name: label_share(word.tasks[0].counts())
        for name, word in _with_classifier(_with_glosses(words)).items()
    }
    if isinstance(dataset.features[-1], EncoderFeatures):
        tasks = {
            name: word.tasks[-1]
            for name, word in words.items()
            if word.has_classifier or not dataset.is_dictionary
        }
        model.familiar = model.familiar | fit_familiarity(tasks)


def _no_digests() -> Digests:
    return Digests(*np.zeros((3, 0), np.uint64))


def _selected(recipe: Recipe, tasks: Sequence[Task]) -> Classifier:
    first = recipe.classifiers[0]
    return first.with_settings(choose(recipe.selection, first, tasks).settings)


def _best_option(
    before: Classifier, chosen: Classifier, tasks: Sequence[Task]
) -> tuple[Classifier, Scores | None]:
    """With its out-of-fold scores, if it is to be calibrated."""
    if not chosen.head.calibrate:
        return chosen, None
    options = [chosen.with_settings(settings) for settings in chosen.head.options()]
    tried = ((option, _cross_validate(before, option, tasks)) for option in options)
    return min(tried, key=lambda pair: fit_factors([pair[0]], tasks, [pair[1]])[1])


def _cross_validate(before: Classifier, chosen: Classifier, tasks: Sequence[Task]) -> Scores:
    """The tasks have the features of the classifier as it was `before` selection."""
    columns = before.columns_of(chosen)
    return cross_validate(chosen, [task.with_columns(columns) for task in tasks])


def _fit_voter(
    before: Classifier, chosen: Classifier, weight: float, words: Mapping[str, Word], which: int
) -> Voter:
    columns = before.columns_of(chosen)
    params, shared = chosen.fit(task.with_columns(columns) for task in _tasks(words, which))
    return Voter(chosen, weight, dict(zip(words, params, strict=True)), shared)


def _with_classifier(words: Mapping[str, Word]) -> dict[str, Word]:
    return {name: word for name, word in words.items() if word.has_classifier}


def _with_glosses(words: Mapping[str, Word]) -> dict[str, Word]:
    return {name: word for name, word in words.items() if word.has_glosses}


def _tasks(words: Mapping[str, Word], which: int) -> list[Task]:
    return [word.tasks[which] for word in words.values()]
