"""Making merged parts fit together, where one side added what refers to something that the other removed."""

from collections.abc import Collection
from dataclasses import replace
from typing import TypeVar

from knowledge.base.catalogue import Catalogue
from knowledge.base.criteria import Condition, Criteria
from knowledge.base.validation import InvalidKnowledge
from knowledge.changes.parts import Key, Parts, catalogue_of, of_kind

C = TypeVar("C", bound=Criteria)


def with_whole_matrices(parts: Parts) -> Parts:
    """A matrix that lacks an action or an outcome takes its costs from the first matrix that has them."""
    catalogue, matrices = catalogue_of(parts), of_kind(parts, "costs")

    def cost(own: str, action: str, outcome: str) -> float:
        rows = [matrix.costs.get(action, {}) for matrix in (matrices[own], *matrices.values())]
        # Where one side added the action and the other the outcome, the action's dearest cost is the careful guess.
        known = (row[outcome] for row in rows if outcome in row)
        return float(next(known, max((value for row in rows for value in row.values()), default=0)))

    return parts | {
        Key("costs", name): replace(
            matrix, costs={a: {o: cost(name, a, o) for o in catalogue.outcome_names} for a in catalogue.action_names}
        )
        for name, matrix in matrices.items()
    }


def narrowed(criteria: C, catalogue: Catalogue, situations: Collection[str]) -> C | None:
    """Without the alternatives and exceptions that can no longer arise. None if it can no longer be met."""

    def usable(condition: Condition) -> bool:
        try:
            condition.check(catalogue, "")
        except InvalidKnowledge:
            return False
        return True

    any_of = tuple(filter(usable, criteria.any_of))
    if (criteria.any_of and not any_of) or not all(map(usable, criteria.all_of)) or set(criteria.when) - {*situations}:
        return None
    return replace(criteria, any_of=any_of, unless=tuple(name for name in criteria.unless if name in situations))


def without_unusable(parts: Parts, own: Parts) -> tuple[Parts, list[str]]:
    """The parts that can be used, with `own` ones in place of others that cannot, and the texts of those left out."""
    catalogue, parts, left_out = catalogue_of(parts), dict(parts), []
    situations: list[str] = []
    tests: list[str] = []
    for kind in ("situation", "test", "guard", "must_not_miss"):
        for name, part in of_kind(parts, kind).items():
            try:
                usable = narrowed(part, catalogue, situations)
                if usable and kind == "test":
                    surcharges = filter(None, (narrowed(each, catalogue, situations) for each in part.surcharges))
                    (usable := replace(usable, surcharges=tuple(surcharges))).check(catalogue, situations)
                elif usable and kind == "guard":
                    usable = replace(usable, tests=tuple(test for test in part.tests if test in tests))
                    usable.check(catalogue, situations, tests)
            except InvalidKnowledge:
                usable = None
            if usable is None:
                left_out.append(part.text if kind == "guard" else part.label)
                usable = own.get(Key(kind, name))
            if usable is None:
                del parts[Key(kind, name)]
            else:
                parts[Key(kind, name)] = usable
                {"situation": situations, "test": tests}.get(kind, []).append(name)
    for name, matrix in of_kind(parts, "costs").items():
        parts[Key("costs", name)] = replace(matrix, tests={t: cost for t, cost in matrix.tests.items() if t in tests})
    for name, patient in of_kind(parts, "patient").items():
        parts[Key("patient", name)] = replace(
            patient, next_test=patient.next_test if patient.next_test in tests else None
        )
    return parts | {Key("checks"): parts[Key("checks")].fitted_to(catalogue)}, left_out
