"""From knowledge and labelled cases to a report."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases
from knowledge.clinical.scores.scoring import judged_points
from knowledge.errors import InputError
from knowledge.evaluation import metrics
from knowledge.evaluation.folds import Answers, answers_of, cross_validate, learned, targets
from knowledge.evaluation.metrics import Question, Truth
from knowledge.evaluation.overlap import counted_in
from knowledge.evaluation.pathway import judge, rival_courses
from knowledge.evaluation.report import (
    AS_IS,
    CROSS_VALIDATED,
    IN_SAMPLE,
    OTHER_COHORTS,
    PHYSICIANS,
    Figures,
    Options,
    Report,
    Section,
)
from knowledge.i18n import Labels
from knowledge.i18n import gettext as _
from knowledge.learning.counts import CohortCounts, cohorts_of

AGE_GROUPS = {"0-11": (0, 12), "12-17": (12, 18), "18-39": (18, 40), "40-64": (40, 65), "65+": (65, np.inf)}


class NothingToEvaluate(InputError):
    pass


def evaluate(
    knowledge: Knowledge,
    cases: Cases,
    options: Options | None = None,
    *,
    counted: Collection[str] = (),
    estimates: Floats | None = None,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Return the report on how well the knowledge does on these cases.

    `counted` names cohorts of the knowledge that may hold some of these patients, beyond those that are detected.
    `estimates` is the physicians' own probability of appendicitis for each case, or NaN.
    """
    options, report = options or Options(), progress or (lambda share: None)
    base, catalogue = knowledge.base, knowledge.catalogue
    seen = {*counted_in(base, cases), *counted} & set(base.counts)
    pooled = [cohort for cohort in cohorts_of(base) if cohort.name not in seen]
    labelled = np.asarray(cases.outcomes.any(axis=1))
    if not labelled.any():
        raise NothingToEvaluate(_("No case has a known outcome, so there is nothing to compare the advice with."))
    cases = _reduced(cases.take(labelled), catalogue, options)
    if not any(cases.examined(finding.name).any() for finding in catalogue.modelled):
        raise NothingToEvaluate(_("No case with an outcome has a finding that the model uses."))

    contenders = _lexmed_and_rivals(knowledge, cases, options, bool(seen), pooled, lambda share: report(0.9 * share))
    setting = base.prior_for(options.prior).name
    contenders += _scores(catalogue, cases, setting)
    if estimates is not None:
        contenders.append(Answers(PHYSICIANS, PHYSICIANS, {catalogue.target: estimates[labelled][None].astype(float)}))

    sections = tuple(_sections(contenders, catalogue, cases))
    courses = dict(contenders[0].courses)
    courses |= {name: [course] for name, course in rival_courses(base, cases, setting)}
    report(1.0)
    return Report(
        version=knowledge.version,
        headline=contenders[0].name,
        options=options,
        cases=len(cases),
        without_outcome=int((~labelled).sum()),
        counted_in=tuple(sorted(seen)),
        pooled=tuple(cohort.name for cohort in pooled),
        cross_validated=any(each.name == CROSS_VALIDATED for each in contenders),
        prior=base.prior_for(options.prior).prevalence,
        labels=_labels(base),
        actions=catalogue.action_names,
        outcomes=catalogue.recordable,
        sections=sections,
        pathways=tuple(judge(name, each, catalogue, cases, options.prevalence) for name, each in courses.items()),
    )


def _lexmed_and_rivals(
    knowledge: Knowledge,
    cases: Cases,
    options: Options,
    in_sample: bool,
    pooled: Sequence[CohortCounts],
    progress: Callable[[float], None],
) -> list[Answers]:
    """Return the answers of each form of Lexmed, the headline first, and then those of the rival models.

    `in_sample` says that the rules were induced from some of these patients. The knowledge as it is then looks too
    good on them, and is never the headline. `pooled` are the cohorts that hold none of them.
    """
    base, catalogue = knowledge.base, knowledge.catalogue
    contenders = [answers_of(IN_SAMPLE if in_sample else AS_IS, knowledge, cases, options)]
    if in_sample and pooled:
        contenders.insert(0, answers_of(OTHER_COHORTS, learned(base, pooled), cases, options))
    if Question.about(catalogue.target, catalogue, cases).learnable(options.folds):
        ours, *rivals = cross_validate(CROSS_VALIDATED, base, cases, pooled, options, progress)
        contenders = [ours, *contenders, *rivals] if in_sample else [*contenders, ours, *rivals]
    if contenders[0].name == IN_SAMPLE:
        raise NothingToEvaluate(
            _("The rules were induced from these cases alone, and they are too few to hold any out.")
        )
    return contenders


def _labels(base: KnowledgeBase) -> dict[str, Labels]:
    """Return the labels that a report needs to be shown later, under keys such as sex.male."""
    catalogue = base.catalogue
    named = {
        "action": catalogue.actions,
        "outcome": (*catalogue.outcomes, *catalogue.outcome_groups),
        "sex": catalogue.finding("sex").options if "sex" in catalogue else (),
        "test": base.tests,
    }
    return {f"{kind}.{each.name}": dict(each.labels) for kind, items in named.items() for each in items}


