"""A version's stages, guards, tests and laws in words, each marked where it differs from an earlier version."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from knowledge.base.guards import WEIGHED, Stage
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import pathway_words as words
from knowledge.changes.describe import exact, fact
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class Entry:
    """A stage, guard, test, situation or law."""

    title: str
    facts: tuple[str, ...]
    verb: str = ""
    """It is “added”, “changed” or “removed” in the reader's language, or empty if nothing differs."""
    before: tuple[str, ...] = ()
    """What the earlier version said, and this one does not."""
    removed: bool = False


@dataclass(frozen=True)
class Box:
    """A stage in the flow chart."""

    stage: Entry
    advice: tuple[str, ...]
    """The labels of what its guards can advise, in their order of precedence."""
    guards: tuple[Entry, ...]


@dataclass(frozen=True)
class Outline:
    boxes: tuple[Box, ...]
    removed: tuple[Entry, ...]
    """The stages and guards that only the earlier version has."""
    laws: tuple[Entry, ...]
    tests: tuple[Entry, ...]
    situations: tuple[Entry, ...]


def outline(base: KnowledgeBase, earlier: KnowledgeBase | None = None) -> Outline:
    """Return the outline of `base`. With `earlier`, each entry also says how it differs from that version."""
    stages, guards, laws, tests, situations = (
        _compared(dict(entries(base)), dict(entries(earlier or base)))
        for entries in (_stages, _guards, _laws, _tests, _situations)
    )
    staged = {guard.name: guard.stage for guard in (earlier or base).guards}
    labels = {stage.name: stage.label for stage in (earlier or base).stages}
    for guard in base.guards:
        if staged.get(guard.name, guard.stage) != guard.stage:
            entry, moved = guards[guard.name], fact(_("Stage"), labels[staged[guard.name]])
            guards[guard.name] = replace(entry, verb=_("changed"), before=(moved, *entry.before))
    boxes = (
        Box(
            stages[stage.name],
            _advice(base, stage),
            tuple(guards[g.name] for g in base.guards if g.stage == stage.name),
        )
        for stage in base.stages
    )
    return Outline(
        tuple(boxes),
        tuple(entry for entry in (*stages.values(), *guards.values()) if entry.removed),
        tuple(laws.values()),
        tuple(tests.values()),
        tuple(sorted(situations.values(), key=lambda entry: entry.title.casefold())),
    )


def _compared(now: Mapping[str, Entry], then: Mapping[str, Entry]) -> dict[str, Entry]:
    """Return the entries of both versions by name, each marked if it was added, changed or removed."""
    entries = dict(now)
    for name, entry in now.items():
        if name not in then:
            entries[name] = replace(entry, verb=_("added"))
        elif entry != then[name]:
            gone = (line for line in (then[name].title, *then[name].facts) if line not in (entry.title, *entry.facts))
            entries[name] = replace(entry, verb=_("changed"), before=tuple(gone))
    return entries | {name: replace(then[name], verb=_("removed"), removed=True) for name in then if name not in now}


def _stages(base: KnowledgeBase) -> Iterator[tuple[str, Entry]]:
    """Yield each stage's name and entry. A stage without a description is described by the texts of its guards."""
    for place, stage in enumerate(base.stages, start=1):
        texts = (guard.text for guard in base.guards if guard.stage == stage.name and guard.advises)
        description = stage.description or " ".join(texts)
        yield stage.name, Entry(f"{place}. {stage.label}", (description, *words.stage_lines(base, stage)))


def _advice(base: KnowledgeBase, stage: Stage) -> tuple[str, ...]:
    """Return the labels of all that the stage can advise. In the stage WEIGHED, the last, the costs decide."""
    labels = words.advice_labels(base)
    if stage.name == WEIGHED:
        priced = map(base.test, base.cost_matrix().tests)
        tests = [test.label for test in priced if not (test.action or test.switched_off)]
        # The action that names tests is listed as those tests.
        actions = (a for a in base.catalogue.actions if not (a.reserved or (tests and a.name == base.workup_action)))
        return (*tests, *(action.label for action in actions))
    possible: list[tuple[str | None, str | None]] = []
    for guard in (guard for guard in base.guards if guard.stage == stage.name and guard.advises):
        possible += [(guard.advises, test) for test in guard.tests if not base.test(test).switched_off]
        possible += [(action, None) for action in [guard.otherwise if guard.tests else guard.advises] if action]
    ranked = sorted(possible, key=lambda advice: stage.rank(*advice))
    names = (test if test and action == base.workup_action else action for action, test in ranked)
    return tuple(dict.fromkeys(labels[str(name)] for name in names))


def _guards(base: KnowledgeBase) -> Iterator[tuple[str, Entry]]:
    return ((guard.name, Entry(guard.text, tuple(words.guard_lines(base, guard)))) for guard in base.guards)


def _laws(base: KnowledgeBase) -> Iterator[tuple[str, Entry]]:
    return ((law.name, Entry(law.label, (law.text,))) for law in base.laws.laws)


def _tests(base: KnowledgeBase) -> Iterator[tuple[str, Entry]]:
    prices = base.cost_matrix().tests
    for test in base.tests:
        price = [fact(_("Cost"), exact(prices[test.name]))] if test.name in prices else []
        surcharges = (words.surcharge_words(base, each) for each in test.surcharges if price)
        yield test.name, Entry(test.label, (*words.test_lines(base, test), *price, *surcharges))


def _situations(base: KnowledgeBase) -> Iterator[tuple[str, Entry]]:
    return ((each.name, Entry(each.label, tuple(words.criteria_lines(base, each)))) for each in base.situations)
