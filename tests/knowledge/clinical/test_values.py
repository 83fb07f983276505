import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import Finding
from knowledge.base.scale import Scale
from knowledge.clinical.values import InvalidFindings, UnreadableValue, read_findings, read_value

CATALOGUE = shipped_base().catalogue


def read(name, text, unit=None):
    return read_value(CATALOGUE.finding(name), text, unit)


def rows(table):
    return [(name, text, expected) for name, texts, expected in table for text in texts]


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize(
    ("name", "text", "value"),
    rows(
        [
            ("leukocytes", ["13", "13,0", "13000", "13.000", "13,000", "13 000", "13 /nl", "13000/µl"], 13),
            ("leukocytes", ["13\u00a0000", "13\u202f000", "13'000", "13.000 /μL", "13,000/uL", "13000/mm3"], 13),
            ("leukocytes", ["13 x10^9/L", "13 × 10⁹/l", "13 10E9/L", "13 G/l", "13k", "13 ×10³/µl", "1.3e4"], 13),
            ("leukocytes", ["13.000,0", "13,000.0", " 13 ", "13.", "+13", "13,000 /nl"], 13),
            ("leukocytes", ["250 /nl", "250000/µl"], 250),
            ("leukocytes", ["250/µl", ".25"], 0.25),
            ("temperature", ["38,5", "38.5 °C", "101.3", "101.3 F", "38.5°", "38.5 ℃", "38,5 ºC", "101,3°F"], 38.5),
            ("temperature", ["100.4"], 38.0),
            ("temperature", ["99.14"], 37.3),
            ("crp", ["5 mg/dl", "50", "50 mg/l", "5,0 MG/DL"], 50),
            ("crp", ["0", "-0"], 0),
            ("neutrophils", ["82", "82 %", "82%"], 82),
            ("age", ["18 months", "1,5", "1.5 Jahre", "18 Monaten", "18 Mon.", "18 mos"], 1.5),
            ("age", ["6 weeks", "6 Wochen"], pytest.approx(42 / 365.25, abs=1e-4)),
            ("pain_hours", ["2 Tagen", "48 Stunden", "2880 min"], 48),
            ("crp", ["5 mg%"], 50),
            ("thermometer", ["oral", "sublingual"], "oral"),
            ("pain_hours", ["5 days", "120 h", "5 Tage"], 120),
            ("rebound", ["Yes", "y", "ja", "1", "true", "1.0", "+"], "yes"),
            ("rebound", ["NO", "nein", "0", "false"], "no"),
            ("sex", ["M", "männlich", "ma\u0308nnlich"], "male"),
            ("sex", ["f", "w", "weiblich"], "female"),
            ("guarding", ["none", "None", "no", "keine"], "none"),
        ]
    ),
)
def test_a_value_is_read_as_it_was_meant_in_either_language(name, text, value, language, speak):
    speak(language)
    assert read(name, text).value == value


@pytest.mark.parametrize(
    ("name", "text", "message"),
    rows(
        [
            ("leukocytes", ["250", "101", "250000"], "ambiguous.*unit"),
            ("leukocytes", ["0.006", "-4", "NaN", "1e999", "inf", "13/µl", "13000/nl", "1.2.3"], "0.1 to 100"),
            ("leukocytes", ["12-15", "13 mg/l", "13 14"], "not a unit"),
            ("leukocytes", ["150.000/µl"], "ambiguous.*0.15.*150"),
            ("temperature", ["375", "26.9", "38.5 F", "101.3 C"], "30 to 45"),
            ("neutrophils", ["0.82", "1"], "ambiguous"),
            ("neutrophils", ["0.82 %", "101", "0"], "above 1, up to 100"),
            ("crp", ["<0", ">700", "701"], "0 to 700"),
            ("sex", ["1", "0", "2"], "ambiguous without a mapping"),
            ("guarding", ["yes"], "none, local, general"),
            ("rebound", ["-", "maybe"], "yes, no"),
            ("age", ["9" * 101], "at most 100 characters"),
        ]
    ),
)
def test_an_ambiguous_or_impossible_value_is_refused_with_the_cause(name, text, message):
    with pytest.raises(UnreadableValue, match=message):
        read(name, text)


@pytest.mark.parametrize("text", ["", "  ", "?", "NA", "n/a", "N/A"])
@pytest.mark.parametrize("name", ["rebound", "crp", "guarding"])
def test_a_value_left_out_is_not_examined_and_never_no(name, text):
    assert read_findings(CATALOGUE, {name: text}) == {}


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("leukocytes", "13.000", "13.0 × 10⁹/L"),
        ("leukocytes", "9.999", "9.999 × 10⁹/L"),
        ("temperature", "101.3", "38.5 °C"),
        ("temperature", "101", "38.33 °C"),
        ("crp", "5 mg/dl", "50 mg/L"),
        ("crp", "<5", "under 5 mg/L"),
        ("crp", "< 0,5 mg/dl", "under 5 mg/L"),
        ("crp", "≤5", "5 mg/L or less"),
        ("crp", ">100", "over 100 mg/L"),
        ("crp", ">=100", "100 mg/L or more"),
        ("neutrophils", "82", "82%"),
        ("sex", "w", "female"),
    ],
)
def test_the_echo_says_how_a_value_was_read(name, text, shown):
    assert read(name, text).shown == shown


