"""The turning points of the advice as a table, in which ages and sexes that are advised alike share a row."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from knowledge.appendicitis.reference_patient import AGE, BY_SEX, IMAGING, SEX
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.i18n import gettext as _
from knowledge.synopsis.turning_advice import Course, Courses, common_readings, courses
from knowledge.wording import number, with_percent_sign

Person = tuple[int, str]
"""An age in whole years, and a sex."""


@dataclass(frozen=True)
class Line:
    """One piece of advice in a cell of the table."""

    start: str
    """The probability from which this advice is given. It is empty in a cell's first line."""
    advice: str
    kind: str
    """The kind of the action's disposition, or “test”. The page colours the line by it."""

    @property
    def text(self) -> str:
        return _("from %(start)s: %(advice)s") % vars(self) if self.start else self.advice


@dataclass(frozen=True)
class Cell:
    lines: tuple[Line, ...]
    before: tuple[Line, ...] | None = None
    """What the version that it is compared with says, if that differs."""


@dataclass(frozen=True)
class Row:
    ages: str
    sex: str
    """It is empty if the row holds for both sexes."""
    cells: tuple[Cell, ...]

    @property
    def who(self) -> str:
        return ", ".join(filter(None, (self.ages, self.sex)))


@dataclass(frozen=True)
class ThresholdTable:
    patient: str
    """The findings that all its patients have."""
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


def threshold_table(knowledge: Knowledge, earlier: Knowledge | None = None) -> ThresholdTable:
    """Return the table for this knowledge. A cell that differs in `earlier` also says what it was there."""
    catalogue, now = knowledge.catalogue, knowledge.derived(courses)
    then = earlier.derived(courses) if earlier else {}
    shown = [column for column in range(len(IMAGING)) if any(row[column] for row in now.values())]

    def cell(people: Sequence[Person], column: int) -> Cell:
        lines = _lines(knowledge.base, [now[person][column] for person in people])
        if earlier is None or people[0] not in then:
            return Cell(lines)
        before = _lines(earlier.base, [then[person][column] for person in people])
        return Cell(lines, None if before == lines else before)

    rows = []
    for people in _groups(now, then):
        sexes, years = {sex for _year, sex in people}, [year for year, _sex in people]
        ages = _ages(knowledge.base, min(years), max(years), oldest=max(now)[0])
        sex = catalogue.finding(SEX).state_label(sexes.pop()) if len(sexes) == 1 else ""
        rows.append(Row(ages, sex, tuple(cell(people, column) for column in shown)))
    findings = "; ".join(f"{each.finding.label}: {each.shown}" for each in common_readings(catalogue).values())
    labels = list(IMAGING)
    return ThresholdTable(findings, tuple(_(labels[column]) for column in shown), tuple(rows))


def _groups(*tables: Courses) -> Iterator[list[Person]]:
    """Yield the people of each row: neighbouring ages that get the same sequence of advice in every table.

    The probabilities at which the advice changes may differ within a row, which then shows their range.
    """

    def advice_of(person: Person) -> Hashable:
        return tuple(tuple(map(_sequence, table.get(person, ()))) for table in tables)

    runs: dict[tuple[int, int, Hashable], list[Person]] = {}
    for sex in BY_SEX:
        for advice, run in groupby(sorted(person for person in tables[0] if person[1] == sex), advice_of):
            people = list(run)
            runs.setdefault((people[0][0], people[-1][0], advice), []).extend(people)
    yield from (runs[key] for key in sorted(runs, key=lambda key: key[:2]))


def _sequence(course: Course) -> Hashable:
    return tuple((step.action, step.test) for step in course)


def _ages(base: KnowledgeBase, first: int, last: int, oldest: int) -> str:
    scale = base.catalogue.finding(AGE).scale
    span = f"≥\u00a0{first}" if last == oldest else str(first) if first == last else f"{first}–{last}"
    return scale.with_unit(span) if scale else span


def _lines(base: KnowledgeBase, alike: Sequence[Course]) -> tuple[Line, ...]:
    """Return the lines of one cell, from the courses of its people, which all have the same sequence of advice."""
    catalogue = base.catalogue
    lines: list[Line] = []
    for steps in zip(*alike, strict=True):
        _start, action, test = steps[0]
        if test and action in (base.workup_action, base.test(test).action):
            label = base.test(test).label if action == base.workup_action else catalogue.action(str(action)).label
        elif action:
            label = catalogue.action(action).label + (f": {base.test(test).label}" if test else "")
        else:
            label = _("No recommendation")
        starts = [step.start for step in steps]
        ends = dict.fromkeys([_figure(min(starts)), _figure(max(starts))])
        kind = "test" if test and action == base.workup_action else catalogue.kinds.get(action or "", "")
        lines.append(Line(with_percent_sign("–".join(ends)) if lines else "", label, kind))
    return tuple(lines)


def _figure(probability: float) -> str:
    """Return a whole percentage, with a decimal near either end."""
    decimals = 0 if 0.0995 <= probability < 0.99 else 1
    return number(round(100 * probability, decimals), decimals)
