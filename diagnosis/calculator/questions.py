"""Which of the folded questions could matter for this patient."""

from collections.abc import Mapping, Sequence

from diagnosis.calculator.entry import Entry
from knowledge.base.catalogue import ENTERED, MISSING, SPAN, Catalogue, Finding
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.pathway.verdicts import Verdict
from knowledge.clinical.values import Reading


def questions_asked(catalogue: Catalogue, entry: Entry, briefing: Briefing | None) -> list[str]:
    """Return the folded findings that hold a value, that the advice waits for, or whose `ask_when` holds."""
    wanted = {*entry.typed, *entry.readings, *entry.notes, *entry.errors}
    if briefing:
        verdict = briefing.advice.verdict
        wanted |= {finding.name for finding in findings_awaited(verdict)}
        wanted |= set(verdict.test.reveals if verdict.test else ())
    for finding in catalogue.findings:
        if any(_cue_holds(cue, entry.readings) for cue in finding.ask_when):
            wanted.add(finding.name)
    return [finding.name for finding in catalogue.findings if finding.folded and finding.name in wanted]


def findings_awaited(verdict: Verdict) -> list[Finding]:
    """Return the blank findings that the advice or a caution asks for. Those that it assumes are not among them."""
    named = (*verdict.to_examine, *(finding for caution in verdict.cautions for finding in caution.missing))
    return [finding for finding in named if finding.name not in verdict.assumed]


def _cue_holds(cue: Mapping[str, Sequence[str]], readings: Mapping[str, Reading]) -> bool:
    """Return whether every finding that one entry of `ask_when` names has one of the values listed for it."""
    return all(any(_fits(readings.get(name), value) for value in values) for name, values in cue.items())


def _fits(reading: Reading | None, wanted: str) -> bool:
    """`wanted` is an option, “entered”, “missing”, or a span such as “12..56”, which excludes its upper end."""
    if reading is None:
        return wanted == MISSING
    if reading.finding.scale and (span := SPAN.fullmatch(wanted)):
        low, high = float(span[1] or "-inf"), float(span[2] or "inf")
        return low <= float(reading.value) + reading.correction < high
    return wanted in (ENTERED, reading.value)
