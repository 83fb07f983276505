"""The shipped mappings against pandas' own reading of the real cohorts."""

import io

import numpy as np
import pandas as pd
import pytest

from knowledge.appendicitis.mappings import find_mapping, recognise
from knowledge.errors import InputError
from knowledge.tables import read_table
from tests.knowledge.tables.saving import CATALOGUE, outcomes, read


def options(table, name):
    return np.array([*CATALOGUE.finding(name).states, ""])[table.cases.values[name]].tolist()


@pytest.fixture(scope="module")
def regensburg(shared):
    path = shared / "data" / "regensburg.xlsx"
    return read_table(path, CATALOGUE, find_mapping("regensburg")), pd.read_excel(path, engine="openpyxl")


@pytest.mark.slow
def test_every_regensburg_row_and_column_is_accounted_for(regensburg):
    table, frame = regensburg
    assert (len(table.cases), table.problems, table.notes) == (782, (), ())
    assert pd.Series(outcomes(table)).value_counts().to_dict() == {
        "inflamed": 345,
        "perforated": 118,
        "negative|other": 317,
        "": 2,
    }
    np.testing.assert_allclose(table.cases.values["temperature"], frame.Body_Temperature.replace(26.9, np.nan))
    np.testing.assert_allclose(table.cases.values["leukocytes"], frame.WBC_Count)
    assert options(table, "rebound") == frame.Contralateral_Rebound_Tenderness.fillna("").tolist()


def test_ultrasound_and_urine_count_only_where_they_were_reported(regensburg):
    table, frame = regensburg
    done = (frame.US_Performed == "yes") & frame.Appendix_on_US.notna()
    sign = (frame.Appendix_Diameter >= 6) | (frame.Target_Sign == "yes") | (frame.Surrounding_Tissue_Reaction == "yes")
    assert options(table, "ultrasound") == np.select([done & sign, done], ["yes", "no"], "").tolist()
    seen = frame.Appendix_on_US.mask(frame.Appendix_Diameter.notna(), "yes")
    assert options(table, "appendix_seen") == seen.where(done, "").tolist()
    assert options(table, "free_fluid") == frame.Free_Fluids.fillna("").tolist()
    urine = frame[["WBC_in_Urine", "RBC_in_Urine"]]
    expected = np.select([urine.isin(["+", "++", "+++"]).any(axis=1), (urine == "no").all(axis=1)], ["yes", "no"], "")
    assert options(table, "urine") == expected.tolist()


def test_regensburg_shuffled_into_a_german_csv_is_the_same_cohort(regensburg):
    table, frame = regensburg
    text = frame.sample(frac=1, random_state=1).to_csv(sep=";", decimal=",", index=False, float_format="%.10g")
    assert read(text, find_mapping("regensburg")).fingerprint == table.fingerprint


@pytest.mark.parametrize(
    ("file", "name", "separator", "degree"),
    [("app1.data", "lexmed", ",", 1), ("lexmed-unlabelled.data", "lexmed-unlabelled", r"\s+", 10)],
)
def test_lexmeds_files_are_recognised_and_read(shared, file, name, separator, degree):
    path = shared / "data" / file
    frame = pd.read_csv(path, header=None, sep=separator, comment="#", na_values="?")
    assert recognise(path, CATALOGUE).name == name
    table = read_table(path, CATALOGUE, find_mapping(name))
    assert (table.problems, table.notes) == ((), ())
    np.testing.assert_allclose(table.cases.values["temperature"], frame[12] / degree)
    np.testing.assert_allclose(table.cases.values["leukocytes"], frame[13] / 1000)
    assert options(table, "sex") == frame[1].map({1: "male", 2: "female"}).tolist()
    kinds = [frame[7] == 1, (frame[7] == 0) & (frame[6] == 1), (frame[7] == 0) & (frame[6] == 0)]
    assert options(table, "guarding") == np.select(kinds, ["general", "local", "none"], "").tolist()
    # The unlabelled file's last column is diabetes.
    assert outcomes(table).count("inflamed|perforated") == (274 if name == "lexmed" else 0)


def test_a_sparse_table_with_a_header_is_not_taken_for_a_layout_without_one():
    header = ",".join(finding.name for finding in CATALOGUE.findings[:16])
    text = header + "\n" + ("30" + "," * 15 + "\n") * 50
    assert recognise(io.BytesIO(text.encode()), CATALOGUE) is None


def test_an_unknown_mapping_is_refused_with_the_shipped_names():
    with pytest.raises(InputError, match="regensburg"):
        find_mapping("regensberg")
