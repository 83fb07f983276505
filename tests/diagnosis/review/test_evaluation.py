import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from sklearn.metrics import roc_auc_score

from diagnosis.review.models import Analysis
from knowledge.evaluation import Report
from tests.support.archive import CLASSIC, MILD


def test_the_archive_is_judged_on_its_released_confirmed_cases_beside_the_physicians(treat, reviewer, answered):
    rows = [
        (CLASSIC, "inflamed", 0.6),
        ({**MILD, "leukocytes": "11"}, "appendicitis", 0.9),
        ({**CLASSIC, "ultrasound": "no"}, "negative", 0.2),
        (MILD, "other", 0.1),
    ]
    shown = [treat(typed, outcome=outcome, estimate=estimate).appendicitis for typed, outcome, estimate in rows]
    treat(MILD, outcome="lost")
    treat(MILD, outcome="perforated", released=False)

    page = answered(reviewer.post("/review/evaluation/", {"repeats": 1}))
    assert "Released cases: 5. Followed up: 4." in page.text
    assert "Freigegebene Fälle: 5" in reviewer.get(page.wsgi_request.path, headers={"Accept-Language": "de"}).text
    report = Report.from_json(json.loads(Analysis.objects.get().result)["report"])
    areas = {figures.name: figures.auroc for figures in report.sections[0].contenders}
    assert areas[report.headline] == pytest.approx(roc_auc_score([1, 1, 0, 0], shown))
    assert areas["physicians"] == 1
    assert not [section for section in report.sections if section.group.startswith("age.")]


def upload(reviewer, content):
    return reviewer.post("/review/evaluation/", {"repeats": 1, "table": SimpleUploadedFile("<b>.csv", content)})


def test_an_uploaded_table_is_evaluated_and_not_kept(published, reviewer, answered):
    page = answered(upload(reviewer, b"Leukocytes;Outcome;ward\n16,5;inflamed;a\n5;negative;b\n"))
    assert "Evaluation on &lt;b&gt;.csv" in page.text
    assert "were not read: “ward”" in page.text
    assert "were not read: “ward”" in reviewer.get(f"{page.wsgi_request.path}export/").text
    german = reviewer.get(page.wsgi_request.path, headers={"Accept-Language": "de"}).text
    assert ("were not read" in german, "„ward“" in german) == (False, True)
    assert Analysis.objects.get().table is None


def test_a_bad_cell_is_named_and_its_table_is_purged(published, reviewer, answered):
    page = answered(upload(reviewer, b"leukocytes,outcome\n250,inflamed\n5,negative\n"))
    assert "is ambiguous" in page.text
    assert Analysis.objects.get().table is None


def test_an_archive_without_outcomes_says_so(published, reviewer, answered):
    assert "No case has a known outcome" in answered(reviewer.post("/review/evaluation/", {"repeats": 1})).text


def test_an_upload_keeps_its_estimates_and_the_page_names_the_version(published, reviewer, answered):
    page = answered(upload(reviewer, b"leukocytes,physician_estimate,outcome\n16,0.2,inflamed\n5,0.9,negative\n"))
    report = Report.from_json(json.loads(Analysis.objects.get().result)["report"])
    assert {figures.name: figures.auroc for figures in report.sections[0].contenders}["physicians"] == 0
    assert "Knowledge version: 1." in page.text
