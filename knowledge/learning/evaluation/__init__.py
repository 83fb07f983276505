"""How well the knowledge diagnoses cases with known outcomes, beside scores and rival models."""

from knowledge.learning.evaluation.evaluating import evaluate
from knowledge.learning.evaluation.overlap import counted_in
from knowledge.learning.evaluation.report import Options, Report

__all__ = ["Options", "Report", "counted_in", "evaluate"]
