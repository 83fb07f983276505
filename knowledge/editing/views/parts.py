"""The pages for the prior, findings, costs, test patients and the graph, and the buttons beside all parts."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Scale
from knowledge.base.workup import DiagnosticTest
from knowledge.changes import describe, differential_edits, edits, pathway_edits, pathway_words
from knowledge.clinical.values import accepted
from knowledge.editing import dependencies
from knowledge.editing.cost_map import cost_maps
from knowledge.editing.forms.costs import CostsForm
from knowledge.editing.forms.findings import KINDS, FindingForm
from knowledge.editing.forms.patients import PatientForm
from knowledge.editing.forms.prior import PriorForm
from knowledge.editing.report_text import threshold_rows
from knowledge.editing.views.handling import act, draft_of, edit, in_workspace, page, posted
from knowledge.editing.workspace import Workspace
from knowledge.engine import variables_of


def chosen(request: HttpRequest, items: Iterable[Any]) -> Any:
    """Return the item that the URL names, or None for a new one.

    If it was deleted while its form was open, a post gets None too, so that the entries can be saved as a new part.
    """
    name = request.GET.get("name")
    found = next((item for item in items if item.name == name), None)
    if name and found is None and request.method == "GET":
        raise Http404
    return found


@in_workspace("GET")
def prior(request: HttpRequest, space: Workspace) -> HttpResponse:
    lines = describe.prior_lines(space.base)
    settings = [space.base.prior_for(setting.name) for setting in space.base.settings]
    return page(request, space, "parts/prior", "prior", lines=lines, settings=settings, in_use=space.base.prior_for())


@in_workspace("GET", "POST")
def prior_form(request: HttpRequest, space: Workspace) -> HttpResponse:
    form = PriorForm(posted(request), space.base, draft_of(space).revision)
    return edit(request, space, form, "parts/prior_form", "prior")


@in_workspace("GET")
def findings(request: HttpRequest, space: Workspace) -> HttpResponse:
    catalogue = space.base.catalogue
    rules = (rule for rule in space.base.rule_set().rules if not rule.disabled)
    uses = Counter(name for rule in rules for name in variables_of(rule.event, rule.given))

    def row(finding: Finding) -> tuple[Finding, str, str | None, int]:
        limits = accepted(finding.scale) if finding.scale else None
        return finding, describe.values_words(finding), limits, uses[finding.variable or ""]

    sections = [(section, list(map(row, catalogue.in_section(section.name)))) for section in catalogue.sections]
    units = [(each, _unit_rows(each.name, each.scale)) for each in catalogue.findings if each.scale]
    return page(request, space, "parts/findings", "findings", sections=sections, units=units)


def _unit_rows(finding: str, scale: Scale) -> list[dict[str, str]]:
    return [{"name": f"{finding}:{unit.name}", "label": describe.unit_words(scale, unit)} for unit in scale.other_units]


@in_workspace("GET", "POST")
def finding_form(request: HttpRequest, space: Workspace) -> HttpResponse:
    kind = request.POST.get("kind") or request.GET.get("kind", KINDS[0])
    if kind not in KINDS:
        raise BadRequest
    item = chosen(request, space.base.catalogue.findings)
    form = FindingForm(posted(request), space.base, draft_of(space).revision, item, kind)
    return edit(request, space, form, "parts/finding_form", "findings")


@in_workspace("GET")
def costs(request: HttpRequest, space: Workspace) -> HttpResponse:
    base, catalogue = space.base, space.base.catalogue
    outcomes, matrices = catalogue.outcome_names, []
    for matrix in base.cost_matrices.values():
        grid = [
            (action, [describe.exact(matrix.costs[action.name][name]) for name in outcomes])
            for action in catalogue.actions
        ]
        thresholds = threshold_rows(space.knowledge, matrix.name) if space.knowledge else []
        prices = [
            (base.test(name), describe.exact(cost), _cost_lines(base, base.test(name)))
            for name, cost in matrix.tests.items()
        ]
        delay = [describe.exact(matrix.delay.get(name, 0)) for name in outcomes] if matrix.delay else []
        matrices.append((matrix, grid, thresholds, cost_maps(base, matrix), prices, delay))
    return page(request, space, "parts/costs", "costs", matrices=matrices)


def _cost_lines(base: KnowledgeBase, test: DiagnosticTest) -> list[str]:
    surcharges = (pathway_words.surcharge_words(base, each) for each in test.surcharges)
    return [*pathway_words.test_lines(base, test), *surcharges]


@in_workspace("GET", "POST")
def costs_form(request: HttpRequest, space: Workspace) -> HttpResponse:
    item = chosen(request, space.base.cost_matrices.values())
    return edit(
        request,
        space,
        CostsForm(posted(request), space.base, draft_of(space).revision, item),
        "parts/costs_form",
        "costs",
    )


@in_workspace("GET")
def patients(request: HttpRequest, space: Workspace) -> HttpResponse:
    catalogue = space.base.catalogue
    checks = {check.name: check.read() for check in space.draft.fit_report.checks} if space.draft else {}
    rows = [
        (
            patient,
            list(describe.patient_findings(catalogue, patient)),
            describe.patient_demands(space.base, patient),
            checks.get(f"patient:{patient.name}"),
        )
        for patient in space.base.test_patients
    ]
    return page(request, space, "parts/patients", "patients", patients=rows)


@in_workspace("GET", "POST")
def patient_form(request: HttpRequest, space: Workspace) -> HttpResponse:
    form = PatientForm(posted(request), space.base, draft_of(space).revision, chosen(request, space.base.test_patients))
    return edit(request, space, form, "parts/patient_form", "patients")


@in_workspace("POST")
def change(request: HttpRequest, space: Workspace) -> HttpResponse:
    """Handle the buttons beside every part but a rule. The posted `do` is a verb, a colon and the part's name."""
    deleted, with_rules = _("Deleted from the draft."), _("Deleted from the differential, together with its rules.")
    verb, _colon, name = request.POST.get("do", "").partition(":")
    changes: dict[str, tuple[Callable[..., KnowledgeBase], str, str]] = {
        "delete_finding": (edits.delete_finding, "findings", _("The finding was deleted from the draft.")),
        "delete_guard": (edits.delete_guard, "guards", _("The guard was deleted from the draft.")),
        "delete_costs": (edits.delete_costs, "costs", _("The cost matrix was deleted from the draft.")),
        "default_costs": (edits.choose_default_costs, "costs", _("The draft has a new default cost matrix.")),
        "delete_patient": (edits.delete_patient, "patients", _("The test patient was deleted from the draft.")),
        "delete_action": (pathway_edits.delete_action, "pathway", deleted),
        "delete_test": (pathway_edits.delete_test, "pathway", deleted),
        "delete_surcharge": (pathway_edits.delete_surcharge, "pathway", deleted),
        "delete_must_not_miss": (pathway_edits.delete_must_not_miss, "pathway", deleted),
        "delete_disease": (differential_edits.delete_disease, "differential", with_rules),
        "delete_clue": (differential_edits.delete_clue, "differential", with_rules),
        "delete_situation": (pathway_edits.delete_situation, "situations", deleted),
        "delete_stage": (pathway_edits.delete_stage, "guards", deleted),
        "confirm_stage": (edits.confirm_stage, "guards", _("The guard’s stage is confirmed.")),
        "delete_setting": (pathway_edits.delete_setting, "prior", deleted),
        "delete_section": (pathway_edits.delete_section, "findings", deleted),
        "delete_unit": (pathway_edits.delete_unit, "findings", deleted),
        "default_setting": (pathway_edits.choose_default_setting, "prior", _("The draft has a new default setting.")),
        "test_off": (
            partial(pathway_edits.switch_test, off=True),
            "pathway",
            _("The test is switched off in the draft."),
        ),
        "test_on": (
            partial(pathway_edits.switch_test, off=False),
            "pathway",
            _("The test is switched on in the draft."),
        ),
    }
    if verb not in changes:
        raise BadRequest
    edited, tab, done = changes[verb]
    return act(request, space, partial(edited, name=name), space.url(tab), done)


@in_workspace("GET")
def graph(request: HttpRequest, space: Workspace) -> HttpResponse:
    if space.knowledge is None:
        return page(request, space, "rules/graph", "graph")
    links = dependencies.links_of(space.knowledge)
    picture = mark_safe(dependencies.picture(space.knowledge, links))
    return page(request, space, "rules/graph", "graph", picture=picture, links=links)
