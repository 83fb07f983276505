from django.urls import path, register_converter
from django.urls.converters import StringConverter

from knowledge.editing.views import draft, guards, history, parts, pathway, rebase, rules, synopsis, undoing
from knowledge.editing.workspace import DifferentialRules


class CollectionConverter(StringConverter):
    regex = "drafts|versions"


register_converter(CollectionConverter, "collection")

DRAFT = "drafts/<int:number>/"
EITHER = "<collection:collection>/<int:number>/"
OF_DIFFERENTIAL = {"kind": DifferentialRules}

app_name = "editing"
urlpatterns = [
    path("", history.home, name="home"),
    path("import/", history.import_files, name="import"),
    path("upgrade/", rebase.take_over, name="upgrade"),
    path("versions/<int:number>/", history.version, name="version"),
    path("versions/<int:number>/restore/", history.restore, name="restore"),
    path(f"{EITHER}export/", history.export, name="export"),
    path(f"{EITHER}rules/", rules.rules, name="rules"),
    path(f"{EITHER}prior/", parts.prior, name="prior"),
    path(f"{EITHER}findings/", parts.findings, name="findings"),
    path(f"{EITHER}guards/", guards.guards, name="guards"),
    path(f"{EITHER}situations/", guards.situations, name="situations"),
    path(f"{EITHER}laws/", guards.laws, name="laws"),
    path(f"{EITHER}pathway/", pathway.pathway, name="pathway"),
    path(f"{EITHER}differential/", pathway.differential, name="differential"),
    path(f"{EITHER}differential/rules/", rules.rules, OF_DIFFERENTIAL, "differential_rules"),
    path(f"{EITHER}costs/", parts.costs, name="costs"),
    path(f"{EITHER}patients/", parts.patients, name="patients"),
    path(f"{EITHER}synopsis/", synopsis.in_editor, name="synopsis"),
    path(f"{EITHER}graph/", parts.graph, name="graph"),
    path(DRAFT, draft.overview, name="draft"),
    path(f"{DRAFT}preview/", draft.preview, name="preview"),
    path(f"{DRAFT}progress/", draft.progress, name="progress"),
    path(f"{DRAFT}repair/", draft.repair, name="repair"),
    path(f"{DRAFT}undo/", undoing.undo, name="undo"),
    path(f"{DRAFT}redo/", undoing.redo, name="redo"),
    path(f"{DRAFT}discard/", draft.discard, name="discard"),
    path(f"{DRAFT}carry-over/", rebase.carry_over, name="carry_over"),
    path(f"{DRAFT}rules/edit/", rules.guided, name="rule_form"),
    path(f"{DRAFT}rules/text/", rules.text, name="rule_text"),
    path(f"{DRAFT}rules/change/", rules.change, name="rule_change"),
    path(f"{DRAFT}differential/rules/edit/", rules.guided, OF_DIFFERENTIAL, "differential_rule_form"),
    path(f"{DRAFT}differential/rules/text/", rules.text, OF_DIFFERENTIAL, "differential_rule_text"),
    path(f"{DRAFT}differential/rules/change/", rules.change, OF_DIFFERENTIAL, "differential_rule_change"),
    path(f"{DRAFT}prior/edit/", parts.prior_form, name="prior_form"),
    path(f"{DRAFT}findings/edit/", parts.finding_form, name="finding_form"),
    path(f"{DRAFT}guards/edit/", guards.guard_form, name="guard_form"),
    path(f"{DRAFT}costs/edit/", parts.costs_form, name="costs_form"),
    path(f"{DRAFT}patients/edit/", parts.patient_form, name="patient_form"),
    path(f"{DRAFT}edit/", pathway.part_form, name="part_form"),
    path(f"{DRAFT}change/", parts.change, name="part_change"),
]
