from io import BytesIO

import numpy as np
import pytest

from knowledge.appendicitis import shipped_base
from knowledge.tables import read_table


def table(text):
    return read_table(BytesIO(text.encode()), shipped_base().catalogue)


def test_a_neutrophil_count_is_converted_or_questioned_as_on_the_form():
    found = table("neutrophils,leukocytes\n80,13\n10.4 /nl,13\n10400,13\n10.4,13\n10.4,7\n10.4 %,13\n10.4 /nl,\n")
    assert np.array_equal(found.cases.values["neutrophils"], [80, 80, 80, np.nan, 10.4, 10.4, np.nan], equal_nan=True)
    ambiguous, alone = found.problems
    assert (ambiguous.row, alone.row) == (5, 8)
    assert "a percentage or a count" in ambiguous.message
    assert "needs an exact value" in alone.message


@pytest.mark.parametrize(
    "text",
    [
        "neutrophils (10^9/L),leukocytes\n10.4,13\n",
        "Neutrophile [/µl];Leukozyten\n10400;13\n",
        "neutrophils,leukocytes\nG/l,G/l\n10.4,13\n",
        "neutrophils,unit,leukocytes\n10.4,/nl,13\n",
        "neutrophils (10^9/L),neutrophils (%),leukocytes\n10.5,80,13\n",
    ],
)
def test_a_column_of_counts_is_converted_unless_the_percentage_stands_beside_it(text):
    found = table(text)
    assert (found.cases.values["neutrophils"].tolist(), found.problems) == ([80], ())


def test_a_count_that_cannot_be_is_a_problem_and_no_percentage():
    above, below = table("neutrophils (10^9/L),leukocytes\n80,13\n0.01,13\n").problems
    assert "is more than the value" in above.message
    assert "out of range" in below.message


def test_a_column_that_says_percent_is_believed():
    found = table("neutrophils (%),leukocytes\n10.4,13\n")
    assert (found.cases.values["neutrophils"].tolist(), found.problems) == ([10.4], ())


def test_a_row_whose_findings_contradict_each_other_is_a_problem():
    (problem,) = table("sex,pregnant,age\nf,yes,30\nm,yes,30\nm,no,30\n").problems
    assert str(problem) == "Row 3: “Pregnant: yes” and “Sex: male” contradict each other. Correct one of them."
