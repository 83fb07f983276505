"""The pathway on one page, and the tables of the docs that are written from it."""

import pytest

from knowledge.appendicitis.reference_patient import BY_SEX, FINDINGS, IMAGING
from knowledge.base.criteria import Condition
from knowledge.base.formats import read_as_stored
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.changes import edits
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.engine import fit
from knowledge.synopsis import turning_advice
from knowledge.synopsis.outline import outline
from knowledge.synopsis.threshold_table import threshold_table
from knowledge.synopsis.turning_advice import courses
from tests.knowledge.editing.desk import words
from tests.support.browser import check_page
from tests.support.released import released_files


def odds(probability):
    return probability / (1 - probability)


@pytest.mark.parametrize(("age", "sex"), [(4, "male"), (14, "female"), (40, "male"), (41, "female"), (83, "male")])
def test_a_physician_gets_the_stated_advice_on_either_side_of_each_figure(shipped, age, sex):
    """The prior is moved until the calculator's own probability lies just beside the figure."""
    tried = 0
    for scan, course in zip(IMAGING.values(), shipped.derived(courses)[age, sex], strict=True):
        readings = read_findings(shipped.catalogue, {"age": str(age), "sex": sex} | FINDINGS | BY_SEX[sex] | scan)
        ratio = odds(advise(shipped, readings, prior=0.5).appendicitis)
        for step, end in zip(course, [*(step.start for step in course[1:]), 1], strict=True):
            margin = (end - step.start) / 100
            for probability in (step.start + margin, end - margin):
                prior = 1 / (1 + ratio / odds(probability))
                if 0.001 <= prior <= 0.999:
                    advice, tried = advise(shipped, readings, prior=prior), tried + 1
                    assert advice.appendicitis == pytest.approx(probability)
                    assert (advice.recommendation, advice.next_test) == (step.action, step.test)
    assert tried >= 8


def test_a_sites_own_age_limit_starts_a_row_and_only_its_cells_are_marked(shipped):
    limits = (Condition("age", "above", 27), Condition("age", "below", 33), Condition("sex", "is", "male"))
    guard = Guard("own", {"en": "Stay."}, withholds=("home",), all_of=limits)
    changed = Knowledge(edits.put_guard(shipped.base, guard), shipped.model)
    (row,) = (row for row in threshold_table(changed, shipped).rows if any(cell.before for cell in row.cells))
    assert row.who == "28–32 years, male"
    assert (row.cells[0].before[0].kind, "home" in [line.kind for line in row.cells[0].lines]) == ("home", False)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_knowledge_of_a_release_has_its_page_too(release, shipped):
    base = read_as_stored(released_files(release))
    table = threshold_table(Knowledge(base, fit(base.rule_set())))
    assert (table.columns[0], table.rows[-1].ages.startswith("≥")) == ("Before imaging", True)
    assert sum(len(box.guards) for box in outline(base).boxes) == len(base.guards)
    gone = {guard.text for guard in base.guards if guard.name not in [each.name for each in shipped.base.guards]}
    assert gone <= {entry.title for entry in outline(shipped.base, base).removed}


def test_the_form_leads_to_the_page_whose_figures_are_worked_out_once(published, client, monkeypatch):
    assert 'href="/pathway/"' in client.get("/").text
    page = words(client.get("/pathway/"))
    base = published.base
    assert all(text in page for text in ("Version 1", *(each.text for each in (*base.guards, *base.laws.laws))))
    monkeypatch.delattr(turning_advice, "course_of")
    assert "Vor der Bildgebung" in words(client.get("/pathway/", headers={"Accept-Language": "de"}))


def test_a_draft_marks_what_it_changes(desk):
    desk.press("part_change", do="delete_guard:early_pain")
    desk.save("guard_form", "name=toddler", stage="outside")
    desk.save("part_form", "kind=thresholds&name=standard", home="3")
    assert "has to be fitted first" in words(desk.browse("synopsis"))
    desk.run_jobs()
    shown = desk.browse("synopsis").context
    marked = [(entry.verb, entry.before) for box in shown["outline"].boxes for entry in box.guards if entry.verb]
    assert marked == [("changed", ("Stage: Weighed",))]
    assert [entry.title[:20] for entry in shown["outline"].removed] == ["In the first 6 hours"]
    assert any(cell.before for row in shown["thresholds"].rows for cell in row.cells)


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_flow_chart_and_the_thresholds_fit_the_first_printed_sheet(open_browser, published, language):
    page = open_browser(locale=language)
    page.goto("/pathway/")
    check_page(page)
    page.evaluate("document.querySelectorAll('.first-page ~ *, footer').forEach(part => part.remove())")
    for paper in ("A4", "Letter"):
        assert page.pdf(format=paper).count(b"/Type /Page\n") == 1, paper
