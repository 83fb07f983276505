"""The fit from start to end: search first, and turn to linear programming only if that shows trouble."""

from collections.abc import Callable

import numpy as np

from knowledge.engine.errors import NotConverged
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent.newton import Search
from knowledge.engine.maxent.problem import Numbered, Problem, compile_rules
from knowledge.engine.model import Model
from knowledge.i18n import gettext as _

TOLERANCE = 1e-6
"""The most error, in log odds, that is accepted where rounding keeps the search from its target."""

_FIRST_STEPS = 60
_MORE_STEPS = 1000


def solve(vocabulary: Vocabulary, rules: Numbered, report: Callable[[float], None]) -> Model:
    problem = compile_rules(vocabulary, rules)
    search = Search(problem, problem.excluded())
    if not search.run(_FIRST_STEPS, report) or _cells_are_vanishing(search):
        search = _search_possible_cells(problem, rules, report)
    layout = problem.layout
    return Model(vocabulary, layout.tree, layout.tables(search.best.beliefs.log_conditionals))


def _cells_are_vanishing(search: Search) -> bool:
    """Cells that several rules together force to 0 keep shrinking, while a true solution comes to rest."""
    cells = search.best.beliefs.cells
    return search.last_change > 1e-3 and bool(((cells > 0) & (cells < 1e-6)).any())


def _search_possible_cells(problem: Problem, rules: Numbered, report: Callable[[float], None]) -> Search:
    # scipy.optimize takes longer to import than most fits take to run.
    from knowledge.engine.maxent.cone import Cone
    from knowledge.engine.maxent.conflicts import minimal_conflict

    support = Cone(problem).support()
    if len(support.stranded):
        raise minimal_conflict(problem.vocabulary, rules, support)
    search = Search(problem, ~support.possible | problem.excluded())
    search.run(_MORE_STEPS, report)
    if search.best.error > TOLERANCE:
        indices = np.sort(problem.indices[search.best.errors > TOLERANCE]).tolist()
        message = _("The fit did not converge. These rules are not met closely enough:")
        raise NotConverged(message, [rules[index] for index in indices], indices)
    return search
