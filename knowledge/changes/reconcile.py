"""Making merged parts fit together, where one side added what refers to something that the other removed."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from knowledge.base.catalogue import Catalogue
from knowledge.base.criteria import Criteria, narrowed
from knowledge.base.guards import TEST, Guard, Stage
from knowledge.base.validation import InvalidKnowledge
from knowledge.base.workup import DiagnosticTest
from knowledge.changes.parts import (
    OF_DIFFERENTIAL,
    OF_LAWS,
    Key,
    Parts,
    catalogue_of,
    differential_of,
    differential_parts,
    law_parts,
    laws_of,
    of_kind,
)
from knowledge.engine import write_rule


def with_whole_matrices(parts: Parts) -> Parts:
    """Return the parts with every matrix complete. A missing cost is taken from the first matrix that has it."""
    catalogue, matrices = catalogue_of(parts), of_kind(parts, "costs")

    def cost(own: str, action: str, outcome: str) -> float:
        rows = [matrix.costs.get(action, {}) for matrix in (matrices[own], *matrices.values())]
        # Where one side added the action and the other the outcome, the action's dearest cost is the careful guess.
        known = (row[outcome] for row in rows if outcome in row)
        return float(next(known, max((value for row in rows for value in row.values()), default=0)))

    return parts | {
        Key("costs", name): replace(
            matrix,
            costs={a: {o: cost(name, a, o) for o in catalogue.outcome_names} for a in catalogue.action_names},
            delay={outcome: price for outcome, price in matrix.delay.items() if outcome in catalogue.outcome_names},
        )
        for name, matrix in matrices.items()
    }


def with_what_is_named(parts: Parts, known: Parts) -> Parts:
    """Bring back from `known` each situation and stage that one side deleted and the other still names.

    Neither does anything by itself, so no advice comes back with it. `known` also gives the order, except that a
    situation is moved before those that build on it.
    """
    needed: Parts = {}
    seen: set[Key] = set()

    def visit(key: Key) -> None:
        if key in seen or (part := parts.get(key, known.get(key))) is None:
            return
        seen.add(key)
        for named in _named_by(key, part):
            visit(named)
        needed[key] = part

    for key in parts:
        visit(key)
    situations = {key: part for key, part in needed.items() if key.kind in ("situation", "law_situation")}
    present = [key for key in known if key in needed]
    moved = any(
        named in situations and present.index(named) > present.index(key)
        for key, part in situations.items()
        for named in _named_by(key, part)
    )
    return {key: needed[key] for key in present if not (moved and key in situations)} | situations


def _named_by(key: Key, part: Any) -> Iterator[Key]:
    """Yield the keys of the stage and the situations that this part refers to."""
    if isinstance(part, Guard):
        yield Key("stage", part.stage)
    if isinstance(part, Criteria):
        kind = "law_situation" if key.kind in OF_LAWS else "situation"
        for criteria in (part, *getattr(part, "surcharges", ()), *getattr(part, "clauses", ())):
            yield from (Key(kind, name) for name in criteria.situations)


def fitted_stage(stage: Stage, catalogue: Catalogue, tests: Collection[str]) -> Stage:
    """Return the stage without the actions and tests that are gone."""
    return replace(stage, precedence=tuple(n for n in stage.precedence if n in tests or n in catalogue.action_names))


def _fitted_test(test: DiagnosticTest, catalogue: Catalogue, situations: Collection[str]) -> DiagnosticTest:
    """Return the test without references to what is gone. Raise InvalidKnowledge if it cannot do without them."""
    test = replace(
        test,
        surcharges=tuple(filter(None, (narrowed(each, catalogue, situations) for each in test.surcharges))),
        advances=tuple(name for name in test.advances if name in catalogue),
        starts=tuple(name for name in test.starts if name in catalogue),
    )
    test.check(catalogue, situations)
    return test


def _fitted_guard(guard: Guard, catalogue: Catalogue, tests: Collection[str]) -> Guard | None:
    """Return the guard without references to what is gone, or None if it then has nothing left to do.

    A guard whose tests are all gone does what it would do if they were not available.
    """
    known = {*catalogue.action_sets, *(TEST + name for name in tests)}
    left = tuple(name for name in guard.tests if name in tests)
    withholds, when_advised = (tuple(known.intersection(names)) for names in (guard.withholds, guard.when_advised))
    advises = guard.advises if left or not guard.tests else guard.otherwise
    if (guard.when_advised and not when_advised) or (guard.decides and not (advises or withholds)):
        return None
    return replace(
        guard,
        advises=advises,
        tests=left,
        otherwise=guard.otherwise if left else None,
        withholds=withholds,
        when_advised=when_advised,
        assumes={name: option for name, option in guard.assumes.items() if name in catalogue},
        discounts={name: options for name, options in guard.discounts.items() if name in catalogue},
    )


def without_unusable(parts: Parts, own: Parts) -> tuple[Parts, list[str]]:
    """Return the parts that fit the merged catalogue, and the texts or labels of those that had to be left out.

    A part that is left out is replaced by the site's `own` part of that name, if there is one that fits.
    """
    catalogue, parts, left_out = catalogue_of(parts), dict(parts), []
    situations: list[str] = []
    tests: list[str] = []

    def fitted(part: Any) -> Any:
        try:
            usable = part and narrowed(part, catalogue, situations)
            if isinstance(usable, DiagnosticTest):
                return _fitted_test(usable, catalogue, situations)
            if isinstance(usable, Guard) and (usable := _fitted_guard(usable, catalogue, tests)):
                usable.check(catalogue, situations, tests, of_kind(parts, "stage"))
        except InvalidKnowledge:
            return None
        return usable

    for kind in ("situation", "test", "guard", "must_not_miss"):
        for name, part in of_kind(parts, kind).items():
            if (usable := fitted(part)) is None:
                left_out.append(part.text if kind == "guard" else part.label)
                usable = fitted(own.get(Key(kind, name)))
            if usable is None:
                del parts[Key(kind, name)]
            else:
                parts[Key(kind, name)] = usable
                if kind == "situation":
                    situations.append(name)
                elif kind == "test":
                    tests.append(name)
    for name, stage in of_kind(parts, "stage").items():
        parts[Key("stage", name)] = fitted_stage(stage, catalogue, tests)
    for name, matrix in of_kind(parts, "costs").items():
        parts[Key("costs", name)] = replace(matrix, tests={t: cost for t, cost in matrix.tests.items() if t in tests})
    for name, patient in of_kind(parts, "patient").items():
        parts[Key("patient", name)] = replace(
            patient, next_test=patient.next_test if patient.next_test in tests else None
        )
    if parts.get(Key("last_resort")) not in catalogue.action_names:
        parts.pop(Key("last_resort"), None)
    laws = law_parts(laws_of(parts).fitted_to(catalogue))
    differential = differential_parts(differential_of(parts).fitted_to(catalogue, situations))
    lost = {key: part for key, part in parts.items() if key not in differential}
    left_out += [disease.label for disease in of_kind(lost, "disease").values()]
    left_out += [write_rule(rule) for rule in of_kind(lost, "differential_rule").values() if rule.origin == "admin"]
    parts = {key: part for key, part in parts.items() if key.kind not in (*OF_LAWS, *OF_DIFFERENTIAL)}
    return parts | laws | differential | {Key("checks"): parts[Key("checks")].fitted_to(catalogue)}, left_out
