"""What a rule set is made of: variables, formulas over them, rules and queries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variable:
    """A finite variable. The fit stays as close to `base` as the rules allow; None is uniform."""

    name: str
    values: tuple[str, ...]
    base: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Is:
    variable: str
    value: str


@dataclass(frozen=True)
class Not:
    part: "Formula"


@dataclass(frozen=True)
class And:
    parts: tuple["Formula", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Formula", ...]


Formula = Is | Not | And | Or


@dataclass(frozen=True)
class Rule:
    """The statement low ≤ P(event | given) ≤ high.

    `counts` are the cases that the interval came from: those with the event, and all those with the condition.
    """

    event: Formula
    given: Formula | None
    low: float
    high: float
    origin: str = ""
    source: str = ""
    counts: tuple[float, float] | None = None
    disabled: bool = False
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Query:
    event: Formula
    given: Formula | None = None


@dataclass(frozen=True)
class RuleSet:
    variables: tuple[Variable, ...]
    rules: tuple[Rule, ...]
    queries: tuple[Query, ...] = ()


def all_of(parts: Iterable[Formula]) -> Formula:
    """Return the conjunction, or the part itself if there is just one, as the parser would read it."""
    found = tuple(parts)
    return found[0] if len(found) == 1 else And(found)


def any_of(parts: Iterable[Formula]) -> Formula:
    """Return the disjunction, or the part itself if there is just one, as the parser would read it."""
    found = tuple(parts)
    return found[0] if len(found) == 1 else Or(found)


def variables_of(*formulas: Formula | None) -> tuple[str, ...]:
    """Return the names of the variables in the formulas, each once, in order of appearance."""
    names: dict[str, None] = {}
    pending = list(reversed(formulas))
    while pending:
        formula = pending.pop()
        if isinstance(formula, Is):
            names[formula.variable] = None
        elif isinstance(formula, Not):
            pending.append(formula.part)
        elif formula is not None:
            pending.extend(reversed(formula.parts))
    return tuple(names)


def atoms_of(formula: Formula | None) -> Iterator[Is]:
    if isinstance(formula, Is):
        yield formula
    elif isinstance(formula, Not):
        yield from atoms_of(formula.part)
    elif formula is not None:
        for part in formula.parts:
            yield from atoms_of(part)
