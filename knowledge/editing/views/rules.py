"""Browsing and changing rules."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge.changes import rule_edits
from knowledge.editing import drafts
from knowledge.editing.former_words import FormerWords
from knowledge.editing.forms.rules import Guided, GuidedRuleForm, RuleFilter, TextRulesForm
from knowledge.editing.rule_list import Row, matching, rows_of
from knowledge.editing.views.handling import act, draft_of, edit, in_workspace, page, posted
from knowledge.editing.workspace import Workspace
from knowledge.engine import variables_of

PAGE_SIZE = 50


@in_workspace("GET")
def rules(request: HttpRequest, space: Workspace) -> HttpResponse:
    wanted = RuleFilter(request.GET, space.base.catalogue)
    wanted.is_valid()
    found = matching(rows_of(space.base, space.knowledge), wanted.cleaned_data)
    rows = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    return page(request, space, "rules/rules", space.rules_tab, filter=wanted, rows=rows, found=len(found))


def _chosen(request: HttpRequest, space: Workspace) -> Row | None:
    """Return the rule that the URL names, or None for a new one. One that was deleted meanwhile is saved as new."""
    key = request.GET.get("rule", "")
    rule = rule_edits.keyed(space.base.rules).get(key)
    if key and rule is None and request.method == "GET":
        raise Http404
    if rule is None:
        return None
    return Row(key, rule, FormerWords().catalogue_for(space.base, rule), bool(space.base.retired_in(rule)))


@in_workspace("GET", "POST")
def guided(request: HttpRequest, space: Workspace) -> HttpResponse:
    catalogue, old, draft = space.base.catalogue, _chosen(request, space), draft_of(space)
    finding = catalogue.by_variable.get(request.POST.get("finding") or request.GET.get("finding", ""))
    if old and (shape := Guided.of(catalogue, old.rule)):
        finding = shape.finding
    elif old and old.outdated and request.method == "GET":
        return redirect(f"{reverse(space.rule_pages + 'rule_text', args=[draft.pk])}?rule={old.key}")
    elif not (old or finding) and request.method == "GET":
        return page(request, space, "rules/rule_subject", space.rules_tab)
    form = GuidedRuleForm(posted(request), space.base, draft.revision, old.key if old else None, finding)
    context: dict[str, Any] = {"old": old, "finding": finding, "back": space.rules_url}
    if finding:
        plain = {finding.variable, catalogue.outcome_variable}
        rows = matching(rows_of(space.base, space.knowledge), {"finding": str(finding.variable)})
        context |= {
            "in_force": [
                row
                for row in rows
                if row.state not in ("disabled", "outdated")
                and (row.rule.origin != "induced" or plain.issuperset(variables_of(row.rule.event, row.rule.given)))
            ],
            "back": f"{space.rules_url}?finding={finding.variable}",
        }
    return edit(request, space, form, "rules/rule_form", space.rules_tab, **context)


@in_workspace("GET", "POST")
def text(request: HttpRequest, space: Workspace) -> HttpResponse:
    old = _chosen(request, space)
    form = TextRulesForm(posted(request), space.base, draft_of(space).revision, old.key if old else None)
    return edit(request, space, form, "rules/rule_text", space.rules_tab, old=old, back=space.rules_url)


@in_workspace("POST")
def change(request: HttpRequest, space: Workspace) -> HttpResponse:
    """Handle the buttons of a list of rules. The URL carries the list's filters, so that the admin returns to it."""
    verb, _colon, key = request.POST.get("do", "").partition(":")
    rule = rule_edits.keyed(space.base.rules).get(key)
    deleted = _("The rule was deleted from the draft.")
    if rule and rule.origin == "induced" and space.rules_tab == "rules":
        deleted = _("The rule was deleted. The next induction brings it back, which disabling it would prevent.")
    changes = {
        "disable": (partial(rule_edits.switch_rule, key=key, disabled=True), _("The rule was disabled.")),
        "enable": (partial(rule_edits.switch_rule, key=key, disabled=False), _("The rule was enabled.")),
        "delete": (partial(rule_edits.delete_rule, key=key), deleted),
        "delete_outdated": (partial(rule_edits.delete_outdated), _("The outdated rules were deleted.")),
    }
    if verb not in changes:
        raise BadRequest
    back = (
        draft_of(space).get_absolute_url()
        if "review" in request.GET
        else f"{space.rules_url}?{request.GET.urlencode()}"
    )
    edited, done = changes[verb]
    adapt = False
    if rule and verb == "enable":
        if adapt := rule_edits.displaces_the_induced(space.base, rule) or _replaced_the_induced(space, key):
            done += " " + _("The induced rules give way to it.")
    elif rule and (adapt := rule_edits.shaped_the_induced(space.base, rule)):
        done += " " + _("The induced rules are worked out again without it.")
        if rule_edits.has_disabled_rivals(space.base, rule):
            done += " " + _("Rules that it replaced stay disabled until you enable them.")
    return act(request, space, edited, back, done, adapt=adapt)


def _replaced_the_induced(space: Workspace, key: str) -> bool:
    """Return whether the induced rules gave way to this local rule when it was last enabled.

    The draft's undo steps tell. If they do not reach back that far, it is assumed that they did.
    """
    draft, rule = draft_of(space), rule_edits.keyed(space.base.rules)[key]
    if not rule_edits.shaped_the_induced(space.base, replace(rule, disabled=False)):
        return False
    for step in draft.steps.filter(undone=False):
        then = drafts.base_of(step)
        if (earlier := rule_edits.keyed(then.rules).get(key)) and not earlier.disabled:
            return step.adapting or not rule_edits.stands_beside_the_induced(then, earlier)
    return True
