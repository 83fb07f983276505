import shutil

import pytest

from knowledge.appendicitis import fitted, shipped_base


@pytest.mark.parametrize(
    "module", ["engine/maxent/newton.py", "engine/tree.py", "base/scale.py", "learning/fitting.py"]
)
def test_cached_fits_are_not_served_after_the_code_that_made_them_changed(module, tmp_path, monkeypatch):
    shutil.copytree(fitted.PACKAGE, tmp_path / "knowledge", ignore=shutil.ignore_patterns("__pycache__", "locale"))
    monkeypatch.setattr(fitted, "PACKAGE", tmp_path / "knowledge")
    before = fitted._cache_key(shipped_base())
    with (fitted.PACKAGE / module).open("a", encoding="utf-8") as source:
        source.write("CHANGED = True\n")
    assert fitted._cache_key(shipped_base()) != before
