"""The advice of the first stage that sets one, else the cheapest action or test, for many patients at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.pathway.lookahead import Lookahead, rows_of
from knowledge.clinical.pathway.prospects import Prospect, Prospects
from knowledge.clinical.pathway.rulings import Rulebook, Ruling

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Decisions:
    """A row for each patient. Actions and tests are in the version's order, and an index of -1 is none."""

    expected_costs: Floats
    test_costs: Floats
    """Infinite for a test that was not weighed."""
    choices: Indices
    tests: Indices
    deferred: Indices
    """The action that would have been advised, had a guard not asked for the test first."""


def decide(
    knowledge: Knowledge,
    matrix: CostMatrix,
    signatures: Sequence[int],
    index: Indices,
    probabilities: Floats,
    evidence: Mapping[str, Floats],
) -> Decisions:
    """Patient i has `signatures[index[i]]`. Of actions that cost the same, the first in the catalogue is advised."""
    base, rulebook, lookahead = knowledge.base, knowledge.derived(Rulebook), _lookahead(knowledge, matrix)
    used, index = np.unique(index, return_inverse=True)
    signatures = [signatures[each] for each in used.tolist()]
    rulings: dict[Ruling, int] = {}
    groups = np.array([rulings.setdefault(rulebook.ruling(s), len(rulings)) for s in signatures], dtype=np.intp)[index]
    shape = len(rulings), len(base.catalogue.actions)
    own_rows, named, first = np.full(shape, np.inf), np.full(shape, -1), np.full(shape, -1)
    for row, ruling in enumerate(rulings):
        own_rows[row, lookahead.endings(ruling)] = 0
        first[row, list(ruling.first)] = list(ruling.first.values())
        named[row] = lookahead.tests_named(ruling)
    weighs = np.array([bool(lookahead.candidates(ruling)) for ruling in rulings], dtype=bool)[groups]
    test_costs = _test_costs(knowledge, lookahead, signatures, index, np.flatnonzero(weighs), probabilities, evidence)

    expected, tests = probabilities @ lookahead.table.T, named[groups]
    ranked = expected + own_rows[groups]
    observing = expected[:, rulebook.observation].min(axis=1, initial=np.inf)
    prefers_observation = expected[:, sorted(rulebook.home)] > observing[:, None]
    for action, own in lookahead.tests_of.items():
        cheapest = test_costs[:, own].min(axis=1)
        better = cheapest < ranked[:, action]
        ranked[better, action] = expected[better, action] = cheapest[better]
        tests[better, action] = own[test_costs[better][:, own].argmin(axis=1)]
    _keep_from_home(sorted(rulebook.home), prefers_observation, ranked)
    rows, choices = np.arange(len(groups)), ranked.argmin(axis=1)
    test, before = tests[rows, choices], first[groups, choices]
    # Of two tests, the one that the last stage lists earlier is done first.
    ranks = np.array([*map(rulebook.rank, range(len(base.tests))), np.inf])
    waits = (before >= 0) & (ranks[before] <= ranks[test]) & (before != test)
    advisable = np.array([ruling.advisable for ruling in rulings], dtype=bool)[groups]
    return Decisions(
        expected,
        test_costs,
        np.where(advisable, np.where(waits, lookahead.workup, choices), -1),
        np.where(advisable, np.where(waits, before, test), -1),
        np.where(advisable & waits, choices, -1),
    )


def _keep_from_home(home: list[int], prefers_observation: np.ndarray, ranked: Floats) -> None:
    """Whoever would be observed does not go home merely because a guard has ended observation."""
    others = np.delete(ranked, home, axis=1).min(axis=1, initial=np.inf)
    is_kept = prefers_observation & np.isfinite(others)[:, None]
    ranked[:, home] = np.where(is_kept, np.inf, ranked[:, home])


def _test_costs(
    knowledge: Knowledge,
    lookahead: Lookahead,
    signatures: Sequence[int],
    index: Indices,
    weighed: Indices,
    probabilities: Floats,
    evidence: Mapping[str, Floats],
) -> Floats:
    prospects = knowledge.derived(Prospects)
    prospect_of = {each: prospects.of(signatures[each]) for each in np.unique(index[weighed]).tolist()}
    alike: dict[Prospect, list[int]] = {}
    for patient, each in zip(weighed.tolist(), index[weighed].tolist(), strict=True):
        alike.setdefault(prospect_of[each], []).append(patient)
    test_costs = np.full((len(index), len(knowledge.base.tests)), np.inf)
    known = {name: np.ptp(evidence[name], axis=1) > 0 for name in lookahead.ties & evidence.keys()}
    for patients in alike.values():
        rows, signature = np.array(patients), signatures[index[patients[0]]]
        entered = frozenset(name for name, rows_with in known.items() if rows_with[rows % len(rows_with)].any())
        candidates, costs = lookahead.costs(signature, probabilities[rows], entered, partial(rows_of, evidence, rows))
        test_costs[rows[:, None], candidates] = costs
    return test_costs


def discounted(
    knowledge: Knowledge, signatures: Sequence[int], index: Indices, evidence: Mapping[str, Floats]
) -> dict[str, Floats]:
    """Return the evidence, a row for each patient, with less weight on the results that a guard discounts."""
    matcher, evidence = knowledge.derived(Rulebook).matcher, dict(evidence)
    used, index = np.unique(index, return_inverse=True)
    for guard in (guard for guard in knowledge.base.guards if guard.discounts):
        bit = matcher.bits_of([guard])
        applies = np.array([bool(matcher.met(signatures[each]).surely & bit) for each in used.tolist()], dtype=bool)
        for name, options in guard.discounts.items() if applies.any() else ():
            finding = knowledge.catalogue.finding(name)
            if (weights := evidence.get(finding.variable or "")) is not None:
                has_result = np.isin(finding.states, options)[weights.argmax(axis=1)] & applies[index]
                evidence[str(finding.variable)] = np.maximum(weights, guard.doubt * has_result[:, None])
    return evidence


def _lookaheads(_knowledge: Knowledge) -> dict[str, Lookahead]:
    return {}


def _lookahead(knowledge: Knowledge, matrix: CostMatrix) -> Lookahead:
    kept = knowledge.derived(_lookaheads)
    if matrix.name not in kept:
        kept[matrix.name] = Lookahead(knowledge, matrix)
    return kept[matrix.name]
