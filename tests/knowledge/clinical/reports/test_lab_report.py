"""The reports are model-written, in the layouts that laboratory systems print."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.appendicitis import shipped_base
from knowledge.clinical.values.lab_report import MAX_LENGTH, read_report
from knowledge.errors import InputError

CATALOGUE = shipped_base().catalogue
ALL = {"leukocytes": "13.2 × 10⁹/L", "neutrophils": "82%", "crp": "45 mg/L"}
GERMAN = """Muster, Erika  geb. 01.02.2001   Abnahme: 31.12.2026 08:15   Druck: 01.01.2027 00:10
Kleines Blutbild
Leukozyten          13,2  +   /nl      4,0 - 10,0
Erythrozyten         4,6      /pl      4,1 - 5,1
Neutrophile         82,0  ++  %        40 - 75
Neutrophile abs.    10,8  +   /nl      1,8 - 7,7
Unreife Neutrophile    4      %        0 - 5
Harnstoff             30      mg/dl    17 - 43
CRP                  4,5  +   mg/dl    < 0,5
Urinstatus
Leukozyten           500      /µl      < 25
Blut             negativ
"""
ENGLISH = """DOB: 02/01/2001  Collected: 12/31/2026 08:15  Resulted: 12/31/2026 09:02
Urinalysis
WBC\t8\t/hpf\t0-5
Leukocyte esterase\t2+
CBC with differential
Component\tReference range\tValue
White Blood Cell Count (WBC)\t4.0 - 11.0 x10E3/uL\t13.2 (H)
Neutrophils %\t40.0 - 75.0 %\t82.0 High
Neutrophils, immature\t0 - 1 %\t2
C-Reactive Protein, Serum: 45 mg/L (ref <5)
"""


def proposed(text):
    return {line.finding.name: line.reading.shown for line in read_report(CATALOGUE, text) if line.reading}


@pytest.mark.parametrize(
    "text",
    [
        GERMAN,
        ENGLISH,
        GERMAN.replace("\n", "\r\n").replace("  ", "\u00a0 "),
        "WBC 13.2 H 10^9/L (4.0-11.0)\nNEUT% 82\nNEUT# 10.82 10^9/L\nCRP 45* mg/L [<5]",
        "| Leukos | 13.200 ↑ | /µl | 4.000–10.000 |\n| Neutrophile Granulozyten | 82 | % |\nCRP 45 mg/l bis 5",
        "White cell count 13.2 x10*9/L 4 to 11\nNeutrophils 10.824 x10*9/L 2.0-7.5\nCRP 45 mg/L 0-5",
        "WBC: 13,200 cells/cumm\nAbsolute neutrophil count: 10824 /cumm\nCRP: 4.5 mg%",
        "Leukozyten [G/l] 13.2 H\nNeutrophile [%] 82\nC-reaktives Protein [mg/l] 45 H <5",
        "WBC 4.0 - 11.0 K/uL 13.2 High\nNeutrophils % 40 - 75 % 82 High\nCRP <=8.0 mg/L 45.0 High",
        "WBC 13.2 High x10E3/uL 3.4-10.8 01\nNeutrophils 82 % Not Estab. 01\nCRP, Quant 45 High mg/L 0-10 01",
        "Total white cell count 13.2 10^9/L [4.0 - 11.0] Above high reference limit\nNeutrophils 82 %\n"
        "Sedimentation rate 20 mm/h\nSerum C reactive protein level 45 H mg/L (0 - 5)",
        "Leukozyten 13.2 G/L 4-10\nErythrozyten 4.6 10^12/l 4-5\nNeutrophile 82 %\nCO2 24 mmol/l 22-29\n"
        "eGFR 95 ml/min/1,73 >60\nCholinesterase 8 kU/l\nC-reakt. Protein 4.5 mg/dl -0.5",
    ],
)
def test_the_results_are_found_among_flags_ranges_and_other_tests(text):
    assert proposed(text) == ALL


@pytest.mark.parametrize("text", ["CRP <5 mg/L", "CRP < 0,5 mg/dl < 0,5", "CRP <5 mg/L (0-5)", "CRP <5 mg/L (<10)"])
def test_a_result_below_the_limit_of_detection_stays_one(text):
    assert proposed(text) == {"crp": "under 5 mg/L"}


@pytest.mark.parametrize(("result", "shown"), [("<0,6", "under 0.6 mg/L"), (">300", "over 300 mg/L"), ("3", "3 mg/L")])
def test_where_the_ranges_come_first_so_does_the_limit_of_crp(result, shown):
    assert proposed(f"Hb 12-16 g/dl 14\nCRP <5 mg/l {result}") == {"crp": shown}


@pytest.mark.parametrize(
    "text",
    [
        # Reference ranges
        "CRP <5 mg/l >300",
        "CRP <5 mg/l <0.6",
        "Parameter Referenz Einheit Wert\nCRP <5 mg/l",
        "CRP 5 mg/l\nLeukozyten 10,0 /nl 13,1",
        "Leukozyten  /nl  4,0 - 10,0",
        "WBC pending 4.0-11.0 K/uL",
        "Leukozyten 3,1 - 4,0 - 10,0 /nl",
        "WBC 4.0 11.0 13.2 K/uL",
        "CRP mg/l <5",
        "Leukozyten <10,0 /nl",
        "CRP\t\t<5\tmg/l",
        "CRP folgt <5 mg/l",
        "CRP (<5) mg/l",
        "CRP bis 5 mg/l",
        "CRP - 5 mg/l",
        "Hb 14 g/dl 12-16\nCRP   <5 mg/l",
        # Other specimens
        "Leukozyten (Urin) 5000 /µl",
        "U-Leukozyten 5000 /µl",
        "Urine microscopy\nBlood negative\nWBC 12.5",
        "Nitrit negativ\nLeukozyten 1500 /µl",
        "Liquor\nLeukozyten 1200 /µl\nNeutrophile 80 %",
        "Leukozyten 500 /µl",
        "Leukozyten 25",
        "Leukocytes 3+",
        "WBC 10-20 /hpf",
        "Urine microscopy\nSerum hCG negative\nWBC 12.5 K/uL",
        "Leukozyten 1500 /µl <25",
        "Leukozyten 1500 /µl\nBakterien ++",
        "Leukozyten 125,4 /µl",
        "WBC 12.5 0-5",
        "Leukozyten 2,5 /nl\nNeutrophile 80 %\nMaterial: Aszites",
        # Older values
        "Hb 12-16 g/dl 13,1 12,9\nCRP 0-5 mg/l 3",
        "Leukozyten\t/nl\t7,1\t16,4\nNeutrophile\t%\t55\t",
        "Eingang 28.12.2026 08:00  31.12.2026 09:00\nCRP mg/l 12",
        "Eingang 08:00\nCRP 3 mg/l\nEingang 18:00\nLeukozyten 13,2 /nl",
        "Leukozyten /nl 4,0-10,0 8,1 13,2",
        "WBC 13.2 (8.1) K/uL",
        "CRP mg/l <5 45",
        "           30.12.2026  31.12.2026\nCRP mg/l   12",
        "           30.12.  31.12.\nCRP mg/l   12  <5",
        "Test  Dec 30  Dec 31\nCRP 12 mg/L",
        "           08:00  14:00\nCRP mg/l   12",
        "1/2 1/3\nCRP 12 mg/l",
        "Datum 5.1. 6.1.\nCRP 12 mg/l",
        "Tag 1  Tag 2\nCRP 12 mg/l",
        "Test Result Previous\nCRP  12 mg/L",
        "WBC 8.1 K/uL\nWBC 13.2 K/uL",
        "WBC 8.1 K/uL\nWBC 13.2 K/uL clotted",
        # Units
        "CRP 4.5",
        "Neutrophils 10.7",
        "Neutrophils 10.7 K/uL",
        "WBC 13.2 mg/dl",
    ],
)
def test_where_in_doubt_nothing_is_proposed(text):
    assert proposed(text) == {}
    assert all(line.doubt for line in read_report(CATALOGUE, text))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Report 30.12.2026", "Report 31.12.2026"),
        ("Bei Aufnahme", "Aktuell"),
        ("2026-12-30", "2026-12-31"),
        ("Dec 31", "Jan 1"),
    ],
)
def test_of_two_samples_only_the_earlier_is_in_doubt(first, second):
    assert proposed(f"{first}\nCRP 12 mg/l\n{second}\nWBC 13.2 K/uL") == {"leukocytes": ALL["leukocytes"]}
    assert proposed(f"{second}\nCRP 45 mg/l\n{first}\nWBC 8.1 K/uL") == {"crp": ALL["crp"]}


def test_an_ldt_file_is_refused_by_its_name():
    with pytest.raises(InputError, match="LDT"):
        read_report(CATALOGUE, "0128410CRP\n011842036\n0138421mg/l")


def test_each_proposal_comes_with_its_line():
    lines = read_report(CATALOGUE, GERMAN)
    assert [(line.text.split()[:2], bool(line.reading)) for line in lines] == [
        (["Leukozyten", "13,2"], True),
        (["Leukozyten", "500"], False),
        (["Neutrophile", "82,0"], True),
        (["CRP", "4,5"], True),
    ]


@given(
    st.integers(11, 399).filter(lambda tenths: tenths not in (40, 110)),
    st.permutations(["{}", "4.0 - 11.0", "K/uL", "H"]),
    st.sampled_from([" ", "\t", " | "]),
)
def test_the_order_of_the_columns_does_not_matter(tenths, columns, gap):
    line = gap.join(["WBC", *columns]).format(tenths / 10)
    assert proposed(line) == {"leukocytes": f"{tenths / 10} × 10⁹/L"}


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most"):
        read_report(CATALOGUE, "1" * (MAX_LENGTH + 1))


@pytest.mark.parametrize("text", ["CRP 48 mg/L" + " H" * 100, "CRP 48 mg/L\n" + "1 " * 700, "CRP 48 mg/L" + " x" * 800])
def test_a_row_that_is_too_long_to_be_weighed_is_only_offered(text):
    [line] = read_report(CATALOGUE, text)
    assert (line.reading, [each.value for each in line.candidates]) == (None, [48])
