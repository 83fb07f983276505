from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from knowledge.cohorts import checking, upload_storage
from knowledge.cohorts.models import Cohort, Piece, Upload
from knowledge.cohorts.stored import load_cases
from knowledge.cohorts.uploads import purge_abandoned
from knowledge.tables import limits
from tests.knowledge.cohorts.uploading import WARD
from tests.knowledge.tables.saving import CATALOGUE, patients, read, workbook

FAULTY = "age,temperature,outcome\n20,375,inflamed\n21,warm,negative\nold,37,negative\n23,375,other\n24,38,5,other\n"
CODED = "Name;G;CRP-Wert;T;Dx\nMiller;1;1,5;385;K35\nSmith;2;999;370;R10\n"


def stored_patients(cohort):
    cases = load_cases(cohort, CATALOGUE)
    return [{name: r.value for name, r in cases.readings(CATALOGUE, row).items()} for row in range(len(cases))]


def map_coded(uploader):
    uploader.send(CODED)
    uploader.submit("columns", sex="1", crp="2", temperature="3", outcome="4")
    codes = {"sex-0": "male", "sex-1": "female", "outcome-0": "appendicitis", "outcome-1": "negative"}
    uploader.submit("values", **codes, **{"crp-unit": "mg/dL", "crp-missing": "999", "temperature-factor": "0,1"})


def test_columns_codes_and_units_are_mapped_on_the_pages_and_the_file_is_then_deleted(uploader):
    map_coded(uploader)
    assert "15 mg/L" in uploader.page("check").text
    uploader.submit("check", "store")
    cohort = Cohort.objects.get()
    assert stored_patients(cohort) == [
        {"sex": "male", "temperature": 38.5, "crp": 15},
        {"sex": "female", "temperature": 37},
    ]
    assert (cohort.name, cohort.labelled, Upload.objects.count(), Piece.objects.count()) == ("ward", 2, 0, 0)


def test_a_saved_mapping_serves_the_command_and_the_next_upload(uploader):
    map_coded(uploader)
    first, saved = uploader.report(), uploader.page("mapping").content
    assert read(CODED, saved.decode()).fingerprint == first.fingerprint
    uploader.send(CODED, companion=SimpleUploadedFile("mapping.toml", saved))
    uploader.submit("columns")
    uploader.submit("values")
    assert uploader.report().fingerprint == first.fingerprint


def test_a_column_can_be_left_out_although_its_header_names_a_finding(uploader):
    uploader.send(WARD)
    uploader.submit("columns", rebound="")
    uploader.submit("values")
    assert set(uploader.report().examined) == {"age", "leukocytes"}


def test_nothing_is_stored_until_each_cell_is_resolved_or_left_out(uploader):
    report = uploader.check(FAULTY)
    assert [(fault.column, fault.text, fault.rows) for fault in report.faults] == [
        ("temperature", "375", (2, 5)),
        ("temperature", "warm", (3,)),
        ("age", "old", (4,)),
        ("", "", (6,)),
    ]
    uploader.submit("check", "store", name="ward")
    uploader.submit("check", "resolve", **{"value-0": "37.5", "leave-1": "cell", "leave-2": "row"})
    uploader.submit("check", "store", name="ward")
    assert (Cohort.objects.count(), uploader.report().unresolved) == (0, 1)
    uploader.submit("check", "resolve", **{"leave-0": "row"})
    assert (uploader.report().cells_left_out, uploader.report().rows_left_out) == (1, 2)
    uploader.submit("check", "store")
    expected = [{"age": 20, "temperature": 37.5}, {"age": 21}, {"age": 23, "temperature": 37.5}]
    assert stored_patients(Cohort.objects.get()) == expected


def test_a_correction_that_is_itself_unreadable_stays_open(uploader):
    uploader.check("age,temperature\n20,375\n")
    uploader.submit("check", "resolve", **{"value-0": "3.75"})
    assert "“3.75” is out of range" in uploader.report().faults[0].message
    uploader.submit("check", "resolve", **{"leave-0": "cell"})
    assert (uploader.report().unresolved, uploader.report().cells_left_out) == (0, 1)


def test_faults_beyond_the_list_still_block_and_can_be_left_out_together(uploader, monkeypatch):
    monkeypatch.setattr(checking, "FAULTS_LISTED", 1)
    assert uploader.check(FAULTY).unlisted == 3
    uploader.submit("check", "resolve", rest="cell")
    report = uploader.report()
    assert (report.rows, report.unresolved, report.cells_left_out, report.rows_left_out) == (4, 0, 4, 1)


def test_a_form_from_before_a_change_is_not_applied_to_other_cells(uploader):
    uploader.check(FAULTY)
    earlier = uploader.page("check").context["shown"]
    uploader.submit("check", "resolve", **{"leave-0": "cell"})
    uploader.submit("check", "resolve", shown=earlier, **{"value-0": "37.5"})
    assert uploader.report().faults[0].text == "warm"


def test_a_known_fingerprint_replaces_the_earlier_cohort(uploader):
    uploader.store(WARD)
    header, *rows = WARD.splitlines()
    uploader.store("\n".join([header, *reversed(rows)]).replace(",", ";"), "again.csv")
    assert list(Cohort.objects.values_list("name", flat=True)) == ["ward"]


