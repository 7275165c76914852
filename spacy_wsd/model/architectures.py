"""The models that a config can name, each as `spacy_wsd.NAME.v1`."""

from collections.abc import Callable

from ..heads import baseline, crf, maxent, naive_bayes, rfr_sum, ridge
from ..heads.classifier import Recipe

ARCHITECTURES: dict[str, Callable[..., Recipe]] = {
    "Standard": ridge.standard,
    "NaiveBayes": naive_bayes.naive_bayes,
    "MaxEnt": maxent.maxent,
    "RfrSum": rfr_sum.rfr_sum,
    "CRF": crf.crf,
    "Vectors": ridge.vectors,
    "Transformer": ridge.transformer,
    "MostFrequentSense": baseline.most_frequent_sense,
}
