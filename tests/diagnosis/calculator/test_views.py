import re
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation

from knowledge import versions
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.engine import parse
from knowledge.learning.fitting import build
from knowledge.wording import percent

MAN = {"age": "23", "sex": "male", "pain_rlq": "yes", "leukocytes": "13000"}


def shown(html, element):
    return re.search(rf'id="{element}">([^<]*)<', html)[1]


def publish(knowledge):
    versions.publish(knowledge, after=1, by=None, reason="trial", shipped_fingerprint="")


def test_an_empty_form_offers_every_finding_and_no_recommendation(client, published):
    html = client.get("/").text
    assert set(re.findall(r'data-finding="(\w+)"', html)) - {"costs"} == {f.name for f in published.catalogue.findings}
    assert shown(html, "recommendation") == "No recommendation"
    assert re.findall(r'value="([^"]+)" checked', html) == ["emergency", "standard"]


def test_the_page_and_the_live_update_show_the_one_advice(client, published):
    advice = advise(published, read_findings(published.catalogue, MAN))
    for html in client.post("/", MAN).text, client.post("/advice/", MAN).json()["html"]:
        assert shown(html, "recommendation") == f"{advice.action.label}: {advice.verdict.test.label}"
        assert shown(html, "appendicitis") == percent(advice.appendicitis)
        shares = [int(shown(html, f"share-{outcome}").rstrip("%")) for outcome in advice.probabilities]
        assert shares == pytest.approx([100 * probability for probability in advice.probabilities.values()], abs=0.99)
        assert (sum(shares), f"{sum(shares[:2])}%") == (100, shown(html, "appendicitis"))
        assert all(action.label in html for action in published.catalogue.actions)


def test_a_value_is_echoed_as_it_was_read(client, published):
    notes = client.post("/advice/", {"temperature": "101.3", "crp": "5 mg/dl", "age": "?"}).json()["notes"]
    assert notes == {"temperature": "Read as 38.5 °C", "crp": "Read as 50 mg/L", "age": "Read as not examined"}


def test_a_bad_value_is_kept_as_text_and_there_is_no_advice(client, published):
    html = client.post("/", {**MAN, "temperature": '"><b>375'}).text
    assert 'value="&quot;&gt;&lt;b&gt;375"' in html
    assert "<b>375" not in html
    assert 'href="#finding-temperature"' in html
    assert 'id="recommendation"' not in html
    assert "shown-version" not in html


def test_a_cost_matrix_that_is_gone_is_not_replaced_in_silence(client, published):
    answer = client.post("/advice/", {**MAN, "costs": "withdrawn"}).json()
    assert list(answer["errors"]) == ["costs"]
    assert 'id="recommendation"' not in answer["html"]


def test_a_physician_can_choose_among_the_published_cost_matrices(client, published):
    base = published.base
    usual = base.cost_matrix(None)
    free = {**usual.costs, "inpatient_observation": dict.fromkeys(base.catalogue.outcome_names, 0)}
    matrices = {**base.cost_matrices, "imaging": replace(usual, name="imaging", costs=free)}
    publish(replace(published, base=replace(base, cost_matrices=matrices)))
    classic = dict(base.examples[0].findings)
    assert shown(client.post("/", classic).text, "recommendation") == "Operation"
    html = client.post("/", {**classic, "costs": "imaging"}).text
    assert shown(html, "recommendation") == "Observe in hospital: Re-examination"
    assert 'name="costs" value="imaging" checked>' in html


def test_findings_that_a_sites_rules_exclude_give_no_number(client, published):
    base = published.base
    rules = parse("P([S1Q2=yes] AND [S2Q2=yes]) = 0;", base.catalogue.variables()).rules
    publish(build(replace(base, rules=(replace(rules[0], origin="admin"),)), resamples=0))
    html = client.post("/", {"pain_ruq": "yes", "pain_luq": "yes"}).text
    assert "the rules exclude these findings" in html
    assert 'id="appendicitis"' not in html


@pytest.mark.parametrize("url", ["/", "/advice/"])
def test_the_calculator_stores_nothing(client, published, url):
    with CaptureQueriesContext(connection) as queries:
        response = client.post(url, MAN)
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert set(response.cookies) <= {"csrftoken"}
    assert "no-store" in response["Cache-Control"]


def test_each_example_loads_its_patient(client, published):
    assert len(published.base.examples) == 3
    for example in published.base.examples:
        html = client.get("/", {"example": example.name}).text
        action, _colon, test = shown(html, "recommendation").partition(": ")
        assert action in [published.catalogue.action(name).label for name in example.expected]
        assert test == (published.base.test(example.next_test).label if example.next_test else "")


@translation.override("en")  # A request leaves its language active in the thread.
def test_changing_the_language_keeps_the_findings(client, published):
    html = client.post("/", {**MAN, "switch-language": "de"}).text
    assert 'value="13000"' in html
    assert "Leukozyten" in html
    assert '<html lang="de"' in client.get("/").text


def test_a_site_that_is_still_building_says_so(client, db):
    response = client.get("/")
    assert response.status_code == 503
    assert "still being built" in response.text


def test_rules_without_a_source_keep_each_its_own_origin(client, published):
    text = """
        P([Losl2=yes] | [Bef4=inflamed]) = 0.6 {origin: admin};
        P([Losl2=yes] | [Bef4=negative]) = 0.3 {origin: estimate};
    """
    base = published.base
    publish(build(replace(base, rules=parse(text, base.catalogue.variables()).rules), resamples=0))
    html = client.post("/", {"rebound": "yes"}).text
    assert set(re.findall(r'"hint source">([^<]*)', html)) == {"local rule", "model-written estimate"}


def test_a_suggestion_that_rests_on_estimates_alone_says_so(client, published):
    typed = {"age": "23", "sex": "male", "pain_rlq": "yes", "guarding": "local", "rebound": "yes", "leukocytes": "15"}
    headings = re.findall(r'<h3><a href="#finding-(\w+)(.*?)</h3>', client.post("/", typed).text, re.DOTALL)
    marked = {name: "model-written estimate" in rest for name, rest in headings}
    assert (marked["pain_hours"], marked["crp"]) == (True, False)


def test_the_printed_report_says_where_a_score_disagrees(client, published):
    typed = {**published.base.examples[0].findings, "ultrasound": "no", "appendix_seen": "yes", "rebound": "no"}
    report = client.post("/", {**typed, "nausea": "yes", "anorexia": "yes"}).text.partition('class="report"')[2]
    assert "At odds with the advice: Alvarado" in report


@pytest.mark.parametrize(
    ("opens", "stated", "test"), [(0, "", "CT"), (0, "no", "Ultrasound"), (2, "", "Ultrasound"), (2, "yes", "CT")]
)
def test_a_test_outside_its_hours_is_not_advised_unless_the_physician_can_get_it(
    client, published, opens, stated, test
):
    hours = tuple((timezone.localtime().hour + opens + each) % 24 for each in (0, 3))
    tests = tuple(replace(each, open_hours=hours) if each.name == "ct" else each for each in published.base.tests)
    publish(replace(published, base=replace(published.base, tests=tests)))
    html = client.post("/", {**MAN, "age": "50", "available-ct": stated}).text
    assert shown(html, "recommendation") == f"Further work-up: {test}"
