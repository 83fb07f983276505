"""How well the knowledge diagnoses cases with known outcomes, beside scores and rival models."""

from knowledge.evaluation.evaluating import evaluate
from knowledge.evaluation.overlap import counted_in
from knowledge.evaluation.report import Options, Report

__all__ = ["Options", "Report", "counted_in", "evaluate"]
