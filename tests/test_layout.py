"""What import-linter cannot hold about the layout."""

import ast

import pytest

from knowledge.appendicitis import shipped_base
from tests.support.commands import ROOT

WITHOUT_MEDICINE = ("base", "changes", "clinical", "drawing", "engine", "evaluation", "learning", "tables")


@pytest.mark.parametrize("package", WITHOUT_MEDICINE)
def test_no_package_below_django_names_an_outcome_or_an_action(package):
    catalogue = shipped_base().catalogue
    names = {*catalogue.outcome_names, *catalogue.action_names, catalogue.outcome_variable, "no_appendicitis"}
    found = [
        (path.name, node.value)
        for path in (ROOT / "knowledge" / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in names
    ]
    # It is also a way to type “no”.
    assert set(found) <= {("catalogue.py", "negative")}
