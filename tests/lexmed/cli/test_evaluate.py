import json

import pytest

from lexmed.cli import evaluate, main

TABLE = "age,leukocytes,outcome\n23,15,inflamed\n30,7,negative\n"


@pytest.fixture
def run(shipped, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(evaluate, "current_knowledge", lambda: shipped)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(TABLE)
    return lambda *arguments: (main(["evaluate", *map(str, arguments)]), *capsys.readouterr())


def test_the_same_table_twice_counts_once(run):
    status, output, messages = run("a.csv", "a.csv")
    assert (status, "used once" in messages) == (0, True)
    assert output.startswith("Lexmed as it is (too few to tell): AUROC 1.000 on 2 patients")
    assert "Too few to tell" in output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--without ultrasond", "Did you mean “ultrasound”"),
        ("--blank 33", "such as 0.33"),
        ("--folds 1", "2 to 20 folds"),
        ("--counted ward", "no cohort “ward”"),
        ("--html a.csv", "one of the tables"),
        ("--html nowhere/a.html", "folder that exists"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(run, options, cause):
    status, output, messages = run("a.csv", *options.split())
    assert (status, output, cause in messages) == (1, "", True)


@pytest.mark.parametrize(("column", "value"), [("physician_estimate", "80"), ("archive:own_estimate", "0.8")])
def test_estimates_may_be_percentages_or_the_archives_shares(run, tmp_path, column, value):
    (tmp_path / "b.csv").write_text(f"age,{column},outcome\n23,{value},inflamed\n")
    physicians = json.loads(run("b.csv", "--json")[1])["sections"][0]["contenders"][-1]
    assert (physicians["name"], physicians["brier"]) == ("physicians", pytest.approx(0.04))


def test_synthetic_patients_can_be_evaluated_but_not_learned_from(run, lexmed, tmp_path):
    (tmp_path / "b.csv").write_text("age,archive:synthetic,outcome\n23,yes,inflamed\n")
    status, _output, messages = run("b.csv", "--html", "b.html")
    assert (status, "synthetic patients" in messages) == (0, True)
    assert "b.csv: It holds synthetic patients" in (tmp_path / "b.html").read_text(encoding="utf-8")
    refused = lexmed("induce", "b.csv", "--out", "rules.pit")
    assert (refused.returncode, "Nothing is learned" in refused.stderr) == (1, True)


@pytest.mark.slow
def test_a_shipped_cohort_is_headlined_by_cross_validation(run, shared):
    table = shared / "data" / "app1.data"
    report = json.loads(run(table, "--mapping", "lexmed", "--folds", "2", "--no-rivals", "--json")[1])
    assert (report["headline"], report["counted_in"], report["pooled"]) == (
        "cross_validated",
        ["lexmed"],
        ["regensburg"],
    )
    areas = {each["name"]: each["auroc"] for each in report["sections"][0]["contenders"]}
    assert 0.75 < areas["cross_validated"] < areas["in_sample"]
