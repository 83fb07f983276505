"""How well the knowledge diagnoses cases with known outcomes, beside scores and rival models.

Each method that is judged is a *contender*. The *headline* is the Lexmed contender that a report leads with. The *ill*
have the target, appendicitis, and the *well* do not, whatever else they have.
"""

from knowledge.evaluation.evaluating import evaluate
from knowledge.evaluation.overlap import counted_in
from knowledge.evaluation.report import Options, Report

__all__ = ["Options", "Report", "counted_in", "evaluate"]