def _reduced(cases: Cases, catalogue: Catalogue, options: Options) -> Cases:
    """Return the cases without the values that the options take out. Every contender then has the same gaps."""
    cases = cases.without(catalogue.with_parts([catalogue.finding(name).name for name in options.without]))
    rng = np.random.default_rng(options.seed)
    for finding in catalogue.modelled if options.blank else ():
        if finding.name in cases.values:
            cases = cases.blanked([finding.name], rng.random(len(cases)) < options.blank)
    return cases


def _scores(catalogue: Catalogue, cases: Cases, setting: str) -> Iterator[Answers]:
    for name, points in judged_points(catalogue, cases, setting).items():
        yield Answers(name, "score", dict.fromkeys(targets(catalogue), points[None]), is_probability=False)


def _groups(catalogue: Catalogue, cases: Cases) -> Iterator[tuple[str, Truth]]:
    yield "all", np.ones(len(cases), dtype=bool)
    if "sex" in catalogue:
        sex = catalogue.finding("sex")
        yield from ((f"sex.{option.name}", cases.has(sex, option.name)) for option in sex.options)
    if "age" in catalogue:
        low, high = cases.limits(catalogue.finding("age"))
        yield from ((f"age.{name}", (low >= start) & (high < end)) for name, (start, end) in AGE_GROUPS.items())


def _sections(contenders: Sequence[Answers], catalogue: Catalogue, cases: Cases) -> Iterator[Section]:
    """Yield a section for each target and each group of patients in which it can be judged."""
    groups = dict(_groups(catalogue, cases))
    ill = Question.about(catalogue.target, catalogue, cases).truth
    for target in targets(catalogue):
        question = Question.about(target, catalogue, cases)
        # If no record of appendicitis says whether it was complicated, only the well would be left to judge that on.
        if target != catalogue.target and not (question.known & ill).any():
            continue
        for group, members in groups.items():
            rows = members & question.known
            if group == "all" or rows.any():
                yield _section(target, group, question.truth, rows, contenders, catalogue, cases)


def _section(
    target: str,
    group: str,
    truth: Truth,
    rows: Truth,
    contenders: Sequence[Answers],
    catalogue: Catalogue,
    cases: Cases,
) -> Section:
    headline = contenders[0]
    # A rival model is compared with Lexmed on the same folds, and any other contender with the headline.
    folded = next((each for each in contenders if each.name == CROSS_VALIDATED), headline)
    figures = tuple(
        _figures(each, folded if each.kind == "rival" else headline, target, truth, rows)
        for each in contenders
        if target in each.predictions
    )
    truth, predictions = truth[rows], headline.predictions[target][:, rows]
    has_both_classes = bool(truth.any() and not truth.all())
    return Section(
        target,
        group,
        cases=len(truth),
        positives=int(truth.sum()),
        contenders=figures,
        thresholds=metrics.thresholds(truth, predictions) if has_both_classes else (),
        calibration=metrics.calibration(truth, predictions) if has_both_classes else (),
        decision_curve=metrics.decision_curve(truth, predictions) if has_both_classes else (),
        actions=_actions(headline, rows, catalogue, cases),
    )


def _figures(contender: Answers, ours: Answers, target: str, truth: Truth, rows: Truth) -> Figures:
    """Return a contender's figures on those of the `rows` that it can judge, with the lead that `ours` has over it."""
    rows = rows & ~np.isnan(contender.predictions[target][0])
    truth, predictions = truth[rows], contender.predictions[target][:, rows]
    figures = Figures(contender.name, contender.kind, len(truth))
    if contender.is_probability and len(truth):
        figures = replace(figures, brier=metrics.mean_of(metrics.brier, truth, predictions))
    if truth.all() or not truth.any():
        return figures
    parts = metrics.placements(truth, predictions)
    area, interval = metrics.auroc(parts)
    figures = replace(
        figures,
        auroc=area,
        auroc_interval=interval,
        specificity_at_088=metrics.mean_of(metrics.specificity_at_sensitivity, truth, predictions),
        rule_out_specificity=metrics.mean_of(metrics.rule_out_specificity, truth, predictions),
        roc=metrics.roc(truth, predictions) if contender.kind != "lexmed" else (),
    )
    if contender.kind != "lexmed":
        lead, interval = metrics.lead(metrics.placements(truth, ours.predictions[target][:, rows]), parts)
        figures = replace(figures, lead=lead, lead_interval=interval)
    if contender.is_probability:
        # A physician's 0 or 100 would outweigh all other estimates on the logit scale.
        bounded = predictions.clip(0.01, 0.99) if contender.kind == PHYSICIANS else predictions
        figures = replace(
            figures,
            slope=metrics.mean_of(metrics.calibration_slope, truth, bounded),
            intercept=metrics.mean_of(metrics.calibration_intercept, truth, bounded),
        )
    return figures


def _actions(headline: Answers, rows: Truth, catalogue: Catalogue, cases: Cases) -> dict[str, dict[str, float]]:
    """Return by advised action and recorded outcome how many patients there are, as a mean over the repeats."""
    assert headline.choices is not None
    names = (*catalogue.action_names, "none")
    table: dict[str, dict[str, float]] = {name: {} for name in names}
    for outcome in catalogue.recordable:
        choices = headline.choices[:, rows & (cases.outcomes == catalogue.outcome_mask(outcome)).all(axis=1)]
        if choices.size:
            # The remainder turns -1, which is no recommendation, into the index of "none".
            totals = np.bincount(choices.ravel() % len(names), minlength=len(names)) / len(choices)
            for name, total in zip(names, totals.tolist(), strict=True):
                table[name][outcome] = total
    return table
