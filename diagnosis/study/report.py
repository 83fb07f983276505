"""The tables of a finished study. The page and the export are both made from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diagnosis.records.ages import AGE_BANDS
from diagnosis.records.findings import cases_from
from diagnosis.review.evaluation import SMALLEST_AGE_GROUP
from diagnosis.review.report import ENOUGH
from diagnosis.study import measures
from diagnosis.study.flow import Participant
from diagnosis.study.measures import Measure, share
from diagnosis.study.models import Study
from knowledge import versions
from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.scale import Floats
from knowledge.clinical.scores.definitions import SCORES
from knowledge.clinical.scores.items import ScoreRule
from knowledge.clinical.scores.scoring import judged_points
from knowledge.evaluation.metrics import Truth
from knowledge.evaluation.pathway import rival_courses

LEXMED, PHYSICIAN, LEAD, DONE = "lexmed", "physician", "lead", "done"
# The groups are made of the reviewers' age bands, so that none tells more of an age than the list of cases does.
_CHILD, _ADULT, _OLD = AGE_BANDS[:3], AGE_BANDS[3:-1], AGE_BANDS[-1:]

Row = Mapping[str, Measure]


@dataclass(frozen=True)
class Block:
    """Several methods on the same patients."""

    name: str
    patients: int
    rows: Mapping[str, Row]
    """By method. There are none where the patients are too few to show."""


@dataclass(frozen=True, eq=False)
class Answers:
    """What one method says of each patient."""

    scores: Floats
    cut_off: float

    @property
    def positive(self) -> Truth:
        return self.scores >= self.cut_off

    def of(self, rows: Truth) -> "Answers":
        return Answers(self.scores[rows], self.cut_off)


class Report:
    def __init__(self, study: Study, analysed: Sequence[Participant]) -> None:
        self._patients, self._setting = analysed, study.setting
        self._base = versions.load(study.version_id).base
        self._cases = cases_from(self._base.catalogue, (each.findings for each in analysed))
        self.ill: Truth = self._column("ill")
        self.answers = {
            LEXMED: Answers(self._column("appendicitis"), study.threshold),
            PHYSICIAN: Answers(self._column("estimate"), study.threshold),
        }
        self._kinds = {LEXMED: self._column("advised"), PHYSICIAN: self._column("decided")}

    def tables(self) -> dict[str, list[Block]]:
        everyone = len(self.ill)
        return {
            "accuracy": [Block("all", everyone, _compared(self.ill, self.answers, PHYSICIAN))],
            "calibration": [Block("all", everyone, self._calibration())],
            "pathway": [Block("all", everyone, self._pathways())],
            "scores": list(self._scores()),
            "groups": list(self._groups()),
        }

    def _column(self, field: str) -> np.ndarray:
        return np.array([getattr(each, field) for each in self._patients])

    def _calibration(self) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for method, answers in self.answers.items():
            # A physician's 0 or 100 would outweigh all other estimates on the logit scale.
            bounded = answers.scores.clip(0.01, 0.99) if method == PHYSICIAN else answers.scores
            rows[method] = {
                "prevalence": share(self.ill, np.ones_like(self.ill)),
                "mean_probability": Measure(measures.SHARE, len(self.ill), float(answers.scores.mean())),
                "intercept": measures.calibration_intercept(self.ill, bounded),
                "slope": measures.calibration_slope(self.ill, bounded),
                "brier": measures.brier(self.ill, answers.scores),
            }
        return rows

    def _pathways(self) -> dict[str, Row]:
        rivals = {name: course.kinds for name, course in rival_courses(self._base, self._cases, self._setting)}
        rows = {name: _pathway(self.ill, k == HOME, k == OPERATE) for name, k in (self._kinds | rivals).items()}
        return rows | {DONE: _pathway(self.ill, self._column("disposition") == HOME, self._column("operated"))}

    def _scores(self) -> Iterator[Block]:
        points = judged_points(self._base.catalogue, self._cases, self._setting)
        for rule in SCORES:
            judged = ~np.isnan(points[rule.name])
            methods = {rule.name: Answers(points[rule.name], high_risk_from(rule)), **self.answers}
            on_these = {name: answers.of(judged) for name, answers in methods.items()}
            rows = _compared(self.ill[judged], on_these, rule.name) if judged.sum() >= ENOUGH else {}
            yield Block(rule.name, int(judged.sum()), rows)

    def _groups(self) -> Iterator[Block]:
        bands, sexes = self._column("age_band"), self._column("sex")
        groups = {
            "children": np.isin(bands, _CHILD),
            "women": np.isin(bands, _ADULT) & (sexes == "female"),
            "old": np.isin(bands, _OLD),
            "men": np.isin(bands, _ADULT) & (sexes == "male"),
        }
        sizes = {name: int(rows.sum()) for name, rows in groups.items()}
        shown = groups_to_show(sizes, len(self.ill))
        for name, rows in groups.items():
            yield Block(name, sizes[name], {m: self._within(m, rows) for m in self.answers} if name in shown else {})

    def _within(self, method: str, rows: Truth) -> Row:
        ill, kinds = self.ill[rows], self._kinds[method][rows]
        figures = {**_accuracy(ill, self.answers[method].of(rows)), **_pathway(ill, kinds == HOME, kinds == OPERATE)}
        return {name: figures[name] for name in ("sensitivity", "specificity", "auroc", "ill_home", "well_operated")}


def high_risk_from(rule: ScoreRule) -> float:
    return min(band.start for band in rule.bands if band.kind == OPERATE)


def groups_to_show(sizes: Mapping[str, int], total: int) -> set[str]:
    """Return the groups that are large enough. If subtraction would give a small rest, the last one is hidden too."""
    shown = [name for name, size in sizes.items() if size >= SMALLEST_AGE_GROUP]
    rest = total - sum(sizes[name] for name in shown)
    return set(shown[:-1] if 0 < rest < SMALLEST_AGE_GROUP else shown)


def _accuracy(ill: Truth, answers: Answers) -> Row:
    positive = answers.positive
    return {
        "sensitivity": share(positive, ill),
        "specificity": share(~positive, ~ill),
        "ppv": share(ill, positive),
        "npv": share(~ill, ~positive),
        "auroc": measures.auroc(ill, answers.scores),
    }


def _compared(ill: Truth, methods: Mapping[str, Answers], rival: str) -> dict[str, Row]:
    ours, theirs = methods[LEXMED], methods[rival]
    lead = {
        "sensitivity": measures.share_difference(ours.positive, theirs.positive, ill),
        "specificity": measures.share_difference(~ours.positive, ~theirs.positive, ~ill),
        "auroc": measures.auroc_difference(ill, ours.scores, theirs.scores),
    }
    return {**{name: _accuracy(ill, answers) for name, answers in methods.items()}, LEAD: lead}


def _pathway(ill: Truth, home: Truth, operated: Truth) -> Row:
    return {
        "ill_home": share(home, ill),
        "well_home": share(home, ~ill),
        "ill_among_home": share(ill, home),
        "ill_operated": share(operated, ill),
        "well_operated": share(operated, ~ill),
        "well_among_operated": share(~ill, operated),
    }
