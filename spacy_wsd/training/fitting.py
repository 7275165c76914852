"""Chooses the settings that a model's words share, and fits words under them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..features.templates import TemplateFeatures
from ..heads.base import Task
from ..heads.classifier import Classifier, Recipe
from ..heads.familiarity import common_centres, fit_familiarity
from ..model.sense_model import SenseModel
from ..model.tuning import TemplateFit, Tuning
from ..model.voter import Voter, blend, label_share, softmax
from ..util.errors import WsdError
from ..util.settings import HeldSetting
from .folds import cross_validate, fit_factors
from .selection import Choice, choose
from .tasks import WordTasks

Scores = list[np.ndarray]
"""A classifier's out-of-fold scores, for each of its words."""


@dataclass
class Fit:
    """Words of a model that still have their instances, and so can be cross-validated."""

    model: SenseModel
    words: dict[str, WordTasks]
    recipe: Recipe  # That of the tasks' features: as it was before any selection.
    is_partial: bool = False  # Whether the model had words before.
    holds_settings: bool = True
    scores: dict[int, Scores] = field(default_factory=dict)  # By voter, once worked out.
    gloss_scores: Scores | None = None
    earlier: TemplateFit | None = None  # That of the labels before these.

    def tasks(self, which: int) -> dict[str, Task]:
        return {name: word.tasks[which] for name, word in self.words.items() if word.tasks}

    @property
    def gloss_tasks(self) -> dict[str, Task]:
        words = self.words.items()
        return {name: word.gloss_task for name, word in words if word.gloss_task is not None}

    @property
    def n_tested(self) -> int:
        tasks = (word.first_task for word in self.words.values() if not word.is_taught)
        return sum(
            int((own.rows["is_test"] & ~own.rows["is_taught"]).sum()) for own in tasks if own
        )

    def choose_settings(self) -> None:
        """For these words and later ones. Any others that the model has answer as before."""
        recipe, model, self.holds_settings = self.recipe, self.model, False
        self.earlier = model.tuning.template_fit if model.tuning else None
        choice = self._choose(list(self.tasks(0).values()))
        selected = [recipe.classifiers[0].with_settings(choice.settings), *recipe.classifiers[1:]]
        voters = [Voter(self._best_option(n, own), 1.0, {}) for n, own in enumerate(selected)]
        if self.scores:
            self._calibrate(voters, self.tasks(0), list(self.scores.values()))
        if model.voters:
            voters = [self._taking_over(*pair) for pair in zip(voters, model.voters, strict=True)]
        elif recipe.gloss:
            model.gloss = Voter(recipe.gloss, 1.0, {})
            self._calibrate([model.gloss], self.gloss_tasks, [self._gloss_scores(model.gloss)])
        model.voters, model.steps = voters, list(choice.steps) or model.steps
        model.__dict__.pop("needs", None)
        settings = [own.settings() for own in (selected[0], *recipe.classifiers[1:])]
        if fit := choice.template_fit:
            settings[0] |= {"templates": fit.templates, "weights": None}
        model.tuning = Tuning(settings, choice.template_fit, self.n_tested)

    def _choose(self, tasks: Sequence[Task]) -> Choice:
        return choose(self.recipe.selection, self.recipe.classifiers[0], tasks, self.earlier)

    def _taking_over(self, new: Voter, old: Voter) -> Voter:
        """The words that are not refitted keep their weight, and the templates that they read."""
        held = [name for name in old.params if name not in self.words or self.words[name].is_taught]
        new.params, new.shared = old.params, old.shared
        new.word_weights = {name: old.weight_for(name) for name in held}
        if self.earlier and (templates := list(new.classifier.templates)):
            more = [name for name in old.classifier.templates if name not in templates] * bool(held)
            weights = new.classifier.settings()["weights"] + [0.0] * len(more)
            new.classifier = new.classifier.with_settings(
                {"templates": templates + more, "weights": weights}
            )
        return new

    def _best_option(self, which: int, classifier: Classifier) -> Classifier:
        if not classifier.head.calibrate:
            return classifier
        tasks = list(self.tasks(which).values())
        options = [classifier.with_settings(settings) for settings in classifier.head.options()]
        tried = ((option, self._cross_validate(which, option)) for option in options)
        best, self.scores[which] = min(
            tried, key=lambda own: fit_factors([own[0]], tasks, [own[1]])[1]
        )
        return best

    def _calibrate(
        self, voters: Sequence[Voter], tasks: Mapping[str, Task], scores: Sequence[Scores]
    ) -> None:
        """Words that a teacher taught have far more labels, and get weights apart."""
        names, classifiers = list(tasks), [voter.classifier for voter in voters]
        for is_taught in False, True:
            rows = [n for n, name in enumerate(names) if self.words[name].is_taught == is_taught]
            some = [[of_voter[row] for row in rows] for of_voter in scores]
            weights, _ = fit_factors(classifiers, [tasks[names[row]] for row in rows], some)
            for voter, weight in zip(voters, weights, strict=True):
                if is_taught:
                    voter.word_weights = {names[row]: weight for row in rows}
                else:
                    voter.weight = weight

    def fit_words(self) -> None:
        """Puts them into the model. Its other words answer as before."""
        model = self.model
        for which, voter in enumerate(model.voters):
            classifier = self._counting_all(voter.classifier)
            columns = self.recipe.classifiers[which].columns_of(classifier)
            self._fit_voter(voter, classifier, self.tasks(which), columns)
        if model.gloss:
            self._fit_voter(model.gloss, model.gloss.classifier, self.gloss_tasks, None)
        for name, word in self.words.items():
            if word.tasks and word.gloss_task is not None:
                model.label_shares[name] = label_share(word.tasks[0].counts())
        if self.recipe.encoder_features:
            self._fit_familiarity()

    def _counting_all(self, classifier: Classifier) -> Classifier:
        """With the templates that have no weight too, in the order in which a model counts them."""
        fit = self.model.tuning.template_fit if self.model.tuning else None
        if not (fit and classifier.templates):
            return classifier
        weights = dict(zip(classifier.templates, classifier.settings()["weights"], strict=True))
        padded = [weights.get(name, 0.0) for name in fit.templates]
        return classifier.with_settings({"templates": fit.templates, "weights": padded})

    def _as_tested(self, classifier: Classifier) -> Classifier:
        """Saved counts can be added only to counts of the same templates."""
        return self._counting_all(classifier) if self.is_partial else classifier

    def _fit_voter(
        self,
        voter: Voter,
        classifier: Classifier,
        tasks: Mapping[str, Task],
        columns: np.ndarray | None,
    ) -> None:
        narrowed = (task.with_columns(columns) for task in tasks.values())
        params, voter.shared = classifier.fit(narrowed, voter.shared)
        for name in self.words.keys() - tasks.keys():
            voter.params.pop(name, None)
        voter.params.update(zip(tasks, params, strict=True))

    def _fit_familiarity(self) -> None:
        """Not where most of a word's evidence is a summary, which has no uses to compare with."""
        model, tasks = self.model, {}
        for name, word in self.words.items():
            task = word.tasks[-1] if word.tasks else word.gloss_task
            if task is None or not task.rows["is_kept"].any():
                continue
            if name in model.familiar or not (task.summary and task.summary.counts.any()):
                tasks[name] = task
        centres = common_centres(tasks) if model.common_centre is None else {}
        model.common_centre = centres.get("", model.common_centre)
        for name in self.words:
            centre = model.familiar.pop(name, {}).get("centre")
            if name in tasks and model.common_centre is not None:
                centre = centres.get(name, model.common_centre) if centre is None else centre
                if params := fit_familiarity(tasks[name], centre):
                    model.familiar[name] = params

    def held_out(self, *, nested: bool) -> dict[str, np.ndarray]:
        """Each word's distributions from models that never saw the instance, or NaN.

        `nested` repeats the selection of templates inside each fold, as an honest estimate must.
        """
        model, sums = (
            self.model,
            {name: np.zeros(t.gold.shape) for name, t in self.tasks(0).items()},
        )
        with one_thread(), np.errstate(invalid="ignore"):
            for which, voter in enumerate(model.voters):
                for name, scores in zip(sums, self._scores(which, nested), strict=True):
                    sums[name] += voter.weight_for(name) * scores
            probs = {name: softmax(scores) for name, scores in sums.items()}
            if gloss := model.gloss:
                for name, scores in zip(self.gloss_tasks, self._gloss_scores(gloss), strict=True):
                    scores = gloss.weight_for(name) * scores
                    share = model.label_shares.get(name) if name in sums else None
                    probs[name] = (
                        softmax(scores) if share is None else blend(sums[name], scores, share)
                    )
        return probs

    def _scores(self, which: int, nested: bool) -> Scores:
        recipe = self.recipe
        if nested and which == 0 and recipe.selection.method != "none" and not self.holds_settings:
            first, tasks = recipe.classifiers[0], list(self.tasks(0).values())
            return cross_validate(
                first,
                tasks,
                lambda some: self._as_tested(first.with_settings(self._choose(some).settings)),
            )
        if which not in self.scores:
            self.scores[which] = self._cross_validate(which, self.model.voters[which].classifier)
        return self.scores[which]

    def _gloss_scores(self, gloss: Voter) -> Scores:
        if self.gloss_scores is None:
            tasks, shared = (
                list(self.gloss_tasks.values()),
                gloss.shared if self.is_partial else {},
            )
            self.gloss_scores = cross_validate(gloss.classifier, tasks, shared=shared)
        return self.gloss_scores

    def _cross_validate(self, which: int, chosen: Classifier) -> Scores:
        chosen = self._as_tested(chosen)
        columns = self.recipe.classifiers[which].columns_of(chosen)
        return cross_validate(
            chosen, [task.with_columns(columns) for task in self.tasks(which).values()]
        )


def without_templates(recipe: Recipe, lacking: set[str]) -> Recipe:
    """Leaves out the templates that read what the corpus lacks."""
    first, *others = recipe.classifiers
    if not isinstance(first.features, TemplateFeatures):
        return recipe
    kept = [template.name for template in first.features.parsed if not template.needs & lacking]
    if not kept:
        raise WsdError(f"The templates need {' or '.join(sorted(lacking))}: give a base.")
    return recipe._replace(classifiers=[first.with_settings(first.keeping(kept)), *others])


def one_thread() -> AbstractContextManager:
    """Threads only slow these small problems down, and change the last digits of the result."""
    return _ONE_THREAD.held()


@cache
def _thread_pools() -> Any:
    import scipy.optimize  # noqa: F401  The limit reaches only a BLAS that is already loaded.

    return ThreadpoolController()


_ONE_THREAD = HeldSetting(
    lambda: _thread_pools().limit(limits=1, user_api="blas").restore_original_limits
)
