import re
import shlex

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_each_hazards_test_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/hazards.md").read_text(encoding="utf-8")))
    sources = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert named
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    targets = {
        page: {(page.parent / link).resolve() for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))}
        for page in PAGES
    }
    assert [(page.name, link) for page, links in targets.items() for link in links if not link.exists()] == []
    assert set(PAGES[1:]) - targets[PAGES[0]] == set()


@pytest.mark.slow
def test_the_readmes_diagnoses_run(lexmed):
    commands = re.findall(r"^\.venv/bin/lexmed (diagnose [^#\n]*)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        result = lexmed(*(ROOT / word if word.startswith("examples/") else word for word in shlex.split(command)))
        assert result.returncode == 0, result.stderr
        assert "operation" in result.stdout.lower()
