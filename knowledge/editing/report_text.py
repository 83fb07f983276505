"""A draft's report, put into words for the page on which it is reviewed."""

from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import describe
from knowledge.changes.rule_edits import can_adapt, fitted_keys, keyed
from knowledge.editing.fit_report import FitReport, Preview
from knowledge.editing.rule_list import Row
from knowledge.editing.workspace import DifferentialRules, Workspace
from knowledge.evaluation.comparison import advice_labels
from knowledge.wording import number

SHOWN_RULES = 30


@dataclass(frozen=True)
class Widening:
    name: str
    moves: list[tuple[Row, str]]
    """Each rule, and what would become of it."""


@dataclass(frozen=True)
class Trouble:
    kind: str
    rows: list[Row]
    further: int
    widenings: list[Widening]
    adaptable: bool
    of_differential: bool = False

    @property
    def rule_pages(self) -> str:
        return (DifferentialRules if self.of_differential else Workspace).rule_pages


def trouble_of(base: KnowledgeBase, report: FitReport) -> Trouble:
    if report.of_differential:
        catalogue = base.differential.catalogue_in(base.catalogue)
        every = [Row(key, rule, catalogue) for key, rule in keyed(base.differential.rules).items()]
        own = [every[index] for index in report.rules]
        return Trouble(report.trouble, own[:SHOWN_RULES], len(own[SHOWN_RULES:]), [], False, of_differential=True)
    rules, keys = base.rule_set().rules, fitted_keys(base)

    def row(index: int) -> Row:
        return Row(keys.get(index, ""), rules[index], base.catalogue)

    def becomes(index: int, low: float, high: float, disabled: bool) -> tuple[Row, str]:
        widened = replace(row(index), rule=replace(rules[index], low=low, high=high))
        return row(index), _("is disabled") if disabled else _("becomes %(interval)s") % {"interval": widened.interval}

    rows = [row(index) for index in report.rules]
    offers = report.widenings
    return Trouble(
        report.trouble,
        rows[:SHOWN_RULES],
        len(rows[SHOWN_RULES:]),
        [
            Widening(name, [becomes(*move) for move in offers[name]])
            for name in ("smallest", "others")
            if name in offers
        ],
        can_adapt(base) and any(each.rule.origin == "induced" for each in rows),
    )


def preview_of(preview: Preview, before: KnowledgeBase, after: KnowledgeBase) -> dict[str, Any]:
    def auroc(value: float) -> str:
        return number(round(value, 3), 3)

    measures: list[tuple[str, str, Any]] = [
        ("accuracy", _("Called correctly"), describe.share),
        ("sensitivity", _("Appendicitis found (sensitivity)"), describe.share),
        ("specificity", _("Others cleared (specificity)"), describe.share),
        ("auroc", _("Ranking (AUROC)"), auroc),
        ("missed", _("Appendicitis sent home"), str),
        ("well_home", _("Sent home without appendicitis"), str),
        ("tests", _("Advised a test"), str),
        ("needless", _("Operation advised without appendicitis"), str),
    ]
    found, old, new = preview.comparison, advice_labels(before), advice_labels(after)
    return {
        "preview": preview,
        "moves": [(old[m.before], new[m.after], m) for m in found.moves],
        "measures": [
            (label, shown(getattr(found.before, name)), shown(getattr(found.after, name)))
            for name, label, shown in measures
            if getattr(found.before, name) is not None and found.ill + found.well
        ],
    }
