"""The pages of the pathway and of the differential, and the forms that share one template."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import describe, pathway_words
from knowledge.editing.forms.differential import ClueForm, DiseaseForm
from knowledge.editing.forms.guards import StageForm
from knowledge.editing.forms.pathway import (
    ActionForm,
    DiagnosticTestForm,
    LastResortForm,
    MustNotMissForm,
    SituationForm,
    SurchargeForm,
)
from knowledge.editing.forms.prior import SettingForm
from knowledge.editing.forms.sections_and_units import SectionForm, UnitForm
from knowledge.editing.forms.thresholds import ThresholdsForm
from knowledge.editing.views.handling import draft_of, edit, in_workspace, page, posted
from knowledge.editing.workspace import Workspace
from knowledge.engine import atoms_of


@dataclass(frozen=True)
class Kind:
    """One kind of part that `part_form` edits. `items` returns the parts of that kind in a base."""

    form: Callable[..., Any]
    tab: str
    title: str
    items: Callable[[KnowledgeBase], Iterable[Any]]
    within: Callable[[Any], dict[str, Any]] | None = None
    """For a surcharge or unit: given one of `items`, it returns the parts that belong to it, by name.

    The URL then names the owner and the part, with a colon between them.
    """
    hint: str = ""
    page: str = ""
    """The page that lists it, if that is not the first of its tab."""


KINDS = {
    "action": Kind(
        ActionForm,
        "pathway",
        gettext_noop("Action"),
        lambda base: base.catalogue.actions,
        hint=gettext_noop(
            "A new action starts with the same costs in every matrix. They are changed on the Costs tab."
        ),
    ),
    "test": Kind(
        DiagnosticTestForm,
        "pathway",
        gettext_noop("Test"),
        lambda base: base.tests,
        hint=gettext_noop(
            "A test's cost holds its harm and effort. One that is left empty is advised only where a guard asks for it."
        ),
    ),
    "surcharge": Kind(
        SurchargeForm,
        "pathway",
        gettext_noop("A test's cost for some patients"),
        lambda base: base.tests,
        lambda test: {str(place): each for place, each in enumerate(test.surcharges)},
    ),
    "must_not_miss": Kind(MustNotMissForm, "pathway", gettext_noop("Must not miss"), lambda base: base.must_not_miss),
    "disease": Kind(
        DiseaseForm,
        "differential",
        gettext_noop("Disease of the differential"),
        lambda base: base.differential.diseases,
        hint=gettext_noop(
            "Without a condition it is ranked for everyone. It counts as rare until a rule says otherwise."
        ),
    ),
    "clue": Kind(
        ClueForm,
        "differential",
        gettext_noop("Finding of the differential"),
        lambda base: base.catalogue.findings,
        hint=gettext_noop(
            "How often is each value usual in abdominal pain? Those that you leave empty share the rest."
        ),
    ),
    "situation": Kind(
        SituationForm, "guards", gettext_noop("Situation"), lambda base: base.situations, page="situations"
    ),
    "stage": Kind(StageForm, "guards", gettext_noop("Stage"), lambda base: base.stages),
    "last_resort": Kind(
        LastResortForm,
        "pathway",
        gettext_noop("Last resort"),
        lambda _base: (),
        hint=gettext_noop(
            "It is advised when the guards withhold every other action, or a work-up has no test left. "
            "Without one, such a patient gets no recommendation."
        ),
    ),
    "setting": Kind(SettingForm, "prior", gettext_noop("Setting"), lambda base: base.settings),
    "section": Kind(SectionForm, "findings", gettext_noop("Section"), lambda base: base.catalogue.sections),
    "unit": Kind(
        UnitForm,
        "findings",
        gettext_noop("Unit"),
        lambda base: [finding for finding in base.catalogue.findings if finding.scale],
        lambda finding: {unit.name: unit for unit in finding.scale.other_units},
    ),
    "thresholds": Kind(
        ThresholdsForm,
        "costs",
        gettext_noop("Thresholds"),
        lambda base: base.cost_matrices.values(),
        hint=gettext_noop(
            "The probability of appendicitis at which half of the typical patients turn before imaging, with all tests "
            "on offer. The costs of sending the ill home and of a needless operation follow, and with them the "
            "thresholds after an ultrasound. Guards still keep many patients from going home, whatever their "
            "probability."
        ),
    ),
}


@in_workspace("GET")
def pathway(request: HttpRequest, space: Workspace) -> HttpResponse:
    base = space.base
    dispositions = {each.name: each.label for each in base.catalogue.dispositions}
    matrices, tests = base.cost_matrices.values(), []
    for test in base.tests:
        prices = [(each.label, describe.exact(each.tests[test.name])) for each in matrices if test.name in each.tests]
        lines = list(pathway_words.test_lines(base, replace(test, switched_off=False)))
        surcharges = [
            {"name": f"{test.name}:{place}", "label": pathway_words.surcharge_words(base, each)}
            for place, each in enumerate(test.surcharges)
        ]
        guards_left_without = [guard for guard in base.guards if test.switched_off and test.name in guard.tests]
        tests.append((test, prices, lines, surcharges, guards_left_without))
    context = {
        "actions": [(action, dispositions[action.disposition]) for action in base.catalogue.actions],
        "tests": tests,
        "last_resort": base.last_resort and base.catalogue.action(base.last_resort),
        "treatment": [
            (guard, pathway_words.guard_lines(base, replace(guard, treatment=False)))
            for guard in base.guards
            if guard.treatment
        ],
        "entries": [(entry, pathway_words.criteria_lines(base, entry)) for entry in base.must_not_miss],
    }
    return page(request, space, "parts/pathway", "pathway", **context)


@in_workspace("GET")
def differential(request: HttpRequest, space: Workspace) -> HttpResponse:
    base, own = space.base, space.base.differential
    rules = Counter(atom.value for rule in own.rules for part in (rule.event, rule.given) for atom in atoms_of(part))
    clues = {clue.name: describe.usual_shares(base.catalogue, clue) for clue in own.clues}
    context = {
        "criteria": pathway_words.criteria_lines(base, own),
        "diseases": [(each, pathway_words.criteria_lines(base, each), rules[each.name]) for each in own.diseases],
        "clues": [(finding, clues[finding.name]) for finding in base.catalogue.findings if finding.name in clues],
        "others": [finding for finding in base.catalogue.findings if finding.name not in clues],
        "rules_url": space.url("differential_rules"),
    }
    return page(request, space, "parts/differential", "differential", **context)


@in_workspace("GET", "POST")
def part_form(request: HttpRequest, space: Workspace) -> HttpResponse:
    """Show or save the form of any of KINDS. A part that was deleted meanwhile is saved as new, after a warning."""
    kind, name = KINDS.get(request.GET.get("kind", "action")), request.GET.get("name", "")
    if kind is None:
        raise Http404
    outer, _colon, inner = name.partition(":") if kind.within else (name, "", "")
    found = next((item for item in kind.items(space.base) if item.name == outer), None)
    # These are the form's last arguments: the part, and then its owner or the fitted knowledge if it needs one.
    parts = [kind.within(found).get(inner), found] if kind.within and found else [found]
    if request.method == "GET" and ((outer and found is None) or (inner and parts[0] is None)):
        raise Http404
    if found is None and (kind.within or kind.form in (ThresholdsForm, ClueForm)):
        messages.error(request, _("Not saved: what this belongs to has been deleted."))
        return redirect(space.url(kind.tab))
    if kind.form is ThresholdsForm:
        if (knowledge := space.fitted_now()) is None:
            messages.error(request, _("Thresholds can be entered once the draft has been fitted."))
            return redirect(space.url(kind.tab))
        parts.append(knowledge)
    form = kind.form(posted(request), space.base, draft_of(space).revision, *parts)
    texts = {"title": _(kind.title), "subject": found and found.label, "hint": kind.hint and _(kind.hint)}
    return edit(request, space, form, "parts/part_form", kind.tab, back=space.url(kind.page or kind.tab), **texts)
