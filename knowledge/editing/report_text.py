"""A draft's report, put into words for the page on which it is reviewed."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.workup import DiagnosticTest
from knowledge.changes import describe
from knowledge.changes.checks import StoredCheck
from knowledge.changes.rule_edits import can_adapt, fitted_keys, keyed
from knowledge.clinical.checks.clinical_sense import Check
from knowledge.clinical.checks.workload import MOST_RESULTS
from knowledge.editing.fit_report import FitReport, Preview
from knowledge.editing.rule_list import Row
from knowledge.editing.workspace import DifferentialRules, Workspace
from knowledge.evaluation.comparison import advice_labels
from knowledge.synopsis.thresholds import Threshold, Thresholds
from knowledge.wording import number, percent_range

SHOWN_RULES = 30
NO_EFFECT = 0.01
"""A widened rule that moves its probability by less than this is said to have no effect."""


@dataclass(frozen=True)
class Widening:
    name: str
    moves: list[tuple[Row, str, str]]
    """For each rule: its row, what would become of it, and for a local rule what effect it would have left."""

    @property
    def moves_local_rules(self) -> bool:
        return any(row.rule.origin == "admin" for row, _fate, _effect in self.moves)


@dataclass(frozen=True)
class Trouble:
    """Why a draft cannot be used, with the rules to blame. `further` counts those that are not listed."""

    kind: str
    rows: list[Row]
    further: int
    widenings: list[Widening]
    adaptable: bool
    of_differential: bool = False
    tests: tuple[tuple[DiagnosticTest, int], ...] = ()
    """If the advice is too slow, the tests that it weighs, each with its number of results, the largest first."""
    most_results = MOST_RESULTS

    @property
    def results(self) -> int:
        return sum(count for _test, count in self.tests)

    @property
    def advised(self) -> str:
        """The name of the repair to highlight, if any. It is never one that weakens a local rule."""
        keeping = (widening.name for widening in self.widenings if not widening.moves_local_rules)
        return next(keeping, "adapt" if self.adaptable else "")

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

    effects = {index: _effect_words(kept, dropped) for index, kept, dropped in report.effects}

    def row(index: int) -> Row:
        return Row(keys.get(index, ""), rules[index], base.catalogue)

    def becomes(index: int, low: float, high: float, disabled: bool) -> tuple[Row, str, str]:
        widened = replace(row(index), rule=replace(rules[index], low=low, high=high))
        fate = _("is disabled") if disabled else _("becomes %(interval)s") % {"interval": widened.interval}
        return row(index), fate, effects.get(index, "")

    rows = [row(index) for index in report.rules]
    offers = report.widenings
    return Trouble(
        report.trouble,
        rows[:SHOWN_RULES],
        len(rows[SHOWN_RULES:]),
        [
            Widening(name, [becomes(*move) for move in offers[name]])
            for name in ("others", "smallest")
            if name in offers
        ],
        can_adapt(base) and any(each.rule.origin == "induced" for each in rows) and not report.results,
        tests=tuple((base.test(name), count) for name, count in Counter(report.results).most_common()),
    )


def _effect_words(kept: float, dropped: float) -> str:
    facts = {"kept": describe.share(kept), "dropped": describe.share(dropped)}
    if abs(kept - dropped) < NO_EFFECT:
        return _("It then has no effect: the model takes %(kept)s with it and %(dropped)s without it.") % facts
    return _("The model then takes %(kept)s, and would take %(dropped)s without this rule.") % facts


@dataclass(frozen=True)
class Breach:
    """A broken check, and where in a draft it is mended."""

    check: Check
    remedy: str
    page: str
    """The name of the URL of the page with the remedy, without the namespace `editing:`."""


def breach_of(stored: StoredCheck) -> Breach:
    of_sense = _("Change or disable the local rules on these findings"), "rules"
    remedies = {
        "law": (_("Add or change a guard for such patients"), "guards"),
        "stages": (_("Say in the stage which guard wins"), "guards"),
        "stages_confirmed": (_("Stages to confirm"), "guards"),
        "patient": (_("Change what this patient must be advised, if the new advice is right"), "patients"),
        "actions_reached": (_("Lower the action’s costs"), "costs"),
        "nothing_outdated": (_("Recount, rewrite or delete the outdated rules"), "rules"),
        "no_gaps": (_("Add the missing rules"), "rules"),
        "groups": (_("Export the draft, mend findings.toml and import it"), "export"),
    }
    return Breach(stored.read(), *remedies.get(stored.name.partition(":")[0], of_sense))


def threshold_rows(knowledge: Knowledge, costs: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """Return for each kind of advice its label, and its threshold with the spread before and after the first scan."""

    def cell(found: Threshold | None) -> tuple[str, str]:
        if found is None:
            return "–", ""
        return found.words(describe.share), percent_range(found.low, found.high) if found.turns else ""

    thresholds = knowledge.derived(Thresholds)
    return [
        (label, [cell(thresholds.of(costs, kind, scanned=scanned)) for scanned in (False, True)])
        for kind, label in ((HOME, _("Sent home")), (OPERATE, _("Operated on")))
    ]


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
