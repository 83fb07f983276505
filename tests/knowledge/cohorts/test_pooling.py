from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.cohorts import pooling, released_cases
from knowledge.cohorts.models import LocalStep
from knowledge.editing import drafts
from knowledge.engine import Is, Model, Rule
from knowledge.learning.counts import CohortCounts, cohorts_of
from tests.knowledge.cohorts.test_released_cases import Archive
from tests.knowledge.cohorts.uploading import WARD
from tests.support.archive import publish_again

HOME = "/cohorts/"


def pool(uploader, url=HOME, **data):
    job_page = uploader.client.post(url, data).url
    uploader.run_jobs()
    draft = drafts.open_drafts().first()
    assert uploader.client.get(job_page).url == draft.get_absolute_url()
    return draft


def totals(draft):
    return {cohort.name: cohort.total for cohort in cohorts_of(drafts.base_of(draft))}


def key_of(cohort):
    return f"{cohort.name}/{cohort.fingerprint}"


def test_chosen_cohorts_are_pooled_with_the_shipped_counts(uploader, published):
    chosen = uploader.store(WARD)
    uploader.store(WARD.replace("yes", "no"), "other.csv")

    def ticked():
        return [entry.name for entry in uploader.client.get(HOME).context["entries"] if entry.stored and entry.ticked]

    assert ticked() == ticked() == ["other", "ward"]
    draft = pool(uploader, cohort=key_of(chosen))
    assert ticked() == ["ward"]
    assert totals(draft) == {"regensburg": 780, "lexmed": 462, "ward": 36}
    assert drafts.base_of(draft).rules != published.base.rules


def test_a_draft_is_recounted_on_its_own_bands_and_keeps_its_admins_rules(uploader, published, cast):
    cohort, base = uploader.store(WARD), published.base
    age = base.catalogue.finding("age")
    banded = replace(age, scale=replace(age.scale, edges=(6, 11, 16, 21, 26, 30, 36, 46, 56, 66)))
    catalogue = replace(base.catalogue, findings=tuple(banded if f is age else f for f in base.catalogue.findings))
    own = Rule(Is("Sex2", "male"), Is("Bef4", "inflamed"), 0.3, 0.8, origin="admin")
    edited = replace(base, catalogue=catalogue, rules=(*base.rules, own))
    draft = drafts.start(edited, version=1, title="Bands", by=cast.admin)
    recounted = drafts.base_of(pool(uploader, f"{HOME}?draft={draft.pk}", cohort=key_of(cohort)))
    ward = next(counts for counts in cohorts_of(recounted) if counts.name == "ward")
    assert ward.findings["age"].counts["negative"].tolist() == [0, 0, 0, 1, 2, 2, 3, 5, 5, 0, 0]
    assert (own in recounted.rules, drafts.open_drafts().count()) == (True, 1)


def test_a_few_dozen_contrary_local_cases_nudge_the_knowledge(uploader, published, monkeypatch):
    monkeypatch.setattr(released_cases, "_sources", [archive := Archive()])
    archive.release(20, "inflamed", leukocytes="7")
    archive.release(20, "negative", leukocytes="17")
    assert "40 patients" in uploader.client.get(HOME).text
    assert not LocalStep.objects.exists()
    draft = pool(uploader, local="on")
    assert (totals(draft)["local"], LocalStep.objects.count()) == (40, 1)
    learned = Knowledge(drafts.base_of(draft), Model.from_bytes(bytes(draft.arrays)), (), "")
    readings = read_findings(published.catalogue, {"leukocytes": "17"})
    before, after = (advise(knowledge, readings).appendicitis for knowledge in (published, learned))
    assert 0.005 < before - after < 0.15
    assert after > 0.5


def test_a_cohort_that_was_deleted_after_the_page_was_shown_is_not_skipped_in_silence(uploader):
    cohort = uploader.store(WARD)
    job_page = uploader.client.post(HOME, {"cohort": key_of(cohort)}).url
    assert uploader.client.post(HOME, {"cohort": key_of(cohort)}).url == job_page
    uploader.client.post(reverse("cohorts:delete", args=[cohort.pk]))
    uploader.run_jobs()
    assert "deleted or replaced" in uploader.client.get(job_page).text
    assert not drafts.open_drafts().exists()


@pytest.mark.parametrize("stored_as", ["lexmed", "renamed"])
def test_lexmeds_own_cases_replace_their_shipped_counts(uploader, published, shared, stored_as):
    cohort = uploader.store((shared / "data" / "app1.data").read_bytes(), "app1.data")
    assert cohort.name == "lexmed"
    cohort.name = stored_as  # as if it had been stored before its counts were shipped
    cohort.save()
    gathered = pooling.gather(published.base, [], lambda share: None)
    assert {counts.name: counts.total for counts in gathered} == {"regensburg": 780, stored_as: 462}


def test_a_replaced_cohort_is_not_in_use_until_it_is_pooled(uploader, published):
    cohort = uploader.store(WARD)
    counted = pooling.gather(published.base, [key_of(cohort)], lambda share: None)
    base = replace(published.base, counts={counts.name: counts.to_json() for counts in counted})

    def state():
        return [(entry.in_use, entry.replaces_used) for entry in pooling.entries(base) if entry.name == "ward"]

    assert state() == [(True, False)]
    cohort.fingerprint = "of corrected cases"
    cohort.save()
    assert state() == [(False, True)]


def test_an_export_has_no_pairs_of_the_sites_own_patients_and_still_imports_as_it_was(uploader, published):
    counted = pooling.gather(published.base, [key_of(uploader.store(WARD))], lambda share: None)
    assert all(counts.pairs for counts in counted)
    live = publish_again(counts={counts.name: counts.to_json() for counts in counted})
    content = uploader.client.get(reverse("editing:export", args=["versions", live.version])).content
    with ZipFile(BytesIO(content)) as export:
        left = [CohortCounts.from_json(export.read(f"counts/{counts.name}.json").decode()) for counts in counted]
    assert left == [replace(counts, pairs={}) if counts.name == "ward" else counts for counts in counted]

    uploader.client.post(reverse("editing:import"), {"files": SimpleUploadedFile("knowledge.zip", content)})
    assert drafts.base_of(drafts.open_drafts().get()).counts == live.base.counts
