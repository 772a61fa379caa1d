"""Measures a model on labelled pictures. docs/evaluating.md gives the rules."""

from lpr.evaluation.cases import Case
from lpr.evaluation.running import evaluate
from lpr.evaluation.scores import Evaluation, Scores

__all__ = ["Case", "Evaluation", "Scores", "evaluate"]
