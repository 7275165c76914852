"""The one learner. It keeps labels by word, so that a word can be refitted on its own."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..data.inventory import NOT_THIS_WORD, Inventory, Phrases
from ..data.label import LabelledText
from ..heads.classifier import Recipe
from ..model.evidence import Evidence
from ..model.sense_model import Requirements, SenseModel
from ..text.finder import Finder
from ..text.lexicon import Lexicon, is_general_dictionary, merge_spellings
from ..util.errors import WsdError
from .density import has_dense_targets
from .fitting import Fit, one_thread, without_templates
from .instances import (
    Annotated,
    Instance,
    Labelled,
    batches,
    has_many_examples,
    marks_of,
    read_instances,
    thinned,
)
from .names import students_filter
from .selection import Choice, choose
from .tasks import WordTasks, make_tasks
from .words import Word, forms_of

TOKEN_SOURCES = ("auto", "text", "doc", "gold")

_MANY_NEW, _ENOUGH_TO_CHOOSE = 0.4, (20, 200)


class Learner:
    def __init__(
        self, architecture: str, recipe: Recipe, tokens: str = "auto", find: str = "auto"
    ) -> None:
        if tokens not in TOKEN_SOURCES:
            raise WsdError(f"`tokens` is {tokens!r}. Choose from: {', '.join(TOKEN_SOURCES)}.")
        self.architecture, self.configured, self.tokens = architecture, recipe, tokens
        self.find = find
        self._reset(recipe, Requirements())
        self.has_started = False

    def _reset(self, recipe: Recipe, requirements: Requirements) -> None:
        self.recipe, self.requirements = recipe, requirements
        self.words: dict[str, Word] = {}  # Of a loaded model, only those that were asked for.
        self.model: SenseModel | None = None
        self.last_fit: Fit | None = None
        self.is_loaded = False
        self.has_started = True
        self._keeps_examples = True
        self._names: dict[str, str] = {}  # Each spelling's word.
        self._changed: set[str] = set()
        self._phrases: Phrases = {}

    @classmethod
    def of(cls, model: SenseModel) -> "Learner":
        learner = cls(model.architecture, model.recipe)
        learner.load(model.copy())
        return learner

    def load(self, model: SenseModel) -> None:
        """Goes on from a saved model, which it will change."""
        self._reset(model.open_recipe, model.requirements)
        self.model, self.is_loaded, self._finder = model, True, model.finder
        self._phrases = dict(model.lexicon.phrases)

    def start(
        self,
        texts: Sequence[LabelledText],
        inventory: Inventory,
        annotated: Annotated | None = None,
    ) -> None:
        """Forgets everything, decides what the model is like, and reads a corpus."""
        lacking, source = (
            {"tags", "entities"} - (annotated.layers if annotated else set()),
            self.tokens,
        )
        if source == "auto" or not annotated:
            source = "text" if len(lacking) == 2 else "doc"
        requirements = Requirements(source, vectors=annotated.vectors if annotated else "")
        requirements.tags = annotated.tags if annotated and source != "text" else []
        recipe = without_templates(self.configured, {"entities"} if source == "text" else lacking)
        is_large = recipe.gloss is not None and has_many_examples(texts)
        texts = thinned(texts, inventory) if is_large else texts
        if recipe.encoder_features and has_dense_targets(texts, inventory, self.find):
            dense = [
                own.with_features(own.features.for_dense_targets()) for own in recipe.classifiers
            ]
            recipe = recipe._replace(classifiers=dense)
        lexicon = Lexicon({}, [], covers_language=is_general_dictionary(inventory))
        self._reset(recipe, requirements)
        self._finder = Finder(lexicon)  # For its settings, until there is a model.
        self._keeps_examples = not is_large
        instances = self.read(texts, annotated)
        self._name(instances, inventory)
        self.list_senses(inventory)
        for name, of_word in self._by_word(instances).items():
            self.word(name).instances = of_word  # Repeats count: they carry the prior.
            self._changed.add(name)

    def read(
        self, texts: Sequence[LabelledText], annotated: Annotated | None = None
    ) -> list[Instance]:
        """With their features, ready for `set_labels`. This is the slow step."""
        finder, needs = self._finder, self.requirements.among(self.recipe.needs)
        features = [classifier.features for classifier in self.recipe.classifiers]
        instances = []
        for batch in batches(texts, finder.lexicon.folding, annotated, self.requirements, needs):
            if len((batch := self._without_old_labels(batch)).labels):
                instances += read_instances(batch, features, finder)
        return instances

    def _without_old_labels(self, batch: Labelled) -> Labelled:
        """Those that a model of an older format has already, and could not take again."""
        if not (self.model and self.model.old_digests):
            return batch
        words = [target.word for target in batch.targets]
        is_old = self.model.old_digests.has_labels(batch.contexts, words, batch.labels)
        return batch.take(np.flatnonzero(~is_old))

    def word(self, name: str) -> Word:
        if name not in self.words:
            self.words[name] = Word.of_model(self.model, name) if self.model else Word()
        return self.words[name]

    def set_labels(self, instances: Sequence[Instance], keeps_rivals: bool = False) -> None:
        """A use's new labels take the place of its old ones. An error leaves all as it was."""
        self._name(instances)
        by_word = self._by_word(instances)
        closed = list(filter(self.is_closed, by_word))
        for name in closed:
            if replace(self.word(name), earlier=None).set_labels(by_word.pop(name), True):
                raise self._closed(name, "labels")
        for name, of_word in by_word.items():
            if self.word(name).set_labels(of_word, keeps_rivals):
                self._changed.add(name)

    def remove_labels(self, uses: Sequence[Instance]) -> None:
        self._name(uses)
        for name, of_word in self._by_word(uses).items():
            if self.is_closed(name):
                raise self._closed(name, "labels")
            if self.word(name).remove_labels(of_word):
                self._changed.add(name)

    def list_senses(self, inventory: Inventory) -> None:
        """Adds words, senses and glosses. A new gloss of a labelled sense changes no answer."""
        self._name((), inventory)
        for spelling, glosses in inventory.items():
            word = self.word(name := self._names[spelling])
            before = word.listed
            word.listed = before | {s: gloss or before.get(s) for s, gloss in glosses.items()}
            if word.listed == before and self.model:
                continue
            entry = self.model.lexicon.entries.get(name) if self.model else None
            labelled = {s for s, prior in zip(*entry[:2], strict=True) if prior} if entry else set()
            news = {
                sense
                for sense, gloss in word.listed.items()
                if (sense, gloss) not in before.items()
            }
            is_read = self.recipe.gloss and any(map(word.listed.get, news - labelled))
            if entry and (news <= labelled or (self.is_closed(name) and not is_read)):
                self._relist(name, word, self._finder.lexicon)
            elif self.is_closed(name):
                raise self._closed(name, "senses")
            else:
                self._changed.add(name)

    def add_phrases(self, phrases: Phrases) -> None:
        """They hold once their senses have been fitted."""
        for spelling, own in phrases.items():
            name = self._names.get(spelling) or self._finder.lexicon.resolve(spelling) or spelling
            self._phrases[name] = self._phrases.get(name, {}) | own
        if self.model and phrases:
            self.model.lexicon.set_phrases(self._phrases)

    def rename(self, spelling: str, names: Mapping[str, str]) -> None:
        """Gives senses new ids, in their labels too. Those that come to have one id are merged."""
        lexicon = self.model.lexicon if self.model else None
        if not (name := self._names.get(spelling) or (lexicon and lexicon.resolve(spelling))):
            return
        entry = lexicon.entries.get(name) if lexicon else None
        senses = [names.get(sense, sense) for sense in entry.senses] if entry else []
        if (is_merger := len(set(senses)) < len(senses)) and self.is_closed(name):
            raise self._closed(name, "merged senses")
        self.word(name).rename(names)
        phrases = self._phrases.get(name, {}).items()
        self._phrases[name] = {marked: names.get(sense, sense) for marked, sense in phrases}
        if is_merger or not (self.model and entry):
            self._changed.add(name)
            return
        self.model.lexicon.entries[name] = entry._replace(senses=senses)
        self._relist(name, self.word(name), self.model.lexicon)
        self.model.lexicon.set_phrases(self._phrases)
        if name in self.model.evidence:
            self.model.set_evidence(name, Evidence.unpack(self.model.evidence[name]).renamed(names))

    def drop_senses(self, name: str, senses: set[str]) -> None:
        if senses:
            self.word(name).drop(senses)
            self._changed.add(name)

    def make_way(
        self, instances: Sequence[Instance], inventory: Inventory, drafted: Collection[str] = ()
    ) -> list[str]:
        """Forgets, and returns, the ready-made words that the user divides in another way.

        The senses of a `drafted` word are a whole list, whose ids may be ours only by chance.
        """
        self._name(instances, inventory)
        given = {name: Word(instances=own).senses for name, own in self._by_word(instances).items()}
        for spelling, glosses in inventory.items():
            given.setdefault(self._names[spelling], set()).update(glosses)
        whole = {self._names.get(spelling) for spelling in drafted}
        names = [
            name
            for name, senses in given.items()
            if (word := self.word(name)).is_ready_made
            if len(senses) > 1
            if senses.isdisjoint(word.senses) or (name in whole and senses - word.senses)
            if not any(instance.label.source.is_known for instance in word.instances)
        ]
        for name in names:
            self.forget(name)
        return names

    def forget(self, name: str) -> None:
        """All senses and labels of a word."""
        self.words[name] = Word()
        self._changed.add(name)
        if model := self.model:
            for voter in filter(None, [*model.voters, model.gloss]):
                voter.word_weights.pop(name, None)

    def current_model(self) -> SenseModel | None:
        """Fitted to all that it has been given."""
        if self._changed:
            self.refit(may_choose=True) if self.is_loaded else self.fit()
        return self.model

    def tasks(self, names: Iterable[str] | None = None) -> dict[str, WordTasks]:
        words = {name: self.word(name) for name in sorted(self.words if names is None else names)}
        return make_tasks(words, self.recipe, self._finder.lexicon.folding, self._keeps_examples)

    def choose_templates(self) -> Choice:
        tasks = [word.tasks[0] for word in self.tasks().values() if word.tasks]
        with one_thread():
            return choose(self.recipe.selection, self.recipe.classifiers[0], tasks)

    def fit(self) -> Fit:
        """Chooses the shared settings again, and fits every word."""
        assert not self.is_loaded
        if not (words := self.tasks()):
            raise WsdError(
                "No sense has a label or an example, and this model does not read glosses. "
                "Give --preset transformer, or add examples, which `draft` can write."
            )
        lexicon = Lexicon({}, [], covers_language=self._finder.lexicon.covers_language)
        model = SenseModel(self.architecture, Finder(lexicon), [], requirements=self.requirements)
        fit = Fit(model, words, self.recipe)
        with one_thread():
            fit.choose_settings()
            if self.recipe.skips_names and any(word.is_taught for word in words.values()):
                model.names = students_filter({name: self.words[name].instances for name in words})
        return self._finish(fit, self.words)

    def refit(self, may_choose: bool = False) -> Fit:
        """Fits the words that changed, with the shared settings held.

        With `may_choose`, new labels that are many beside the old choose those settings again.
        """
        if not self.model:
            return self.fit()
        fit, tuning = self.as_fitted(self._changed), self.model.tuning
        enough = np.clip(_MANY_NEW * tuning.n_tested, *_ENOUGH_TO_CHOOSE) if tuning else np.inf
        if may_choose and self.recipe.adds_labels and fit.n_tested >= enough:
            with one_thread():
                fit.choose_settings()
        return self._finish(fit, self._changed)

    def as_fitted(self, names: Iterable[str]) -> Fit:
        """For cross-validating some words under the present settings."""
        assert self.model
        return Fit(self.model, self.tasks(names), self.recipe, is_partial=True)

    def _finish(self, fit: Fit, names: Collection[str]) -> Fit:
        model, lexicon, names = fit.model, fit.model.lexicon, sorted(names)
        with one_thread():
            fit.fit_words()
        # Most characters of a model of readings have one, and the encoder need not read for those.
        if self.find == "all" and (encoder := fit.recipe.encoder_features) and encoder.pooled:
            for name in (name for name, word in fit.words.items() if len(word.entry.senses) == 1):
                model.familiar.pop(name, None)
        old = [
            Evidence.unpack(model.evidence[n], False).marks for n in names if n in model.evidence
        ]
        instances = [instance for name in names for instance in self.words[name].instances]
        old_hosts = np.concatenate([marks_of([]), *old])["hosts"]
        model.finder.relearn(old_hosts, marks_of(instances)["hosts"])
        keeps_vectors = fit.recipe.encoder_features is not None
        gone = {name for name in names if name not in fit.words and name in lexicon.entries}
        for name in gone:
            del lexicon.entries[name]
        for name in names:
            word, tasks = self.words[name], fit.words.get(name)
            model.set_evidence(name, tasks and word.evidence(keeps_vectors, tasks.keeps_examples))
            if tasks:
                # A sense of the user's own may well be a name.
                is_new = not set(tasks.entry.senses) <= {
                    NOT_THIS_WORD,
                    *(word.earlier.senses if word.earlier else ()),
                }
                if fit.is_partial and model.names and is_new:
                    model.names = model.names.without(name)
                lexicon.entries[name] = tasks.entry
            self._relist(name, word, lexicon)
        lexicon = lexicon.without_forms(gone) if gone else lexicon
        lexicon = lexicon.with_forms(forms_of(instances, self._spellings(names), lexicon.entries))
        if not self._phrases.keys().isdisjoint(names):
            lexicon.set_phrases(self._phrases)
        if lexicon is not model.lexicon:
            model.finder = replace(model.finder, lexicon=lexicon)
        self.model, self.last_fit, self._finder, self._changed = model, fit, model.finder, set()
        return fit

    def _relist(self, name: str, word: Word, lexicon: Lexicon) -> None:
        """Puts the word's glosses into the lexicon."""
        if entry := lexicon.entries.get(name):
            lexicon.entries[name] = entry._replace(glosses=list(map(word.listed.get, entry.senses)))
        senses = entry.senses if entry else ()
        lexicon.unlearnt[name] = {s: gloss for s, gloss in word.listed.items() if s not in senses}
        if not lexicon.unlearnt[name]:
            del lexicon.unlearnt[name]

    def _name(self, instances: Sequence[Instance], inventory: Inventory | None = None) -> None:
        """Decides which word each new spelling is."""
        given = (
            own.origin.target.word for own in instances if own.origin and not own.label.is_taught
        )
        spellings = [spelling for spelling in given if spelling not in self._names]
        listed = {name: own for name, own in (inventory or {}).items() if name not in self._names}
        if spellings or listed:
            known = self._finder.lexicon
            if unfitted := self._changed - known.entries.keys():
                known = known.joined(Lexicon.listing(dict.fromkeys(sorted(unfitted), {})))
            self._names |= merge_spellings(spellings, listed, known if known.entries else None)

    def _spellings(self, names: Collection[str]) -> dict[str, str]:
        wanted = set(names)
        return {spelling: name for spelling, name in self._names.items() if name in wanted}

    def _by_word(self, instances: Sequence[Instance]) -> dict[str, list[Instance]]:
        groups = defaultdict(list)
        for instance in instances:
            if instance.origin and (name := self._names.get(instance.origin.target.word)):
                groups[name].append(instance)
        return groups

    def is_closed(self, name: str) -> bool:
        """Whether the loaded model has not kept enough of the word to fit it again."""
        if not (self.is_loaded and self.model and (entry := self.model.lexicon.entries.get(name))):
            return False
        word = self.word(name)
        if name in self._changed or (word.instances and not word.earlier):
            return False
        return any(entry.priors) and not (word.earlier and self.recipe.adds_labels)

    def _closed(self, name: str, news: str) -> WsdError:
        cause = (
            "this kind of model keeps" if self.word(name).earlier else "an earlier release saved"
        )
        return WsdError(
            f"There are new {news} for {name}, but {cause} too little of that word's old labels to "
            "add to them. Train again on the old and new data together. After that, a model of "
            "`standard`, `fast`, `transformer` or `cascade` can take more. New words work as it is."
        )
