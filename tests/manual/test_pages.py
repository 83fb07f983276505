import re
import shlex

import pytest

from knowledge.engine import fit, parse
from tests.manual.markdown import DOCS, PAGES, anchors, links, read
from tests.support.commands import ROOT

README = ROOT / "README.md"
SOURCES = ("accounts", "benchmarks", "diagnosis", "knowledge", "lexmed", "templates", "tests", ".ci")
SUFFIXES = (".py", ".toml", ".pit", ".po", ".html", ".yml", "")


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.is_file() and (not anchor or anchor in anchors(target))


def linked_from(*pages):
    return {(page.parent / link.partition("#")[0]).resolve() for page in pages for link in links(page)}


def test_every_link_and_picture_leads_to_a_file_and_its_heading():
    assert [(page.name, link) for page in PAGES for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page_and_some_page_shows_every_picture():
    assert set(PAGES) - linked_from(README) == {README}
    assert set((DOCS / "pictures").iterdir()) - linked_from(*PAGES) == set()


def test_every_page_that_the_source_names_exists():
    files = [*ROOT.iterdir(), *(path for folder in SOURCES for path in (ROOT / folder).rglob("*"))]
    texts = (path.read_bytes() for path in files if path.is_file() and path.suffix in SUFFIXES)
    named = {name.decode() for text in texts for name in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []


@pytest.mark.slow
def test_the_readmes_diagnoses_run(lexmed):
    commands = re.findall(r"^\.venv/bin/lexmed (diagnose [^#\n]*)", read(README), re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        result = lexmed(*(ROOT / word if word.startswith("examples/") else word for word in shlex.split(command)))
        assert result.returncode == 0, result.stderr
        assert "operation" in result.stdout.lower()


def test_the_readmes_figures_are_the_model_cards():
    def figures(page, row):
        line = next(line for line in read(page).replace("*", "").splitlines() if line.startswith(f"| {row}"))
        return [re.search(r"[\d.]+", cell)[0] for cell in line.split("|")[2:7]]

    for row in ("AIR", "Alvarado", "Image everyone"):
        assert figures(README, row) == figures(DOCS / "model-card.md", row)
    assert figures(README, "Lexmed") == figures(DOCS / "model-card.md", "Lexmed, step by step")


def test_the_worked_example_of_maximum_entropy_is_what_the_engine_answers():
    [text] = re.findall(r"(?s)```\n(.*?)```", read(DOCS / "how-it-works.md"))
    without_last_rule = re.sub(r".*Appendicitis=no.*", "", text)
    for rules, expected in ((without_last_rule, 30 / 60), (text, 30 / 42)):
        assert fit(parse(rules)).posterior("Appendicitis", {"Rebound": "yes"})[0] == pytest.approx(expected)
