import asyncio
import io
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import lexmed
from lexmed import frames
from lexmed.cli import diagnose_table, evaluate, main
from tests.support.commands import ROOT

EXAMPLES = ROOT / "examples" / "patients.csv"


@pytest.fixture(autouse=True)
def fitted(shipped, monkeypatch):
    monkeypatch.setattr(frames, "_shipped", lambda: shipped)
    for command in (diagnose_table, evaluate):
        monkeypatch.setattr(command, "current_knowledge", lambda: shipped)


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.convert_dtypes, lambda f: f.astype("category")])
def test_a_frame_gets_what_the_command_gives_its_file(convert, capsys, shipped):
    costs = list(shipped.base.cost_matrices)[-1]
    assert main(["diagnose", "--file", str(EXAMPLES), "--prior", "0.2", "--costs", costs]) == 0
    expected = pd.read_csv(io.StringIO(capsys.readouterr().out))
    frame = convert(pd.read_csv(EXAMPLES))
    frame.index = expected.index = pd.Index([7, 3] * 40, name="ward")
    before = frame.copy()
    advice = lexmed.diagnose(frame, costs, np.float64(0.2))
    pd.testing.assert_frame_equal(advice.astype(object), expected.astype(object))
    pd.testing.assert_frame_equal(frame, before)
    assert (advice["appendicitis"].dtype, advice["crp"].dtype) == (float, float)


def test_cells_mean_what_they_show_whatever_their_type():
    frame = pd.DataFrame(
        {
            "temperature": np.array([38.1, np.nan, 37.4], dtype=np.float32),
            "rebound": [True, pd.NA, 0.0],
            "nausea": pd.array([False, None, True], dtype="boolean"),
            "pain_hours": pd.to_timedelta(["36h", None, "90min"]),
            "age": [1.125, None, 23],
            "CRP (mg/dl)": ["<0,5", np.nan, 2],
        }
    )
    advice = lexmed.diagnose(frame)
    read = advice[["temperature", "rebound", "nausea", "pain_hours", "age", "crp"]]
    assert read.iloc[0].tolist() == [38.1, "yes", "no", 36, 1.125, "<5"]
    assert read.iloc[2].tolist() == [37.4, "no", "yes", 1.5, 23, 20]
    assert (read.iloc[1].isna().all(), advice["error"].isna().all(), advice["id"].tolist()) == (True, True, list("012"))


def test_every_row_keeps_its_place_and_what_was_not_read_is_warned_of():
    frame = pd.DataFrame({"id": ["a", None, "c", "Mean", None], "age": [23, None, 375, 25, None], "ward": None})
    with pytest.warns(lexmed.TableWarning, match=r"(?s)“ward”.*“Mean”.*Row 3, column “age”") as caught:
        advice = lexmed.diagnose(frame)
    assert advice["error"].notna().tolist() == [False, False, True, True, False]
    assert advice["recommendation"].notna().tolist() == [True, False, False, False, False]
    assert caught[0].filename == __file__


def test_a_header_of_two_levels_gives_its_units():
    frame = pd.DataFrame([[23, 12]], columns=pd.MultiIndex.from_tuples([("age", "years"), ("crp", "mg/dl")]))
    assert lexmed.diagnose(frame)["crp"].tolist() == [120]


def test_an_empty_frame_gives_an_empty_frame():
    advice = lexmed.diagnose(pd.DataFrame({"age": []}))
    assert (len(advice), "appendicitis" in advice) == (0, True)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"height": [170]}, {}, "No column is named"),
        ({"temperature": [38, 99]}, {}, "holds 99"),
        ({"age": [23]}, {"prior": 25}, "0.001 to 0.999"),
        ({"age": [23]}, {"costs": "none"}, "no cost matrix"),
    ],
)
def test_what_cannot_be_used_raises(columns, options, cause):
    with pytest.raises(lexmed.InputError, match=cause):
        lexmed.diagnose(pd.DataFrame(columns), **options)


@pytest.mark.slow
def test_an_evaluation_is_the_commands(capsys):
    assert main(["evaluate", str(EXAMPLES), "--json", "--no-rivals", "--without", "crp", "--folds", "2"]) == 0
    report = lexmed.evaluate(pd.read_csv(EXAMPLES), rivals=False, without="crp", folds=2)
    assert json.loads(json.dumps(report.to_json())) == json.loads(capsys.readouterr().out)
    with pytest.raises(lexmed.InputError, match="Row 1, column “age”"):
        lexmed.evaluate(pd.DataFrame({"age": ["old"], "outcome": ["other"]}))


def test_the_published_knowledge_is_used_only_on_request(published, transactional_db, monkeypatch):
    async def in_a_notebook():
        return lexmed.diagnose(frame, published=True)

    frame = pd.DataFrame({"age": [23]})
    monkeypatch.setenv("DATABASE_URL", "that of the tests")
    with ThreadPoolExecutor(1) as thread:  # a browser test may have left its own event loop in this one
        advice = thread.submit(asyncio.run, in_a_notebook()).result()
    assert (advice.attrs["knowledge"], lexmed.diagnose(frame).attrs["knowledge"]) == ("1", "shipped")


def test_the_examples_in_the_manual_run(capsys):
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"))
    exec("\n".join(examples), {})
    assert "recommendation" in capsys.readouterr().out


def test_importing_loads_no_library_and_the_functions_no_django():
    script = """import sys, lexmed
assert not {"numpy", "pandas", "knowledge"} & set(sys.modules)
lexmed.diagnose
assert "django" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_findings_in_the_index_are_read():
    frame = pd.DataFrame({"age": [23, 70], "sex": ["male", "female"], "crp": [48, 2]})
    indexed = frame.set_index(["sex", "age"])
    assert lexmed.diagnose(indexed)["appendicitis"].tolist() == lexmed.diagnose(frame)["appendicitis"].tolist()
    assert indexed.columns.tolist() == ["crp"]


def test_rows_that_the_index_calls_summaries_get_no_advice():
    frame = pd.DataFrame({"age": [23, 70], "crp": [48, 2]})
    with pytest.warns(lexmed.TableWarning, match="left out: 3 .“mean”., 4"):
        advice = lexmed.diagnose(pd.concat([frame, frame.agg(["mean", "max"])]))
    assert advice["appendicitis"].notna().tolist() == [True, True, False, False]


def test_a_joined_redcap_row_says_where_its_advice_is():
    text = "record_id,redcap_repeat_instrument,age,crp\n7,,23,\n8,,31,\n7,labs,,48\n"
    with pytest.warns(frames.TableWarning, match="REDCap"):
        advice = lexmed.diagnose(pd.read_csv(io.StringIO(text)).set_axis(["a", "b", "c"]))
    assert advice.loc["c", "error"] == "This row continues a REDCap record. Its values are in the advice at index a."
    assert (advice.loc["a", "crp"], advice.loc["c", "id"]) == (48, "7")
