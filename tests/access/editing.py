from knowledge.editing import drafts
from knowledge.models import Version
from tests.access import ADMINS, MARKER, Url

BROWSING = ("export", "rules", "prior", "findings", "guards", "pathway", "costs", "patients", "graph")
BROWSING += ("situations", "laws", "synopsis", "differential", "differential_rules")
FORMS = ("draft", "preview", "carry_over", "rule_form", "rule_text", "differential_rule_form", "differential_rule_text")
PART_FORMS = ("prior_form", "finding_form", "guard_form", "costs_form", "patient_form", "part_form")


def declare(cast):
    draft = drafts.start(drafts.base_of(Version.objects.get()), version=1, title=MARKER, by=cast.admin)
    return {
        **{name: Url(ADMINS, "GET POST") for name in ("home", "import", "upgrade")},
        "version": Url(ADMINS, args=(1,)),
        "restore": Url(ADMINS, "GET POST", (1,)),
        **{name: Url(ADMINS, args=("drafts", draft.pk)) for name in BROWSING},
        **{name: Url(ADMINS, "GET POST", (draft.pk,)) for name in (*FORMS, *PART_FORMS)},
        "progress": Url(ADMINS, args=(draft.pk,)),
        **{
            name: Url(ADMINS, "POST", (draft.pk,))
            for name in ("repair", "undo", "redo", "discard", "rule_change", "differential_rule_change", "part_change")
        },
    }
