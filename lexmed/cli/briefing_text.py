"""One patient's briefing, laid out for a terminal."""

import io
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.advice_text import Layout
from knowledge.clinical.briefing import Briefing, safety_statement
from knowledge.clinical.explanation.contributions import Explanation
from knowledge.clinical.explanation.examinations import Examination
from knowledge.clinical.values import accepted
from knowledge.i18n import gettext as _
from knowledge.wording import percent


class _Page:
    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a legacy code page has no 10⁹
        # Labels are an admin's text, so nothing in them may be taken for markup.
        self._console = Console(markup=False, highlight=False, emoji=False)

    def line(self, text: str, style: str = "", indent: int = 0) -> None:
        if text:
            self._print(text, indent, style)

    def _print(self, content: str | Table, indent: int, style: str = "") -> None:
        with self._console.capture() as captured:
            self._console.print(Padding(content, (0, 0, 0, indent), expand=False), style=style)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()))

    def gap(self) -> None:
        self._console.print()

    def heading(self, text: str) -> None:
        self.gap()
        self.line(text, "bold")

    def rows(self, rows: Iterable[Sequence[str]], align: str, indent: int = 2) -> None:
        """`align` has an l or an r for each column."""
        table = Table.grid(padding=(0, 2))
        for side in align:
            table.add_column(justify="right" if side == "r" else "left", overflow="fold")
        for row in rows:
            table.add_row(*row)
        self._print(table, indent)


def print_findings(base: KnowledgeBase) -> None:
    page, catalogue = _Page(), base.catalogue
    for section in catalogue.sections:
        page.heading(section.label)
        findings = catalogue.in_section(section.name)
        page.rows(((f.name, f.label, accepted(f.scale) if f.scale else ", ".join(f.states)) for f in findings), "lll")
    if base.tests:
        page.heading(_("Tests"))
        page.rows(((test.name, test.label) for test in base.tests if test.reveals), "ll")
    if base.settings:
        page.heading(_("Settings"))
        page.rows(((setting.name, base.prior_for(setting.name).label) for setting in base.settings), "ll")


def print_briefing(briefing: Briefing, *, details: bool) -> None:
    page, advice = _Page(), briefing.advice
    _summary(page, briefing)
    if advice.readings:
        page.heading(_("Findings as read"))
        page.rows(((reading.finding.label, reading.shown) for reading in advice.readings.values()), "ll")
    if briefing.layout.routine or details:
        _figures(page, briefing, details)
    if briefing.scores:
        _scores(page, briefing, details)
    if details:
        _rules(page, briefing)
    page.gap()
    page.line(safety_statement(), "dim")


def _figures(page: _Page, briefing: Briefing, details: bool) -> None:
    _outcomes(page, briefing.layout)
    if briefing.explanation and briefing.perforation and briefing.reasons:
        page.heading(_("Why: what each finding does to the odds of appendicitis"))
        _steps(page, briefing.explanation)
        page.heading(_("And to the odds of perforation"))
        _steps(page, briefing.perforation)
        if any(reason.estimated for reason in briefing.reasons):
            page.line(_("* Leans on model-written estimates. --details lists the rules."), indent=2)
    if briefing.outlook.examinations or briefing.settled_text or briefing.unasked_text:
        page.heading(_("What next"))
        page.line(briefing.settled_text, indent=2)
        _examinations(page, briefing, details)
        page.line(briefing.unasked_text, indent=2)


