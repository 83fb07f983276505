from dataclasses import replace

from knowledge.cohorts.case_blob import pack, unpack
from knowledge.tables import fingerprint
from tests.knowledge.tables.saving import CATALOGUE, read

TABLE = read("id,age,crp,guarding,dysuria,outcome\nMiller,23,<5,local,no,appendicitis\nSmith,,12,general,,\n")


def test_packed_cases_come_back_without_their_ids():
    cases = unpack(pack(TABLE.cases, CATALOGUE), CATALOGUE)
    assert (fingerprint(cases, CATALOGUE), list(cases.ids)) == (TABLE.fingerprint, ["1", "2"])


def test_a_later_catalogue_reads_them_by_name():
    guarding, age = CATALOGUE.finding("guarding"), CATALOGUE.finding("age")
    fewer = replace(guarding, options=(guarding.options[2], guarding.options[0]))
    years = replace(age.scale.other_units[0], name="years", factor=12, divisor=1, spellings=())
    months = replace(age, scale=replace(age.scale, unit="months", unit_labels={}, other_units=(years,), maximum=1500))
    later = replace(CATALOGUE, findings=(fewer, months))
    cases = unpack(pack(TABLE.cases, CATALOGUE), later)
    values = [{name: reading.value for name, reading in cases.readings(later, row).items()} for row in (0, 1)]
    assert values == [{"age": 276}, {"guarding": "general"}]
