"""Whole reports: those in `layouts.txt`, and drawn ones."""

import re
from pathlib import Path
from random import Random

import pytest

from knowledge.appendicitis import shipped_base
from knowledge.clinical.values.lab_report import read_report
from knowledge.errors import InputError

CATALOGUE = shipped_base().catalogue
_, *PIECES = re.split(r"^=== (.*):(.*)\n", Path(__file__).with_name("layouts.txt").read_text("utf-8"), flags=re.M)
LAYOUTS = {title: (read.strip(), text) for title, read, text in zip(*[iter(PIECES)] * 3, strict=True)}


def figure(reading):
    return f"{['', '>', '<'][reading.censored]}{round(reading.value, 1):g}"


def summary(text):
    lines, read = read_report(CATALOGUE, text), []
    for name in dict.fromkeys(line.finding.name for line in lines):
        own = [line for line in lines if line.finding.name == name]
        offered = sorted({each for line in own for each in line.candidates}, key=lambda each: each.value)
        if proposed := [figure(line.reading) for line in own if line.reading]:
            read.append(f"{name} {' '.join(proposed)}")
        elif offered:
            read.append(f"{name} {'|'.join(map(figure, offered))}?")
    return ", ".join(read)


@pytest.mark.parametrize("title", LAYOUTS)
def test_a_report_is_read_as_printed(title):
    read, text = LAYOUTS[title]
    assert summary(text) == read
    assert summary("\ufeff" + text.replace("\n", " \r\n\r\n").replace(" ", "\u00a0")) == read


NAMES = {
    "leukocytes": ["WBC", "White Blood Cell Count", "Leukozyten", "Total Leucocyte Count (TLC)", "B-Leukos", "WCC"],
    "neutrophils": ["Neutrophils", "Neuts", "Neutro Auto", "Neutrophile Granulozyten", "Polymorphs", "Segs"],
    "crp": ["CRP", "C-Reactive Protein, Quant", "C-reaktives Protein", "Serum CRP", "High Sensitivity CRP"],
}
UNITS = {
    "leukocytes": [*((unit, 1, 1) for unit in ("K/uL", "/nl", "x10(9)/L", "10^3/µL", "thou/mm3")), ("/cmm", 1000, 0)],
    "neutrophils": [("%", 1, 0), ("%", 1, 1)],
    "crp": [("mg/L", 1, 0), ("mg/l", 1, 1), ("mg/dL", 0.1, 2)],
}
NORMAL = {"leukocytes": (4, 11), "neutrophils": (40, 75), "crp": (0, 5)}
DRAWN_FROM = {"leukocytes": (2, 30), "neutrophils": (36, 95), "crp": (1, 300)}
HEADS = [
    "Harnisch, Erika geb. 01.02.2001",
    "Ordered 03/04/2026 05:10 Collected 03/04/2026 08:15",
    "Fragestellung: Harnwegsinfekt?",
    "Pain since yesterday",
    "Printed: 03/05/2026 11:00 Page 1 of 2",
]
OTHERS = [("IL-6", 40, "pg/ml"), ("Vitamin B12", 400, "pg/mL"), ("Lymphocytes", 12, "%"), ("Platelets", 250, "K/uL")]


def drawn_report(random, samples=1):
    """Return a report and the values of its newest sample. Every line of one report has the same columns."""
    columns = random.sample(["value", "unit", "reference"], 3)
    gap, point = random.choice([" ", "   ", "\t", " | ", "\n"]), random.choice(".,")
    flag, code = random.choice(["", " H", " High", " *", " (H)"]), random.choice(["", "", " 01", ":"])
    bracket, dash = random.choice(["{}", "({})", "[{}]", "Ref. {}"]), random.choice(["-", " - ", "–"])
    newest_first = random.random() < 0.5

    def row(name, values, unit, normal, factor=1, decimals=1):
        low, high, *results = (f"{each * factor:.{decimals}f}".replace(".", point) for each in (*normal, *values))
        reference = f"<{high}" if normal[0] == 0 and dash == "-" else f"{low}{dash}{high}"
        results = results if newest_first else results[::-1]
        cells = {"value": gap.join(results) + flag, "unit": unit, "reference": bracket.format(reference)}
        return gap.join([name + code, *(cells[column] for column in columns)])

    truth, rows = {}, [row(name, [value] * samples, unit, (1, 500)) for name, value, unit in OTHERS]
    for name in NAMES:
        values = random.sample([each for each in range(*DRAWN_FROM[name]) if each not in NORMAL[name]], samples)
        unit, factor, decimals = random.choice(UNITS[name])
        truth[name] = values[0]
        rows.append(row(random.choice(NAMES[name]), values, unit, NORMAL[name], factor, decimals))
    return "\n".join([*random.sample(HEADS, 2), *random.sample(rows, len(rows))]), truth


def test_in_any_layout_the_printed_value_is_proposed_or_offered_and_no_other_is_proposed():
    random, proposed = Random(1), 0
    for _ in range(300):
        text, truth = drawn_report(random)
        lines = read_report(CATALOGUE, text)
        assert {line.finding.name for line in lines} == set(truth), text
        for line in lines:
            offered = [each.value for each in ([line.reading] if line.reading else line.candidates)]
            assert truth[line.finding.name] in offered, text
            proposed += bool(line.reading)
    assert proposed > 0.95 * 900


def test_of_two_columns_of_results_neither_is_proposed():
    random = Random(2)
    for _ in range(150):
        text, truth = drawn_report(random, samples=2)
        for line in read_report(CATALOGUE, text):
            assert line.reading is None, text
            assert truth[line.finding.name] in [each.value for each in line.candidates], text


def test_any_shuffle_of_real_pieces_gives_lines_or_a_message():
    random = Random(3)
    pieces = re.findall(r"\S+\s?", "".join(text for _read, text in LAYOUTS.values()))
    pieces += ["9" * 400, "1e999 ", "99/99/9999 ", "25:61 ", "\0", "٣٨ ", "İ", "1.2.3.4 ", "0 ", "<0 ", "OBX|"] * 9
    for _ in range(500):
        text = "".join(random.choices(pieces, k=random.randint(1, 40)))
        try:
            lines = read_report(CATALOGUE, text)
        except InputError:
            continue
        assert all(bool(line.reading) != bool(line.doubt) for line in lines), text
        proposed = [line.finding.name for line in lines if line.reading]
        assert len(proposed) == len(set(proposed)), text


def test_columns_that_cannot_be_matched_say_so_for_each_finding():
    lines = read_report(CATALOGUE, LAYOUTS["columns that have lost an empty cell"][1])
    assert [(line.finding.name, "side by side" in line.doubt) for line in lines] == [
        ("leukocytes", True),
        ("crp", True),
    ]
