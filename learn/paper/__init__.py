"""The vertical-array paper's ways of ranging: a network or an SVM, on SCM or GCC features."""

from seaduct.learn.features import FEATURES
from seaduct.learn.method import Method
from seaduct.learn.paper.fnn import FeedForward
from seaduct.learn.paper.svm import SupportVectors

METHODS: dict[str, Method] = {
    **{f"{name}-fnn": FeedForward(features) for name, features in FEATURES.items()},
    **{f"{name}-svm": SupportVectors(features) for name, features in FEATURES.items()},
}
