import re
from datetime import UTC, datetime, timedelta
from html import unescape

from diagnosis.records.course.follow_up import record_action
from diagnosis.records.sharing.release import release_episode
from diagnosis.review.models import Review
from diagnosis.review.selection import PAGE_SIZE
from tests.support.archive import CLASSIC, MILD, Form, publish_again, save

SPRING = datetime(2025, 3, 31, 23, 59, tzinfo=UTC)


def codes_on(page):
    return re.findall(r'name="case" value="(\w+)"', page.text)


def test_each_filter_finds_its_cases(treat, reviewer, published):
    reassuring = dict(next(p.findings for p in published.base.examples if p.name == "reassuring"))
    right = treat(CLASSIC, "operation", "perforated", examined_at=SPRING)
    needless = treat({**CLASSIC, "sex": "female", "pregnant": "no", "age": "30"}, "operation", "no_appendicitis")
    missed = treat(reassuring, "outpatient_observation", "appendicitis")
    treat(CLASSIC, "outpatient_observation", "inflamed", released=False)
    publish_again()
    lost = treat(CLASSIC, "outpatient_observation", "lost")
    reviewer.post(f"/review/cases/{right.code}/")
    for query, expected in [
        ("", [lost, missed, needless, right]),
        ("concern=missed", [missed]),
        ("concern=advice_missed", [missed]),
        ("concern=needless", [needless]),
        ("concern=advice_needless", [needless]),
        ("until=20251", [right]),
        ("since=20252", [lost, missed, needless]),
        ("outcome=appendicitis", [missed, right]),
        ("outcome=no_appendicitis", [needless]),
        ("outcome=lost", [lost]),
        ("age=26-45", [needless]),
        ("sex=female", [needless]),
        ("version=2", [lost]),
        ("agreement=no", [lost]),
        ("reviewed=yes", [right]),
        ("reviewed=no&agreement=yes", [missed, needless]),
    ]:
        assert sorted(codes_on(reviewer.get(f"/review/?{query}"))) == sorted(case.code for case in expected), query


def test_a_filter_that_cannot_be_read_shows_no_list(treat, reviewer):
    treat()
    page = reviewer.get("/review/?since=2025-03-31")
    assert "There is a problem" in page.text
    assert not codes_on(page)


def test_a_patient_who_was_sent_home_and_came_back_counts_as_missed(treat, reviewer, cast):
    first = treat(MILD, "outpatient_observation", examined_at=SPRING)
    record_action(cast.physician, save(cast.physician, first.episode), "operation")
    treat(target=first.episode, outcome="perforated")
    page = reviewer.get("/review/?concern=missed")
    assert codes_on(page) == [first.code]
    assert "operated later" in page.text


def test_paging_skips_and_repeats_nothing_and_the_order_tells_only_the_quarter(treat, reviewer):
    spring = [treat(MILD, examined_at=SPRING - timedelta(days=days)) for days in range(1, PAGE_SIZE + 3)]
    latest, earliest = treat(MILD), treat(MILD, examined_at=SPRING - timedelta(days=200))
    shuffled = sorted(spring, key=lambda case: case.episode_id)
    assert shuffled not in (spring, spring[::-1])
    first = reviewer.get("/review/")
    second = reviewer.get("/review/", {"after": first.context["after"]})
    assert codes_on(first) + codes_on(second) == [case.code for case in (latest, *shuffled, earliest)]
    assert not second.context["after"]


def test_a_comparison_marks_what_differs(treat, reviewer):
    cases = treat(CLASSIC), treat({**CLASSIC, "rebound": "no"})
    sections = dict(reviewer.get("/review/compare/", {"case": [case.code for case in cases]}).context["sections"])
    assert [row.label for row in sections["Findings"] if row.differs] == ["Rebound tenderness"]


def test_a_case_that_is_taken_back_is_gone(treat, reviewer, cast):
    case, other = treat(), treat()
    release_episode(cast.physician, case.episode, for_review=False, for_learning=False)
    assert reviewer.get(f"/review/cases/{case.code}/").status_code == 404
    assert reviewer.post(f"/review/cases/{case.code}/", {"comment": "late"}).status_code == 404
    assert "cases" not in reviewer.get("/review/compare/", {"case": [other.code, case.code]}).context


def test_a_comment_reaches_its_physician_once_and_as_text(treat, reviewer, cast, client_of):
    case = treat()
    for _ in range(2):
        reviewer.post(f"/review/cases/{case.code}/", {"comment": "<b>Image first</b>"})
    assert Review.objects.count() == 1
    owner = client_of(cast.physician)
    assert "has commented" not in client_of(cast.colleague).get("/patients/").text
    assert "has commented" in owner.get("/patients/").text
    assert "&lt;b&gt;Image first" in owner.get(f"/patients/{case.episode.patient_id}/").text
    assert "has commented" not in owner.get("/patients/").text


def test_a_case_shows_the_actions_that_a_guard_withheld(treat, reviewer):
    page = reviewer.get(f"/review/cases/{treat({'age': '23', 'sex': 'male'}).code}/")
    rows = {row.label: row.cells for _title, rows in page.context["sections"] for row in rows}
    assert rows["Withheld"] == [
        "Operation, Emergency operation, Observe at home, Observe in hospital, Specialist review"
    ]


def test_a_case_leads_back_to_its_list_also_after_a_long_comment(treat, reviewer):
    treat(outcome="inflamed")
    address = unescape(re.search(r'href="(/review/cases/[^"]+)"', reviewer.get("/review/?sex=male").text)[1])
    comment = "\r\n".join(["Nine long"] * 200)
    page = reviewer.post(address, {"comment": comment}, follow=True)
    assert len(Review.objects.get().comment) == 1999
    assert 'href="/review/?sex=male">Back to the list' in page.text
    assert reviewer.get(page.wsgi_request.path, {"back": "https://elsewhere.example/"}).context["back"] == "/review/"


def test_a_case_that_was_withdrawn_meanwhile_is_explained(treat, cast, reviewer):
    gone, *kept = (treat(MILD) for _each in range(3))
    release_episode(cast.physician, gone.episode, for_review=False, for_learning=False)
    page = reviewer.get("/review/compare/", {"case": [each.code for each in (gone, *kept)]})
    assert f"left out: {gone.code}" in page.text
    assert [case.code for case in page.context["cases"]] == [each.code for each in kept]
    assert "may have withdrawn it" in reviewer.get(f"/review/cases/{gone.code}/").text
    assert "starts again" in reviewer.get("/review/", {"after": gone.code}).text


def test_histology_asks_for_the_operation_which_then_counts_as_needless(treat, cast, client_of, reviewer):
    examination = treat(MILD, "outpatient_observation")
    form = Form.at(client_of(cast.physician), f"/patients/episodes/{examination.episode_id}/outcome/")
    normal = {"outcome": "negative", "basis": "histology"}
    assert "Say whether there was one" in form.send(normal).text
    form.send(normal | {"operated": "yes"})
    (case,) = reviewer.get("/review/?concern=needless").context["cases"]
    assert (case.action, case.operated_later) == ("Observe at home", True)
    Form.at(form.client, form.action).send({"operated": "no", "reason": "It was a colonoscopy"})
    assert reviewer.get("/review/?concern=needless").context["cases"] == []