def test_a_name_is_not_taken_over_unless_replacing_is_chosen(uploader):
    uploader.store(WARD)
    uploader.check(WARD + "p99,50,yes,12,other\n")
    for name in ("ward", "Regensburg", "local", "../"):
        assert uploader.submit("check", "store", name=name).context["form"].errors
    uploader.submit("check", "store", replaces="ward")
    assert Cohort.objects.get().rows == 37


def test_the_same_file_mapped_another_way_is_offered_as_a_replacement(uploader):
    uploader.store(WARD)
    uploader.send(WARD, "copy.csv")
    uploader.submit("columns", rebound="")
    uploader.submit("values")
    assert uploader.page("check").context["form"]["replaces"].value() == "ward"


@pytest.mark.parametrize(("rows", "offered"), [(460, "lexmed"), (40, "")])
def test_a_shipped_layout_suggests_replacing_its_cohort_only_at_its_size(uploader, rows, offered):
    uploader.check("30,1,0,0,1,0,1,0,1,1,0,37.0,37.7,12000,0,1\n" * rows, "own.data")
    assert uploader.page("check").context["form"]["replaces"].value() == offered


def test_a_sheet_can_be_chosen(uploader, monkeypatch):
    monkeypatch.setattr(upload_storage, "PIECE_SIZE", 700)
    uploader.send(workbook(May=[["age", "sex"], [5, "m"]], June=[["age", "sex"], [6, "f"]]), "ward.xlsx")
    uploader.submit("columns", "relayout", sheet="1")
    uploader.submit("columns")
    uploader.submit("values")
    assert uploader.report().preview[0]["age"] == "6 years"


@pytest.mark.parametrize("other_sheets", [{}, {"Pilot": [["Alter", "P"], [5, 1]]}])
def test_a_saved_mapping_is_kept_for_a_sheet_of_another_name(uploader, other_sheets):
    saved = SimpleUploadedFile("mapping.toml", b'sheet = "2024"\nfields.crp = { column = "P", unit = "mg/dL" }')
    content = workbook(**other_sheets, Next=[["age", "P"], [6, 4.8]])
    uploader.send(content, "ward.xlsx", companion=saved)
    uploader.submit("columns", "relayout", **({"sheet": "1"} if other_sheets else {}))
    uploader.submit("columns")
    uploader.submit("values")
    assert uploader.report().preview[0] == {"age": "6 years", "crp": "48 mg/L", "outcome": ""}
    assert (b'sheet = "Next"' in uploader.page("mapping").content) == bool(other_sheets)


def test_a_redcap_export_gives_a_case_for_each_record(uploader):
    report = uploader.check("record_id,redcap_repeat_instance,Gender,WBC\n1,,1. Male,\n1,1,,14.2\n2,,2. Female,NASK\n")
    assert (report.rows, report.examined, report.is_blocked) == (2, {"sex": 2, "leukocytes": 1}, False)


@pytest.mark.parametrize("names", [b"0,1.\nJahre: continuous.\n", None])
def test_c45_is_read_with_or_without_its_names(uploader, names):
    companion = {"companion": SimpleUploadedFile("ward.names", names)} if names else {}
    uploader.send("| cases\n23,1.\n?,0.\n", "ward.data", **companion)
    assert uploader.page("columns").context["survey"].columns[0].name == ("Jahre" if names else "A")
    uploader.submit("columns", age="0", outcome="1")
    uploader.submit("values", **{"outcome-0": "no_appendicitis", "outcome-1": "appendicitis"})
    assert uploader.report().outcomes == {"appendicitis": 1, "no_appendicitis": 1}


def test_a_trial_installations_patients_are_not_stored(uploader):
    uploader.send("age,archive:synthetic,outcome\n23,no,other\n30,yes,inflamed\n")
    uploader.submit("columns")
    uploader.submit("values")
    assert "Nothing is learned from synthetic patients" in uploader.page("check").text
    assert Upload.objects.get().packed is None


def test_an_unreadable_file_says_why(uploader):
    uploader.send(b"sex\0m")
    assert "not text" in uploader.page("columns").text


def test_an_oversized_file_is_refused_and_not_kept(uploader, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    assert (uploader.send(WARD).context["form"].has_error("table"), uploader.upload) == (True, None)


def test_markup_in_a_table_stays_text(uploader):
    uploader.check("age,<b>x</b>\n<b>1</b>,2\n")
    for step in ("columns", "values", "check"):
        text = uploader.page(step).text
        assert ("<b>" in text, "&lt;b&gt;" in text) == (False, True)


def test_only_its_owner_sees_an_upload(uploader, cast, client_of):
    uploader.check(WARD)
    other = client_of(cast.second_admin)
    statuses = {other.get(uploader.url(step)).status_code for step in ("columns", "values", "check", "mapping")}
    assert statuses | {other.post(uploader.url("discard")).status_code} == {404}
    uploader.client.post(uploader.url("discard"))
    assert not Piece.objects.exists()


def test_an_abandoned_upload_is_purged(uploader):
    uploader.send(WARD)
    Upload.objects.update(touched_at=timezone.now() - timedelta(hours=25))
    uploader.send(FAULTY)
    purge_abandoned()
    assert list(Piece.objects.values_list("upload", flat=True)) == [uploader.upload.pk]
    assert patients(read(upload_storage.open_file(uploader.upload).read()))[0] == {"age": 20}
