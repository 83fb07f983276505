"""The fit from start to end: search first, and turn to linear programming only if that shows trouble.

The linear programs are imported when needed, as scipy.optimize takes longer to load than most fits take to run.
"""

from collections.abc import Callable

import numpy as np

from knowledge.engine.errors import NotConverged
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent.dual import TARGET, Point
from knowledge.engine.maxent.newton import Search
from knowledge.engine.maxent.problem import Numbered, compile_rules
from knowledge.engine.model import Model
from knowledge.i18n import gettext as _

TOLERANCE = 1e-6
"""The most error, in log odds, that is accepted where rounding keeps the search from its target."""

_COMPILED = 0.02
"""The share that is reported as done once the rules are compiled."""

_FIRST_STEPS = 15
_SECOND_STEPS = 45
_MORE_STEPS = 1000


def solve(vocabulary: Vocabulary, rules: Numbered, report: Callable[[float], None]) -> Model:
    problem = compile_rules(vocabulary, rules)
    report(_COMPILED)
    search = Search(problem, problem.log_base())
    converged = search.run(_FIRST_STEPS, report)
    if not converged:
        _refuse_evident_conflict(search.point, rules, report)
        converged = search.run(_SECOND_STEPS, report)
    if not converged or _cells_may_be_vanishing(search):
        search = _search_possible_cells(search, rules, report)
    layout = problem.layout
    return Model(vocabulary, layout.tree, layout.tables(search.best.beliefs.log_conditionals))


def _cells_may_be_vanishing(search: Search) -> bool:
    """Return whether the rules together may force cells to 0, which the search can only approach.

    Such cells keep shrinking, or have sunk as far as rounding lets them.
    """
    beliefs = search.best.beliefs
    has_sunk = (beliefs.log_conditionals > -np.inf) & (beliefs.log_conditionals < -18)
    if has_sunk.any():
        return True
    is_small = (beliefs.cells > 0) & (beliefs.cells < 1e-6)
    return bool(is_small.any()) and search.last_change() > 1e-3


def _refuse_evident_conflict(point: Point, rules: Numbered, report: Callable[[float], None]) -> None:
    """Raise `Conflict` if the rules with the largest multipliers conflict.

    The multipliers of conflicting rules grow without end, so a small linear program over those often settles it.
    """
    from knowledge.engine.maxent.conflicts import minimal_conflict, support_of

    problem = point.problem
    suspects = problem.indices[np.argsort(-np.abs(point.multipliers), kind="stable")].tolist()
    count = 4
    while count < len(suspects) / 2:
        part = {index: rules[index] for index in sorted(suspects[:count])}
        if len((support := support_of(problem.vocabulary, part)).stranded):
            raise minimal_conflict(problem.vocabulary, part, support, report)
        count *= 4


def _search_possible_cells(search: Search, rules: Numbered, report: Callable[[float], None]) -> Search:
    """Find the impossible cells by linear programming, and return a finished search without them.

    Raises `Conflict` or `NotConverged` if there is no solution, or none is found.
    """
    from knowledge.engine.maxent.cone import Cone
    from knowledge.engine.maxent.conflicts import minimal_conflict

    problem = search.best.problem
    cone = Cone(problem)
    if search.best.error <= TARGET and cone.allows_all(search.best.beliefs.log_conditionals > -np.inf):
        return search
    support = cone.support()
    if len(support.stranded):
        raise minimal_conflict(problem.vocabulary, rules, support, report)
    search = Search(problem, np.where(support.possible, problem.log_base(), -np.inf))
    search.run(_MORE_STEPS, report)
    if search.best.error > TOLERANCE:
        indices = np.sort(problem.indices[search.best.errors > TOLERANCE]).tolist()
        message = _("The fit did not converge. These rules are not met closely enough:")
        raise NotConverged(message, [rules[index] for index in indices], indices)
    return search
