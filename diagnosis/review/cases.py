"""Released episodes as reviewers may see them. Pages get these values and never a record, so they cannot leak one."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from diagnosis.records import periods
from diagnosis.records.course.amendments import advice_differs
from diagnosis.records.course.summary import advice_given
from diagnosis.records.findings import advice_of, base_of, catalogue_of
from diagnosis.records.labels import action_labels, result_label
from diagnosis.records.lookup import comparison
from diagnosis.records.lookup.comparison import Row
from diagnosis.records.models import Basis, Episode, Examination
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review.codes import case_codes, physician_codes
from diagnosis.review.models import Review
from knowledge.wording import percent_or_dash

NONE = "–"
_MAIN_ADVICE_ROWS = 2
"""The first rows of `comparison.advice_rows`: the recommendation and the probability of appendicitis."""


@dataclass(frozen=True)
class Case:
    code: str
    quarter: str
    physician: str
    age: str
    sex: str
    appendicitis: str
    estimate: str
    advice: str
    corrected_advice: str
    """Empty unless the corrected findings lead to other advice than was given."""
    action: str
    departed_from_advice: bool
    operated_later: bool
    outcome: str
    basis: str
    reviewed: bool
    synthetic: bool


def released_episode(code: str) -> Episode | None:
    """Return the episode with this case code, or None if there is none or it is no longer released."""
    return with_examinations(released_for_review()).filter(case_code__code=code).first() if code.isalnum() else None


def with_examinations(episodes: QuerySet[Episode]) -> QuerySet[Episode]:
    """Return the episodes with all that `cases_from` reads, so that a list needs no query for each case."""
    return (
        episodes.select_related("decisive__amendment", "advised")
        .prefetch_related("decisions")
        .defer("decisive__advice", "decisive__typed", "advised__advice", "advised__typed")
    )


def cases_from(episodes: Sequence[Episode]) -> list[Case]:
    codes = case_codes([episode.pk for episode in episodes])
    physicians = physician_codes({episode.physician_id for episode in episodes})
    reviewed = set(Review.objects.filter(episode__in=episodes).values_list("episode_id", flat=True))
    return [_case(e, codes[e.pk], physicians[e.physician_id], e.pk in reviewed) for e in episodes]


def _case(episode: Episode, code: str, physician: str, reviewed: bool) -> Case:
    given, present = advice_given(episode), _decisive(episode)
    catalogue = catalogue_of(present)
    return Case(
        code=code,
        quarter=periods.label(episode.quarter or 0),
        physician=physician,
        age=episode.age_band.replace("-", "–") or NONE,
        sex=catalogue.finding("sex").state_label(episode.sex) if episode.sex else NONE,
        appendicitis=percent_or_dash(given.appendicitis),
        estimate=percent_or_dash(episode.estimate),
        advice=advice_of(given),
        corrected_advice=advice_of(present) if advice_differs(given, present) else "",
        action=action_labels(catalogue).get(episode.action, episode.action) or NONE,
        departed_from_advice=episode.agreement is False,
        operated_later=episode.operated and episode.disposition != "operate",
        outcome=result_label(catalogue, episode.status, episode.outcome),
        basis=str(Basis(episode.basis).label) if episode.basis else NONE,
        reviewed=reviewed,
        synthetic=episode.synthetic,
    )


def side_by_side(episodes: Sequence[Episode], cases: Sequence[Case]) -> list[tuple[str, list[Row]]]:
    """Return the titled sections of a table that has a column for each case."""
    examinations, given = [_decisive(episode) for episode in episodes], list(map(advice_given, episodes))

    def row(label: str, field: str) -> Row:
        return Row(label, [getattr(case, field) for case in cases])

    withheld = Row(_("Withheld"), [_withheld(examination) for examination in given])
    later = Row(_("Operated later"), [_("yes") if case.operated_later else NONE for case in cases])
    course = [
        row(_("Physician's estimate"), "estimate"),
        row(_("Action taken"), "action"),
        *([later] if any(case.operated_later for case in cases) else []),
        row(_("Outcome"), "outcome"),
        row(_("Basis"), "basis"),
    ]
    advice = comparison.advice_rows([(base_of(e), e.advice) for e in given])
    corrected = comparison.advice_rows([(base_of(e), e.advice) for e in examinations])[:_MAIN_ADVICE_ROWS]
    correction_matters = corrected != advice[:_MAIN_ADVICE_ROWS]
    if set(withheld.cells) != {NONE}:
        advice.insert(1, withheld)
    return [
        (_("Case"), [row(_("Quarter"), "quarter"), row(_("Physician"), "physician"), row(_("Age group"), "age")]),
        (_("Advice"), advice),
        *([(_("Advice from the corrected findings"), corrected)] if correction_matters else []),
        (_("Course"), course),
        (_("Findings"), comparison.finding_rows(examinations, without={"age"})),
    ]


def _withheld(examination: Examination) -> str:
    """Return the actions that guards withheld. Without them, a guard's doing would look like the model's mistake."""
    labels = action_labels(catalogue_of(examination))
    return ", ".join(labels[name] for name in examination.advice["withheld"]) or NONE


def _decisive(episode: Episode) -> Examination:
    assert episode.decisive, "only episodes with a decisive examination are released"
    return episode.decisive.present
