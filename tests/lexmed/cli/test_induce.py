import json

import pytest

from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import Knowledge
from knowledge.engine import parse
from lexmed.cli import induce, main
from tests.knowledge.learning.drawn import asker

HEADER = "Rebound,leukocytes,outcome\n"
ROWS = [
    *["yes,16000,inflamed\n"] * 160,
    *["no,?,inflamed\n"] * 40,
    *["yes,,no_appendicitis\n"] * 60,
    *["no,7,no_appendicitis\n"] * 240,
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """In this process, on tables given as text. Returns the exit status and the messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(induce, "current_knowledge", lambda: Knowledge(shipped_base(), None))

    def run(*tables, out="rules.pit"):
        names = [f"{number}.csv" for number in range(len(tables))]
        for name, text in zip(names, tables, strict=True):
            (tmp_path / name).write_text(text)
        status = main(["induce", *names, "--out", out])
        captured = capsys.readouterr()
        assert captured.out == ""
        return status, captured.err

    return run


def written(folder):
    return parse((folder / "rules.pit").read_text(encoding="utf-8"))


@pytest.mark.slow
def test_query_answers_from_the_file_as_the_cases_do(lexmed, tmp_path):
    (tmp_path / "cases.csv").write_text(HEADER + "".join(ROWS))
    assert lexmed("induce", "cases.csv", "--out", "rules.pit").returncode == 0
    asked = lexmed("query", "rules.pit", "--json", "--ask", "P([Bef4=inflamed] | [Losl2=yes])")
    assert json.loads(asked.stdout)[0]["probability"] == pytest.approx(160 / 220, abs=0.015)


def test_the_file_holds_only_what_the_cases_say(run, tmp_path):
    status, messages = run(HEADER + "".join(ROWS) + "yes,9,\n")
    rule_set = written(tmp_path)
    assert status == 0
    assert [variable.name for variable in rule_set.variables] == ["Bef4", "Losl2", "Leuko7"]
    assert {rule.origin for rule in rule_set.rules} == {"prior", "induced"}
    assert "Rows without an outcome, which were not counted: 1." in messages
    assert "say nothing of their findings: perforated." in messages
    assert "split as in the prior: negative, other." in messages


def test_splitting_a_table_by_outcome_or_giving_it_twice_changes_nothing(run, tmp_path):
    def numbers():
        return [(rule.event, rule.given, rule.low, rule.high, rule.counts) for rule in written(tmp_path).rules]

    run(HEADER + "".join(ROWS))
    whole = numbers()
    first, second = HEADER + "".join(ROWS[:200]), HEADER + "".join(ROWS[200:])
    assert "counted once" in run(first, second, first)[1]
    assert numbers() == whole


@pytest.mark.parametrize("rows", ["yes,13,perforated\n", ",,negative\n", "yes,13,appendicitis\nno,,appendicitis\n"])
def test_a_tiny_table_gives_a_file_that_fits_and_a_warning(run, tmp_path, rows):
    status, messages = run(HEADER + rows)
    assert status == 0
    assert "little more than a guess" in messages
    assert 0 < asker(written(tmp_path))("P([Bef4=other])") < 0.1


@pytest.mark.parametrize(
    ("table", "out", "message"),
    [
        (HEADER + "yes,13,\n", "rules.pit", "No case has a known outcome"),
        (HEADER + "maybe,13,inflamed\n", "rules.pit", "Row 2, column “Rebound”"),
        (HEADER + ROWS[0], "0.csv", "is one of the tables"),
        (HEADER + ROWS[0], "missing/rules.pit", "a folder that exists"),
    ],
)
def test_bad_input_is_named_and_overwrites_nothing(run, tmp_path, table, out, message):
    (tmp_path / "rules.pit").write_text("// earlier")
    status, messages = run(table, out=out)
    assert status == 1
    assert message in messages
    assert ((tmp_path / "rules.pit").read_text(), (tmp_path / "0.csv").read_text()) == ("// earlier", table)


@pytest.mark.slow
def test_the_regensburg_workbook_gives_its_own_frequencies(run, shared, tmp_path):
    table = str(shared / "data" / "regensburg.xlsx")
    assert main(["induce", table, "--mapping", "regensburg", "--out", "rules.pit"]) == 0
    ask = asker(written(tmp_path))
    assert ask("P([Bef4=perforated])") == pytest.approx(118 / 780, abs=0.001)
    assert ask("P([Sono2=yes] | [Bef4=inflamed])") == pytest.approx(0.91, abs=0.02)
