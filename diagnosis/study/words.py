"""The report in the reader's language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from diagnosis.review.report import Figure
from diagnosis.study import measures
from diagnosis.study.measures import Measure
from diagnosis.study.report import DONE, LEAD, LEXMED, PHYSICIAN, Block, Report, high_risk_from
from knowledge.clinical.scores.definitions import SCORES
from knowledge.evaluation import metrics
from knowledge.evaluation.charts import Plot
from knowledge.evaluation.words import contender_label, figure
from knowledge.wording import number, percent, percent_range, with_percent_sign


@dataclass(frozen=True)
class Part:
    """A `Block` in words. Each row has its label, and a figure or None for each column of the table."""

    title: str
    patients: int
    rows: list[tuple[str, list[Figure | None]]]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    legend: str
    header: list[str]
    parts: list[Part]


def worded(tables: Mapping[str, Sequence[Block]]) -> list[Table]:
    return [_table(name, blocks) for name, blocks in tables.items()]


def charts(report: Report) -> str:
    """Return the ROC curves and the calibration plot as HTML, with every text escaped."""
    if not measures.has_both_classes(report.ill):
        return ""
    roc = Plot(_("ROC curve"), _("1 − specificity"), _("Sensitivity"))
    calibration = Plot(_("Calibration"), _("Predicted probability"), _("Observed share"))
    roc.line([(0, 0), (1, 1)], "reference")
    for method, style in (LEXMED, "ours"), (PHYSICIAN, "physicians"):
        scores, label = report.answers[method].scores[None], _method_label(method, "")
        roc.line(metrics.roc(report.ill, scores), style, label)
        bins = metrics.calibration(report.ill, scores)
        calibration.line([(each.predicted, each.observed) for each in bins], style, label)
        for each in bins if method == LEXMED else ():
            calibration.line([(each.predicted, each.low), (each.predicted, each.high)], "whisker")
            calibration.dot((each.predicted, each.observed), "bin", 3)
    calibration.line([(0, 0), (1, 1)], "reference", _("Perfect calibration"))
    return roc.figure() + calibration.figure()


def _table(name: str, blocks: Sequence[Block]) -> Table:
    columns = list(dict.fromkeys(column for block in blocks for row in block.rows.values() for column in row))
    parts = [_part(block, columns) for block in blocks]
    return Table(name, *_introduction(name), [_measure_label(column) for column in columns], parts)


def _part(block: Block, columns: Sequence[str]) -> Part:
    rows = []
    for method, row in block.rows.items():
        figures = [_figure(row[column]) if column in row else None for column in columns]
        rows.append((_method_label(method, block.name), figures))
    return Part(_block_label(block.name), block.patients, rows)


def _figure(measure: Measure) -> Figure:
    counts = "" if measure.hits is None else _("%(hits)d of %(total)d") % vars(measure)
    if measure.value is None:
        return Figure("", counts)
    if measure.unit == measures.SHARE:
        return Figure(percent(measure.value), percent_range(*measure.interval) if measure.interval else "", counts)
    scale, decimals = (100, 0) if measure.unit == measures.POINTS else (1, 2)
    sign = "" if measure.unit == measures.NUMBER else "+"
    value, *ends = (figure(scale * each, decimals, sign) for each in (measure.value, *(measure.interval or ())))
    interval = _("%(low)s to %(high)s") % {"low": ends[0], "high": ends[1]} if ends else ""
    return Figure(value, interval, _("percentage points") if measure.unit == measures.POINTS else "")


def _introduction(table: str) -> tuple[str, str]:
    """Return the table's title and its legend."""
    return {
        "accuracy": (
            _("Lexmed beside the physician"),
            _("Both had the same findings. A difference whose interval includes 0 may be chance."),
        ),
        "calibration": (
            _("Calibration"),
            _(
                "An intercept above 0 means probabilities that are too low, and a slope under 1 ones that are too "
                "extreme. For Brier, lower is better."
            ),
        ),
        "pathway": (
            _("Home or operate"),
            _(
                "What each would have done at the moment of the estimate. “Ill” means with appendicitis, and “well” "
                "without. Whoever is neither sent home nor operated on stays, for a test or observation. A score "
                "sends its low band home, operates on its high band, and follows the ultrasound, if there was one, "
                "for everyone else. The last row covers the whole episode."
            ),
        ),
        "scores": (
            _("Lexmed beside the scores"),
            _("Each score on the patients who have its items and its age. It is positive from high risk upwards."),
        ),
        "groups": (
            _("Children, women and the old"),
            _(
                "To protect the patients, a group of fewer than 10 is not shown. If its figures would follow from "
                "the others by subtraction, a second group is hidden with it."
            ),
        ),
    }[table]


def _block_label(name: str) -> str:
    groups = {
        "all": "",
        "children": _("Children, up to 15"),
        "women": _("Women, 16 to 65"),
        "men": _("Men, 16 to 65"),
        "old": _("From 66"),
    }
    return groups[name] if name in groups else contender_label(name)


def _method_label(method: str, block: str) -> str:
    rule = next((rule for rule in SCORES if rule.name == block), None)
    if rule and method == rule.name:
        start = number(high_risk_from(rule))
        return f"{rule.title} ≥\u00a0{with_percent_sign(start) if rule.risk else start}"
    labels = {
        LEXMED: "Lexmed",
        PHYSICIAN: _("Physician"),
        LEAD: _("Lexmed minus the score") if rule else _("Lexmed minus the physician"),
        DONE: _("What was done"),
    }
    return labels.get(method) or contender_label(method)


def _measure_label(name: str) -> str:
    return {
        "sensitivity": _("Sensitivity"),
        "specificity": _("Specificity"),
        "ppv": _("Positive predictive value"),
        "npv": _("Negative predictive value"),
        "auroc": "AUROC",
        "prevalence": _("Prevalence"),
        "mean_probability": _("Mean probability"),
        "intercept": _("Intercept"),
        "slope": _("Slope"),
        "brier": _("Brier"),
        "ill_home": _("Ill sent home"),
        "well_home": _("Well sent home"),
        "ill_among_home": _("Ill among those sent home"),
        "ill_operated": _("Ill operated"),
        "well_operated": _("Well operated"),
        "well_among_operated": _("Negative appendectomy rate"),
    }[name]
