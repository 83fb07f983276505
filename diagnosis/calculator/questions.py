"""Which of the folded questions could matter for this patient."""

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
        for cue in finding.ask_when:
            if all(any(_fits(entry.readings.get(name), each) for each in values) for name, values in cue.items()):
                wanted.add(finding.name)
    return [finding.name for finding in catalogue.findings if finding.folded and finding.name in wanted]


def findings_awaited(verdict: Verdict) -> list[Finding]:
    """Return the blank findings that the advice or a caution asks for. Those that it assumes are not among them."""
    named = (*verdict.to_examine, *(finding for caution in verdict.cautions for finding in caution.missing))
    return [finding for finding in named if finding.name not in verdict.assumed]


def _fits(reading: Reading | None, wanted: str) -> bool:
    if reading is None:
        return wanted == MISSING
    if reading.finding.scale and (span := SPAN.fullmatch(wanted)):
        return float(span[1] or "-inf") <= float(reading.value) + reading.correction < float(span[2] or "inf")
    return wanted in (ENTERED, reading.value)
