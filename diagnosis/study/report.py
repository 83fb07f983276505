"""The tables of a finished study. The page and the export are both made from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diagnosis.records.ages import AGE_BANDS
from diagnosis.records.findings import cases_from
from diagnosis.review.evaluation import SMALLEST_AGE_GROUP
from diagnosis.review.report import ENOUGH
from diagnosis.study import measures
from diagnosis.study.measures import Measure, share
from diagnosis.study.models import Study
from diagnosis.study.participants import Participant
from diagnosis.study.subtraction import ShownCounts
from knowledge import versions
from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.scale import Floats
from knowledge.clinical.scores.definitions import SCORES
from knowledge.clinical.scores.items import ScoreRule
from knowledge.clinical.scores.scoring import judged_points
from knowledge.evaluation.metrics import Truth
from knowledge.evaluation.pathway import rival_courses

LEXMED, PHYSICIAN, LEAD, DONE = "lexmed", "physician", "lead", "done"
"""The rows of a table, beside those of the scores. LEAD is Lexmed minus its rival, and DONE is what was really done."""

# The groups are made of the reviewers' age bands, so that none tells more of an age than the list of cases does.
_CHILD, _ADULT, _OLD = AGE_BANDS[:3], AGE_BANDS[3:-1], AGE_BANDS[-1:]

Row = Mapping[str, Measure]


@dataclass(frozen=True)
class Block:
    """A part of a table, in which several methods of diagnosis are judged on the same patients."""

    name: str
    patients: int
    rows: Mapping[str, Row]
    """The measures of each method. It is empty where the patients are too few to show."""


@dataclass(frozen=True, eq=False)
class Answers:
    """One method's probability or points for each patient, and the value from which that counts as positive."""

    scores: Floats
    cut_off: float

    @property
    def positive(self) -> Truth:
        return self.scores >= self.cut_off

    def among(self, rows: Truth) -> "Answers":
        return Answers(self.scores[rows], self.cut_off)


class Report:
    """The figures for the participants with a confirmed outcome.

    Accuracy needs a probability, so most tables leave out the patients for whom Lexmed gives none. It does advise
    those patients, and they are among the hardest, so the table of pathways includes them.
    """

    def __init__(self, study: Study, verified: Sequence[Participant]) -> None:
        self._verified, self._setting = verified, study.setting
        self._analysed = [each for each in verified if each.appendicitis is not None]
        self._has_figure = np.array([each.appendicitis is not None for each in verified], dtype=bool)
        self._base = versions.load(study.version_id).base
        self.ill: Truth = self._column("ill")
        self.answers = {
            LEXMED: Answers(self._column("appendicitis"), study.threshold),
            PHYSICIAN: Answers(self._column("estimate"), study.threshold),
        }
        self._dispositions = {LEXMED: self._column("advised"), PHYSICIAN: self._column("decided")}

    def tables(self) -> dict[str, list[Block]]:
        """Return the blocks of each table, without the physician's rows that would reveal a single answer.

        Where two blocks would do so together, the earlier in this order keeps its row: all patients, groups, scores.
        """
        ill = _column_of(self._verified, "ill").astype(bool)
        estimates, decisions = ShownCounts(ill), ShownCounts(ill)
        accuracy, calibration, pathways = (
            _compared(self.ill, self.answers, PHYSICIAN),
            self._calibration(),
            self._pathways(),
        )
        if not estimates.admit(self._has_figure):
            del accuracy[PHYSICIAN], accuracy[LEAD], calibration[PHYSICIAN]
        if not decisions.admit(np.ones_like(ill)):
            del pathways[PHYSICIAN]
        groups = list(self._groups(estimates, decisions))
        return {
            "accuracy": [Block("all", len(self.ill), accuracy)],
            "calibration": [Block("all", len(self.ill), calibration)],
            "pathway": [Block("all", len(self._verified), pathways)],
            "scores": list(self._scores(estimates)),
            "groups": groups,
        }

    def _among_verified(self, rows: Truth) -> Truth:
        """Return a mask over the verified patients, given one over those for whom Lexmed gave a figure."""
        widened = np.zeros_like(self._has_figure)
        widened[self._has_figure] = rows
        return widened

    def _column(self, field: str) -> np.ndarray:
        return _column_of(self._analysed, field)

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
        patients = self._verified
        cases = cases_from(self._base.catalogue, (each.findings for each in patients))
        dispositions = {LEXMED: _column_of(patients, "advised"), PHYSICIAN: _column_of(patients, "decided")}
        dispositions |= {name: course.kinds for name, course in rival_courses(self._base, cases, self._setting)}
        ill = _column_of(patients, "ill")
        rows = {method: _pathway(ill, chosen == HOME, chosen == OPERATE) for method, chosen in dispositions.items()}
        rows[DONE] = _pathway(ill, _column_of(patients, "disposition") == HOME, _column_of(patients, "operated"))
        return rows

    def _scores(self, estimates: ShownCounts) -> Iterator[Block]:
        cases = cases_from(self._base.catalogue, (each.findings for each in self._analysed))
        points = judged_points(self._base.catalogue, cases, self._setting)
        for rule in SCORES:
            judged = ~np.isnan(points[rule.name])
            methods = {rule.name: Answers(points[rule.name], high_risk_from(rule)), **self.answers}
            on_these = {name: answers.among(judged) for name, answers in methods.items()}
            rows = _compared(self.ill[judged], on_these, rule.name) if judged.sum() >= ENOUGH else {}
            if rows and not estimates.admit(self._among_verified(judged)):
                del rows[PHYSICIAN]
            yield Block(rule.name, int(judged.sum()), rows)

    def _groups(self, estimates: ShownCounts, decisions: ShownCounts) -> Iterator[Block]:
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
            methods = [LEXMED] if name in shown else []
            patients = self._among_verified(rows)
            if methods and estimates.admit(patients) and decisions.admit(patients):
                methods.append(PHYSICIAN)
            yield Block(name, sizes[name], {method: self._within(method, rows) for method in methods})

    def _within(self, method: str, rows: Truth) -> Row:
        ill, chosen = self.ill[rows], self._dispositions[method][rows]
        figures = {
            **_accuracy(ill, self.answers[method].among(rows)),
            **_pathway(ill, chosen == HOME, chosen == OPERATE),
        }
        return {name: figures[name] for name in ("sensitivity", "specificity", "auroc", "ill_home", "well_operated")}


def high_risk_from(rule: ScoreRule) -> float:
    """Return the lowest result at which the score advises an operation. From there on it counts as positive."""
    return min(band.start for band in rule.bands if band.kind == OPERATE)


def groups_to_show(sizes: Mapping[str, int], total: int) -> set[str]:
    """Return the groups that are large enough to show.

    The figures of the hidden patients follow from the total by subtraction. If those patients are only a few, the last
    group that is large enough is hidden with them.
    """
    shown = [name for name, size in sizes.items() if size >= SMALLEST_AGE_GROUP]
    rest = total - sum(sizes[name] for name in shown)
    return set(shown[:-1] if 0 < rest < SMALLEST_AGE_GROUP else shown)


def _column_of(patients: Sequence[Participant], field: str) -> np.ndarray:
    return np.array([getattr(each, field) for each in patients])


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
    """Return the accuracy of each method, and a last row with the difference between Lexmed and `rival`."""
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