def _summary(page: _Page, briefing: Briefing) -> None:
    layout = briefing.layout
    for text in layout.urgent:
        page.line(f"!! {text}", "bold red")
    page.line(layout.advice_text, "bold")
    for text in (
        layout.description,
        layout.probability_text if layout.routine else "",
        layout.close_call_text,
    ):
        page.line(text)
    for text in layout.cautions:
        page.line(f"! {text}")
    for text in layout.options:
        page.line(text)
    if briefing.rarity and layout.routine:
        page.line(briefing.rarity.text)
        page.line(briefing.rarity.age_text)
    if layout.treatment:
        page.heading(_("Treatment"))
    for text in layout.treatment:
        page.line(text, indent=2)
    if plan := briefing.outlook.plan:
        page.heading(_("What each result would lead to"))
        _results(page, plan, indent=2)
    if candidates := briefing.advice.verdict.differential:
        page.heading(_("Other causes, likeliest first"))
    for place, each in enumerate(candidates, start=1):
        warning = f" ({_('must not miss')})" if each.dangerous else ""
        page.line(f"{place}. {each.label}{warning}: {each.check}", indent=2)
        page.line(each.reasons_text, indent=5)
    if entries := briefing.advice.verdict.must_not_miss:
        page.heading(_("Must not miss"))
        page.rows(((entry.label, entry.check) for entry in entries), "ll")


def _outcomes(page: _Page, layout: Layout) -> None:
    if layout.outcomes:
        page.heading(_("Probabilities"))
        page.rows(
            ((row.outcome.label, row.share, row.interval and f"({row.interval})") for row in layout.outcomes), "lrl"
        )
        page.line(layout.prior_text, indent=2)
    if layout.costs:
        page.heading(_("Expected costs"))
        tests = (
            (_("%(label)s, and what follows it") % {"label": label}, amount, "")
            for label, amount, _advised in layout.test_costs
        )
        page.rows([*((row.action.label, row.amount, row.mark) for row in layout.costs), *tests], "lrl")


def _steps(page: _Page, explanation: Explanation) -> None:
    steps = (
        (f"{reason.label} *" if reason.estimated else reason.label, reason.effect, percent(reason.after))
        for reason in explanation.reasons
    )
    overlap = [(_("What related findings say alike"), explanation.overlap_effect, percent(explanation.result))]
    start = (_("Before any finding"), "", percent(explanation.prior))
    page.rows([start, *steps, *(overlap if explanation.overlap_effect else ())], "lrr")
    for reason in explanation.reasons:
        page.line(reason.remark, indent=2)


def _results(page: _Page, examination: Examination, indent: int) -> None:
    rows = (
        (
            r.label,
            r.chance and f"({r.chance})",
            r.share and _("appendicitis %(share)s") % {"share": r.share},
            r.advice_text,
        )
        for r in examination.results
    )
    page.rows(rows, "lrll", indent)


def _examinations(page: _Page, briefing: Briefing, details: bool) -> None:
    for examination in briefing.outlook.examinations if details else briefing.suggestions:
        notes = [_("asked for by a guard")] if examination.required else []
        if examination.saving_text:
            notes.append(examination.saving_text)
        if examination.estimated:
            notes.append(_("model-written estimate"))
        page.line(f"{examination.finding.label} ({'; '.join(notes)})" if notes else examination.finding.label, indent=2)
        if any(result.changes for result in examination.results):
            _results(page, examination, indent=4)
    if not details and (others := briefing.lesser_suggestions):
        labels = ", ".join(examination.finding.label for examination in others)
        page.line(_("These could also change the advice: %(findings)s.") % {"findings": labels}, indent=2)


def _scores(page: _Page, briefing: Briefing, details: bool) -> None:
    page.heading(_("Scores (a range where items are missing)"))
    rows = (
        (score.label, score.result.replace("/", " / "), score.band_label)
        if score.applies
        else (score.label, "", _("only %(audience)s") % {"audience": score.audience})
        for score in briefing.scores
    )
    page.rows(rows, "lrl")
    for score in briefing.scores:
        page.line(score.disagreement, indent=2)
    for score in briefing.scores:
        if details and score.applies:
            page.heading(f"{score.label} {score.audience}".rstrip())
            page.rows(score.rows, "lr")


def _rules(page: _Page, briefing: Briefing) -> None:
    for reason in briefing.reasons:
        page.heading(_("Rules behind “%(finding)s”") % {"finding": reason.label})
        page.line(reason.basis, indent=2)
        for ground in reason.grounds:
            page.line(ground.sentence, indent=2)
            page.line(ground.provenance, "dim", indent=4)
