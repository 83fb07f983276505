"""A report in the reader's language: its statements and tables, for the terminal and for pages alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from knowledge.clinical.scores.definitions import SCORES
from knowledge.evaluation.report import (
    AS_ADVISED,
    AS_IS,
    AS_RECORDED,
    CROSS_VALIDATED,
    IMAGE_EVERYONE,
    IN_SAMPLE,
    OTHER_COHORTS,
    PHYSICIANS,
    STEP_BY_STEP,
    Figures,
    Pathway,
    Report,
    Section,
)
from knowledge.i18n import Labels, language, pick
from knowledge.i18n import gettext as _
from knowledge.wording import number, percent, with_percent_sign

FEW = 10
"""With fewer patients in either class, figures are mostly chance."""


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def figure(value: float | None, decimals: int = 2, sign: str = "") -> str:
    if value is None:
        return "–"
    # Adding 0.0 turns a negative zero into a plain one.
    text = f"{round(value, decimals) + 0.0:{sign}.{decimals}f}".replace("-", "−")
    return text.replace(".", ",") if language() == "de" else text


def _ranged(value: float | None, interval: Sequence[float] | None, sign: str = "") -> str:
    if not interval:
        return figure(value, 3, sign)
    low, high = (figure(end, 3, sign) for end in interval)
    return _("%(value)s (%(low)s to %(high)s)") % {"value": figure(value, 3, sign), "low": low, "high": high}


def contender_label(name: str) -> str:
    return {
        AS_IS: _("Lexmed as it is"),
        CROSS_VALIDATED: _("Lexmed, cross-validated"),
        OTHER_COHORTS: _("Lexmed from the other cohorts only"),
        IN_SAMPLE: _("Lexmed on the cases it was induced from (too good)"),
        "naive_bayes": _("Naive Bayes"),
        "linear_score": _("Least-squares score"),
        "logistic_regression": _("Logistic regression"),
        "neural_network": _("Neural network"),
        "random_forest": _("Random forest"),
        AS_RECORDED: _("Lexmed, with all recorded findings"),
        STEP_BY_STEP: _("Lexmed, step by step"),
        AS_ADVISED: _("Lexmed, as it advised"),
        IMAGE_EVERYONE: _("Image everyone"),
        PHYSICIANS: _("Physicians' estimates"),
        **{rule.name: rule.title for rule in SCORES},
    }[name]


def target_label(report: Report, target: str) -> str:
    return _("Appendicitis") if target == report.sections[0].target else _("Perforation, against all others")


def group_label(report: Report, group: str) -> str:
    if group.startswith("age."):
        return _("Age %(range)s") % {"range": group.removeprefix("age.").replace("-", "–")}
    return _("All patients") if group == "all" else pick(report.labels[group]).capitalize()


def _marked_if_few(label: str, section: Section) -> str:
    few = min(section.positives, section.cases - section.positives) < FEW
    return _("%(group)s (too few to tell)") % {"group": label} if few else label


def headline(report: Report) -> str:
    section = report.sections[0]
    ours = section.contenders[0]
    model = _marked_if_few(contender_label(report.headline), section)
    facts = {"model": model, "cases": section.cases, "positives": section.positives}
    if ours.auroc is None:
        return _("%(model)s, on %(cases)d patients of whom %(positives)d had appendicitis: no AUROC.") % facts
    return _("%(model)s: AUROC %(auroc)s on %(cases)d patients, of whom %(positives)d had appendicitis.") % (
        facts | {"auroc": _ranged(ours.auroc, ours.auroc_interval)}
    )


def method(report: Report) -> Iterator[str]:
    """How the figures came about, and what they cannot tell."""
    options = report.options
    if report.counted_in:
        yield _(
            "The rules appear to be induced from these patients (cohort: %(cohorts)s), so the knowledge as it is looks "
            "too good on them. The headline leaves those counts out."
        ) % {"cohorts": ", ".join(report.counted_in)}
    else:
        yield _("These patients were not found among those that the rules were induced from.")
    if report.cross_validated:
        yield _(
            "Cross-validation repeats the whole induction, and trains any rival, in each fold. Folds: %(folds)d. "
            "Repeats: %(repeats)d."
        ) % {"folds": options.folds, "repeats": options.repeats}
        if options.rivals:
            yield _("Rivals learn from these cases alone. Lexmed also keeps its literature rules and estimates.")
        if report.pooled:
            yield _("Pooled into Lexmed's counts in every fold: %(cohorts)s.") % {"cohorts": ", ".join(report.pooled)}
    else:
        yield _("Too few patients with and without appendicitis for cross-validation, so there are no rival models.")
    yield _("Lexmed starts from a prior of %(prior)s for appendicitis. Another prevalence shows in its intercept.") % {
        "prior": percent(report.prior)
    }
    if options.without:
        yield _("Findings left out: %(findings)s.") % {"findings": ", ".join(options.without)}
    if options.blank:
        yield _("%(share)s of the values were blanked at random.") % {"share": percent(options.blank)}
    if report.without_outcome:
        yield _("Rows without an outcome, which were left out: %(count)d.") % {"count": report.without_outcome}
    if all(section.target == report.sections[0].target for section in report.sections):
        yield _("No case says whether an appendicitis was perforated, so there are no figures for perforation.")


def cautions(section: Section) -> Iterator[str]:
    fewer = min(section.positives, section.cases - section.positives)
    if not fewer:
        yield _("All of these patients have the condition, or none has. Telling them apart cannot be measured.")
    elif fewer < FEW:
        yield _("Too few to tell: the smaller class has only %(count)d.") % {"count": fewer}
    if unusable := [
        contender_label(each.name) for each in section.contenders if each.kind == "score" and not each.cases
    ]:
        yield _("Too many items are missing, or the age does not fit, for: %(scores)s.") % {
            "scores": ", ".join(unusable)
        }


def legend() -> str:
    return _(
        "Brackets hold 95 percent intervals. Lead is Lexmed's AUROC less the other's on the same patients; against "
        "rival models, on the same folds. Spec. is the specificity at a sensitivity of 0.88. Rule-out is the best "
        "specificity at which under 5 in 100 of those called low risk have the condition. Lower is better for Brier; "
        "a slope of 1 and an intercept of 0 are perfect. A dash is a figure that cannot be worked out."
    )


def _quality(each: Figures) -> tuple[str, ...]:
    shares = (figure(each.specificity_at_088), figure(each.rule_out_specificity), figure(each.brier, 3))
    return (_ranged(each.auroc, each.auroc_interval), *shares, figure(each.slope), figure(each.intercept, sign="+"))


def _quality_header() -> tuple[str, ...]:
    return "AUROC", _("Spec."), _("Rule-out"), _("Brier"), _("Slope"), _("Intercept")


def contenders_grid(section: Section) -> Grid:
    rows = tuple(
        (contender_label(each.name), str(each.cases), *_quality(each), _ranged(each.lead, each.lead_interval, "+"))
        for each in section.contenders
        if each.cases
    )
    return Grid(_("Beside scores and rival models"), (_("Method"), _("Patients"), *_quality_header(), _("Lead")), rows)


def groups_grid(report: Report, target: str) -> Grid:
    def row(section: Section) -> tuple[str, ...]:
        label = _marked_if_few(group_label(report, section.group), section)
        return label, str(section.cases), str(section.positives), *_quality(section.contenders[0])

    rows = tuple(row(section) for section in report.sections if section.target == target and section.group != "all")
    return Grid(_("By sex and age"), (_("Group"), _("Patients"), _("With it"), *_quality_header()), rows)


def actions_grid(report: Report, section: Section) -> Grid:
    outcomes = [name for name in report.outcomes if name in section.actions["none"]]
    header = (pick(report.labels.get(f"outcome.{name}", {})) or name for name in outcomes)
    rows = tuple(
        (
            pick(report.labels.get(f"action.{action}", {})) or _("No recommendation"),
            *(number(round(section.actions[action][outcome], 1)) for outcome in outcomes),
        )
        for action in (*report.actions, "none")
    )
    return Grid(_("Advice against outcome"), (_("Advice"), *header), rows)


def pathways_grid(pathways: Sequence[Pathway], labels: Mapping[str, Labels]) -> Grid:
    """`labels` has those of the tests under keys such as test.ct."""
    tests = list(dict.fromkeys(name for pathway in pathways for name in pathway.tests))

    def share(value: float | None) -> str:
        return "–" if value is None else with_percent_sign(figure(100 * value, 1))

    def count(value: float | None) -> str:
        return "–" if value is None else number(round(value, 1))

    def row(pathway: Pathway) -> tuple[str, ...]:
        return (
            contender_label(pathway.name),
            share(pathway.well_home),
            share(pathway.ill_among_home),
            count(pathway.ill_home),
            count(pathway.complicated_home),
            share(pathway.well_operated),
            share(pathway.ill_operated),
            count(sum(pathway.tests.values())),
            *(count(pathway.tests.get(name, 0)) for name in tests),
            figure(pathway.keep_benefit, 3),
            figure(pathway.operate_benefit, 3),
        )

    test_labels = [pick(labels.get(f"test.{name}", {})) or name.capitalize() for name in tests]
    header = (
        _("Pathway"),
        _("Well sent home"),
        _("Ill among those home"),
        _("Ill sent home"),
        _("Complicated sent home"),
        _("Well operated"),
        _("Ill operated"),
        _("Tests per 100"),
        *(_("%(test)s per 100") % {"test": label} for label in test_labels),
        _("Net benefit: keep"),
        _("Net benefit: operate"),
    )
    rows = tuple(map(row, pathways))
    return Grid(_("Home, test or operate"), header, rows)


def pathways_legend() -> str:
    return _(
        "“Sent home” and “operated” are what was advised. A score sends its low band home, operates on its high band, "
        "and takes the recorded ultrasound for everyone else: signs are operated, a normal appendix goes home, and the "
        "rest stay. Net benefit is the ill kept, or operated, per patient, less the well weighed by the odds of a "
        "threshold: 10 in 100 for keeping, and 60 in 100 for operating."
    )


def pathways_method(report: Report) -> Iterator[str]:
    yield _(
        "Step by step, recorded imaging is revealed only where Lexmed asks for it; with all recorded findings, only "
        "the next test counts. A patient whose test was not recorded stays, as does one who is observed. "
        "Pregnancy is taken as excluded. Going home does not wait for a finding that the whole cohort lacks, such as "
        "the duration of pain: it is presumed not to stand in the way."
    )
    if report.options.prevalence is not None:
        weighted = _("The pathways' shares, tests and net benefit are weighted to a prevalence of %(share)s.")
        yield weighted % {"share": percent(report.options.prevalence)}
    yield pathways_legend()


def threshold_text(k: float, sensitivity: float, specificity: float) -> str:
    return _("k = %(k)s (act above %(limit)s): sensitivity %(sensitivity)s, specificity %(specificity)s") % {
        "k": number(k),
        "limit": figure(k / (1 + k), 3),
        "sensitivity": figure(sensitivity),
        "specificity": figure(specificity),
    }
