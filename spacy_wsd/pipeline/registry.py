"""The names that a config can use. spaCy imports this module for every pipeline: keep it light."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..classifiers.base import Classifier
from ..classifiers.baseline import MostFrequentSense
from ..classifiers.crf import Crf
from ..classifiers.maxent import MaxEnt
from ..classifiers.naive_bayes import NaiveBayes
from ..classifiers.rfr_sum import RfrSum
from ..classifiers.transformer import Transformer
from ..classifiers.vectors import WordVectors
from ..model import SenseModel
from ..selection import Selection
from .answers import register_extensions
from .assembly import assemble
from .corpus import CorpusReader
from .ensemble import Ensemble
from .scoring import score_senses
from .spans import SPANS_KEY
from .wsd import WordSenseDisambiguator

_SCORER = {"@scorers": "spacy_wsd.scorer.v1"}
_SCORE_WEIGHTS = {"wsd_micro": 1.0, "wsd_macro": 0.0, "wsd_coverage": None}

register_extensions()


@Language.factory(
    "wsd",
    assigns=["doc.spans"],
    default_config={
        "model": {"@architectures": "spacy_wsd.NaiveBayes.v1"},
        "spans_key": SPANS_KEY,
        "threshold": None,
        "tokens": "auto",
        "targets_from": None,
        "unsure_below": None,
        "scorer": _SCORER,
    },
    default_score_weights=_SCORE_WEIGHTS,
)
def make_wsd(
    nlp: Language,
    name: str,
    model: Model,
    spans_key: str,
    threshold: float | None,
    tokens: str,
    targets_from: str | None,
    unsure_below: float | None,
    scorer: Callable | None,
) -> WordSenseDisambiguator:
    return WordSenseDisambiguator(
        nlp.vocab,
        model,
        name,
        spans_key=spans_key,
        threshold=threshold,
        tokens=tokens,
        targets_from=targets_from,
        unsure_below=unsure_below,
        scorer=scorer,
    )


@Language.factory(
    "wsd_ensemble",
    assigns=["doc.spans"],
    default_config={
        "members": [],
        "rule": "average",
        "spans_key": SPANS_KEY,
        "threshold": None,
        "scorer": _SCORER,
    },
    default_score_weights=_SCORE_WEIGHTS,
)
def make_wsd_ensemble(
    nlp: Language,
    name: str,
    members: list[str],
    rule: str,
    spans_key: str,
    threshold: float | None,
    scorer: Callable | None,
) -> Ensemble:
    return Ensemble(
        name, members=members, rule=rule, spans_key=spans_key, threshold=threshold, scorer=scorer
    )


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    """From contexts and their words to distributions. Nothing is learnt by gradient."""
    return model.attrs["senses"].predict(*inputs), _no_backprop


def _no_backprop(gradient: Any) -> None:
    return None


def _wrap(kind: type[Classifier], selection: Selection | None = None, **settings: Any) -> Model:
    """A setting that is None keeps the classifier's default."""
    classifier = kind(**{name: value for name, value in settings.items() if value is not None})
    return Model(kind.__name__, _forward, attrs={"senses": SenseModel(classifier, selection)})


@registry.architectures("spacy_wsd.NaiveBayes.v1")
def make_naive_bayes(
    templates: list[str] | None = None,
    weights: list[float] | None = None,
    selection: str | None = None,
    greedy: dict[str, Any] | None = None,
    alpha: float = NaiveBayes.alpha,
    smoothing: str = NaiveBayes.smoothing,
    prior_weight: float = NaiveBayes.prior_weight,
    repeats: bool = NaiveBayes.repeats,
    calibrate: bool = NaiveBayes.calibrate,
) -> Model:
    return _wrap(
        NaiveBayes,
        Selection.from_config(selection or ("none" if weights else "weights"), greedy),
        templates=templates,
        weights=weights,
        alpha=alpha,
        smoothing=smoothing,
        prior_weight=prior_weight,
        repeats=repeats,
        calibrate=calibrate,
    )


@registry.architectures("spacy_wsd.MaxEnt.v1")
def make_maxent(
    templates: list[str] | None = None,
    weights: list[float] | None = None,
    selection: str = "none",
    greedy: dict[str, Any] | None = None,
    l2: float = MaxEnt.l2,
    iterations: int = MaxEnt.iterations,
    calibrate: bool = True,
) -> Model:
    return _wrap(
        MaxEnt,
        Selection.from_config(selection, greedy),
        templates=templates,
        weights=weights,
        l2=l2,
        iterations=iterations,
        calibrate=calibrate,
    )


@registry.architectures("spacy_wsd.RfrSum.v1")
def make_rfr_sum(
    templates: list[str] | None = None,
    selection: str = "none",
    greedy: dict[str, Any] | None = None,
    calibrate: bool = True,
) -> Model:
    return _wrap(
        RfrSum, Selection.from_config(selection, greedy), templates=templates, calibrate=calibrate
    )


@registry.architectures("spacy_wsd.CRF.v1")
def make_crf(
    templates: list[str] | None = None,
    selection: str = "none",
    greedy: dict[str, Any] | None = None,
    reach: int = Crf.reach,
    l2: float = Crf.l2,
    iterations: int = Crf.iterations,
    abstain: bool = Crf.abstain,
    calibrate: bool = True,
) -> Model:
    return _wrap(
        Crf,
        Selection.from_config(selection, greedy),
        templates=templates,
        reach=reach,
        l2=l2,
        iterations=iterations,
        abstain=abstain,
        calibrate=calibrate,
    )


@registry.architectures("spacy_wsd.Vectors.v1")
def make_vectors(
    window: int = WordVectors.window, l2: float | None = None, balance: float = WordVectors.balance
) -> Model:
    return _wrap(WordVectors, window=window, l2=l2, balance=balance)


@registry.architectures("spacy_wsd.Transformer.v1")
def make_transformer(
    name: str = Transformer.name,
    layers: int | None = None,
    window: int = Transformer.window,
    precision: str = Transformer.precision,
    l2: float | None = None,
    balance: float = Transformer.balance,
) -> Model:
    return _wrap(
        Transformer,
        name=name,
        layers=layers,
        window=window,
        precision=precision,
        l2=l2,
        balance=balance,
    )


@registry.architectures("spacy_wsd.MostFrequentSense.v1")
def make_most_frequent_sense() -> Model:
    return _wrap(MostFrequentSense)


@registry.scorers("spacy_wsd.scorer.v1")
def make_scorer() -> Callable:
    return score_senses


@registry.readers("spacy_wsd.Corpus.v1")
def make_corpus_reader(path: Path | None, base: str | None = None) -> CorpusReader:
    return CorpusReader(Path(path) if path else None, base)


@registry.callbacks("spacy_wsd.add_base.v1")
def make_add_base(base: str | None = None) -> Callable[[Language], Language]:
    """For `before_to_disk`: what is saved is a fresh base with the trained components."""
    return partial(assemble, base=base)
