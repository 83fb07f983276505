import gzip
import json

import pytest

from lexmed.cli import main
from lexmed.cli import query as command

VARIABLES = "var A{y, n}, B{y, n};\n"
MODUS_PONENS = "P([A=y]) = 0.6;\nP([B=y] | [A=y]) = 0.3;\nQP([B=y]);\n"


@pytest.fixture
def query(tmp_path, monkeypatch, capsys):
    """Write each keyword as a .pit file, and return the command's status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*options, **files):
        for name, content in files.items():
            (tmp_path / f"{name}.pit").write_bytes(content if isinstance(content, bytes) else content.encode())
        return main(["query", *(f"{name}.pit" for name in files), *options]), *capsys.readouterr()

    return run


def test_the_real_command_answers_the_queries_in_a_file(lexmed, tmp_path):
    (tmp_path / "rules.pit").write_text(VARIABLES + MODUS_PONENS, encoding="utf-8")
    result = lexmed("query", "rules.pit", "--json", afresh=True)
    # On a busy machine even this fit takes the second after which progress is shown.
    assert (result.returncode, result.stderr.removeprefix("Fitting the rules …\n")) == (0, "")
    assert json.loads(result.stdout) == [{"query": "P([B=y])", "probability": pytest.approx(0.38)}]


def test_each_ask_is_answered_in_place_of_the_files_queries(query):
    result = query("--ask", "P([A=n])", "--ask", "QP([B=n]|[A=y]);", rules=VARIABLES + MODUS_PONENS)
    assert result == (0, "P([A=n]) = 0.4\nP([B=n] | [A=y]) = 0.7\n", "")


def test_bounds_stand_beside_the_answer(query):
    assert query("--bounds", rules=VARIABLES + MODUS_PONENS)[1] == "P([B=y]) = 0.38   entailed: [0.18, 0.58]\n"
    (answer,) = json.loads(query("--bounds", "--json", rules=VARIABLES + MODUS_PONENS)[1])
    assert answer["bounds"] == pytest.approx([0.18, 0.58])


def test_a_near_certainty_is_not_rounded_to_one(query):
    assert query(rules=VARIABLES + "P([A=y]) = 1e-8; QP([A=n]);")[1] == "P([A=n]) = 0.99999999\n"


def test_several_files_are_read_as_one_in_any_order(query):
    assert query(rules=MODUS_PONENS, variables=VARIABLES) == (0, "P([B=y]) = 0.38\n", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_file_saved_on_windows_gives_the_same_answer(query, encoding):
    text = f"// Größe\n{VARIABLES}{MODUS_PONENS}".replace("\n", "\r\n")
    assert query(rules=text.encode(encoding)) == (0, "P([B=y]) = 0.38\n", "")


def test_a_packed_file_gives_the_same_answer(query):
    assert query(rules=gzip.compress((VARIABLES + MODUS_PONENS).encode())) == (0, "P([B=y]) = 0.38\n", "")


def test_a_network_too_wide_for_one_tree_is_asked_as_it_was_downloaded(query, shared):
    answer = query(str(shared / "networks" / "munin1.bif.gz"), "--ask", "P([R_LNLT1_APB_DENERV=NO])")
    assert answer == (0, "P([R_LNLT1_APB_DENERV=NO]) = 1\n", "")


def test_few_rules_get_a_progress_line_once_they_take_long(query, monkeypatch):
    monkeypatch.setattr(command, "_QUIET_SECONDS", 0)
    assert query(rules=VARIABLES + "P([A=y]) = 0.7; P([A=y]) = 0.8;")[2].count("Fitting the rules") == 1


def test_a_conflict_prints_its_lines_and_fails(query):
    status, output, messages = query("--json", rules=VARIABLES + MODUS_PONENS + "P([B=y] | [A=y]) = 0.8;")
    assert (status, json.loads(output)) == (1, {"conflict": [3, 5]})
    assert "line 5: P([B=y] | [A=y]) = 0.8;" in messages


def test_a_conflict_between_files_names_them(query):
    status, output, messages = query("--json", rules=VARIABLES + MODUS_PONENS, mine="P([A=y]) = 0.1;")
    assert (status, json.loads(output)) == (1, {"conflict": [2, 1], "files": ["rules.pit", "mine.pit"]})
    assert "mine.pit, line 1: P([A=y]) = 0.1;" in messages


def test_rules_without_a_query_are_still_checked(query):
    status, output, messages = query(rules=VARIABLES + "P([A=y]) = 0.6;")
    assert (status, output) == (0, "")
    assert "consistent" in messages


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (VARIABLES + "P([A=yes]) = 0.6;", [], "rules.pit, line 2, column 6: A has no value “yes”"),
        (VARIABLES, ["--ask", "P([C=y])"], "--ask 'P([C=y])', line 1, column 4"),
        (VARIABLES + "P([A=y]) = 0; QP([B=y] | [A=y]);", [], "P([B=y] | [A=y]): Impossible evidence"),
        (VARIABLES, ["missing.pit"], "missing.pit"),
        ("", [], "no variable"),
        ("// Größe".encode("cp1252"), [], "not UTF-8"),
        (VARIABLES.encode("utf-16"), [], "not UTF-8"),
    ],
)
def test_bad_input_gives_a_message_and_no_number(query, content, options, words):
    status, output, messages = query(*options, rules=content)
    assert (status, output) == (1, "")
    assert words in messages


def test_an_exported_model_is_a_network_that_gives_the_same_answers(query):
    assert query("--export", "out.bif", rules=VARIABLES + MODUS_PONENS)[:2] == (0, "P([B=y]) = 0.38\n")
    assert query("out.bif", "--ask", "P([B=y])", "--bounds") == (0, "P([B=y]) = 0.38   entailed: [0.38, 0.38]\n", "")
    assert "by itself" in query("out.bif", rules=VARIABLES)[2]


def test_an_export_never_overwrites_its_source(query, tmp_path):
    assert query("--export", "rules.pit", rules=VARIABLES)[0] == 1
    assert (tmp_path / "rules.pit").read_text(encoding="utf-8") == VARIABLES


def test_the_knowledge_in_use_can_be_asked(lexmed, shipped):
    result = lexmed("query", "--knowledge", "--ask", "P([Bef4=inflamed] | [Losl2=yes])", "--json")
    expected = shipped.model.posterior("Bef4", {"Losl2": "yes"})[0]
    assert json.loads(result.stdout)[0]["probability"] == pytest.approx(expected)
    assert "shipped knowledge" in result.stderr


def test_something_to_ask_must_be_named(query):
    assert query()[0] == query("--knowledge", rules=VARIABLES)[0] == 1
