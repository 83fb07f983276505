"""A draft whose advice would be too slow is refused, with the cause."""

from dataclasses import replace

import pytest

from knowledge.base.catalogue import Finding, Option
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.checks.workload import workload
from knowledge.editing import drafts
from knowledge.engine import fit, parse
from tests.knowledge.editing.desk import words

TIE = "P([MRT5=normal] | [Bef4=negative] AND [CT5=normal]) = [0.93, 0.98];"
GRADES_TIED = "P([second=grade0] | [Bef4=negative] AND [first=grade0]) = 0.8;"


def with_rules(base, text):
    rules = (replace(rule, origin="admin") for rule in parse(text, base.catalogue.variables()).rules)
    return replace(base, rules=(*base.rules, *rules))


def with_graded_tests(base, grades, **fields):
    """Two more tests, which only the last cost matrix weighs."""
    names, section = ("first", "second"), base.catalogue.finding("ct").section
    options = tuple(Option(f"grade{grade}", {"en": f"grade {grade}"}) for grade in range(grades))
    findings = [Finding(name, labels={"en": name}, section=section, variable=name, options=options) for name in names]
    *_others, matrix = base.cost_matrices.values()
    priced = replace(matrix, tests={**base.cost_matrix().tests, "first": 50, "second": 50})
    return replace(
        base,
        catalogue=replace(base.catalogue, findings=(*base.catalogue.findings, *findings)),
        tests=(*base.tests, *(DiagnosticTest(name, {"en": name}, reveals=(name,), **fields) for name in names)),
        cost_matrices={**base.cost_matrices, matrix.name: priced},
    )


@pytest.mark.parametrize(
    ("grades", "rules", "switched_off"), [(2, TIE, False), (10, GRADES_TIED, False), (35, "", False), (50, "", True)]
)
def test_ties_between_small_tests_and_large_tests_without_ties_are_accepted(shipped, grades, rules, switched_off):
    base = with_rules(with_graded_tests(replace(shipped.base, rules=()), grades, switched_off=switched_off), rules)
    assert not workload(Knowledge(base, fit(base.rule_set()))).too_slow


def test_a_draft_that_is_too_slow_names_the_cause_and_cannot_be_published(desk, cast):
    def refused(base):
        drafts.change(desk.draft, base, revision=desk.draft.revision, by=cast.admin)
        page = desk.review()
        assert "too slow for the bedside" in words(page)
        assert "while its advice is too slow" in words(desk.press("draft", reason="Audit"))
        assert (desk.draft.arrays, desk.draft.publish_job) == (None, None)
        return page

    base = desk.base
    page = refused(with_graded_tests(base, 50))
    assert "and 100 are the most" in words(page)
    assert "first: 50 results second: 50 results" in words(page)
    page = refused(with_rules(with_graded_tests(base, 35), GRADES_TIED))
    assert [row.rule.event.variable for row in page.context["trouble"].rows] == ["second"]