def test_the_echo_follows_the_language_and_the_stored_text_does_not(speak):
    speak("de")
    reading = read("age", "10.5")
    assert (reading.shown, reading.canonical) == ("10,5 Jahre", "10.5 years")


@pytest.mark.parametrize(("text", "state"), [("10.9", "6-11"), ("11", "11-16"), ("0", "0-6"), ("120", "66+")])
def test_a_band_includes_its_lower_edge(text, state):
    assert CATALOGUE.finding("age").state_of(read("age", text).value) == state


def test_a_columns_unit_applies_unless_the_cell_has_its_own():
    assert read("crp", "5", "mg/dl").value == 50
    assert read("crp", "5 mg/l", "mg/dl").value == 5


def test_an_axillary_temperature_is_converted_openly_and_stored_as_measured():
    reading = read_findings(CATALOGUE, {"thermometer": "axillär", "temperature": "37.3"})["temperature"]
    assert (reading.shown, reading.canonical) == ("37.3 °C, counted as 38.0 °C", "37.3 °C")


def test_every_problem_is_reported_beside_what_could_be_read():
    typed = [("leukos", "13"), ("Age", "23"), ("age", "24"), ("crp", "much"), ("Losl2", "y"), ("SEX", "m")]
    with pytest.raises(InvalidFindings) as caught:
        read_findings(CATALOGUE, typed)
    errors = caught.value.errors
    assert "“leukocytes”?" in errors["leukos"]
    assert "“rebound”?" in errors["losl2"]
    assert "more than once" in errors["age"]
    assert "not a number" in errors["crp"]
    assert list(caught.value.readings) == ["sex"]


def test_grouped_digits_are_refused_where_the_range_allows_both_meanings():
    dimer = Finding("dimer", "laboratory", {"en": "D-dimer"}, scale=Scale("ng/ml", 0, 50000))
    with pytest.raises(UnreadableValue, match="ambiguous"):
        read_value(dimer, "1.234")
    assert read_value(dimer, read_value(dimer, "1.2340").canonical).value == 1.234


@given(
    st.sampled_from([finding for finding in CATALOGUE.findings if finding.scale]),
    st.sampled_from(["", "<", "<=", ">", ">="]),
    st.floats(0.01, 0.99),
    st.integers(0, 12),
)
def test_the_stored_text_reads_back_to_the_same_reading(finding, relation, share, decimals):
    scale = finding.scale
    value = round(scale.minimum + 1 + share * (scale.ceiling - scale.minimum - 2), decimals)
    reading = read_value(finding, f"{relation}{value:.12f} {scale.unit}")
    assert read_value(finding, reading.canonical) == reading


@given(st.sampled_from(CATALOGUE.findings), st.text("0123456789.,e-+<>= '/µlFk\0²٣", max_size=12))
def test_any_text_is_read_within_range_or_refused_with_a_message(finding, text):
    try:
        reading = read_value(finding, text)
    except UnreadableValue:
        return
    if reading and finding.scale:
        assert finding.scale.minimum <= reading.value <= finding.scale.ceiling
    elif reading:
        assert reading.value in finding.states


@pytest.mark.parametrize(
    ("leukocytes", "text", "share"),
    [
        *(("13", text, 80) for text in ("10.4 /nl", "10,4 × 10⁹/L", "10400", "10.400/µl", "10.4 K/uL", "80")),
        ("13", "10.7 %", 10.7),
        ("7", "10.7", 10.7),
        ("", "40", 40),
    ],
)
def test_neutrophils_are_taken_as_a_count_or_a_percentage(leukocytes, text, share):
    reading = read_findings(CATALOGUE, {"neutrophils": text, "leukocytes": leukocytes})["neutrophils"]
    assert reading.value == share
    assert read_findings(CATALOGUE, {"neutrophils": reading.canonical})["neutrophils"] == reading


@pytest.mark.parametrize(
    ("leukocytes", "text", "message"),
    [
        ("13", "10.7", "a percentage or a count"),
        ("42", "38", "a percentage or a count"),
        ("", "10.7", "a percentage or a count"),
        ("", "10.7 /nl", "needs an exact value for “Leukocytes”"),
        (">30", "28 /nl", "needs an exact value"),
        ("9", "10.7 /nl", "more than the value for “Leukocytes”"),
        ("13", "101", "out of range"),
    ],
)
def test_neutrophils_that_could_be_either_or_cannot_be_converted_are_refused(leukocytes, text, message):
    with pytest.raises(InvalidFindings, match=message):
        read_findings(CATALOGUE, {"neutrophils": text, "leukocytes": leukocytes})


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        *(
            ("leukocytes", f"14.2 {unit}", 14.2)
            for unit in ("x10(3)/mcL", "THOUS/MCL", "x10(9)/L", "thou/mm3", "TH/uL")
        ),
        *(("leukocytes", f"14200 {unit}", 14.2) for unit in ("/cmm", "cells/cu.mm", "per microliter")),
        ("temperature", "38.5 degC", 38.5),
        ("temperature", "100.4 DegF", 38.0),
    ],
)
def test_units_are_read_as_record_systems_spell_them(name, text, value):
    assert read_value(CATALOGUE.finding(name), text).value == value
