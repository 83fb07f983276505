"""The reference says what the product does. `make docs` writes its generated tables anew."""

import re
from functools import partial

from knowledge import i18n
from tests.manual import knowledge_tables, program_tables
from tests.manual.markdown import DOCS, GENERATED, PAGES, read
from tests.support.commands import ROOT

PACKAGES = ("accounts", "diagnosis", "knowledge", "lexmed")


def test_the_generated_tables_are_up_to_date(shipped, pytestconfig, monkeypatch):
    for variable in documented_variables():
        monkeypatch.delenv(variable, raising=False)
    unused = {write.__name__: partial(write, shipped) for write in knowledge_tables.TABLES}
    unused |= {write.__name__: write for write in program_tables.TABLES}

    def written(part):
        opening, name, closing = part.groups()
        return f"{opening}\n{unused.pop(name)()}\n\n{closing}"

    with i18n.override("en"):
        wanted = {page: GENERATED.sub(written, read(page)) for page in PAGES}
    assert not unused
    outdated = [page for page in PAGES if read(page) != wanted[page]]
    if pytestconfig.getoption("--write-docs"):
        for page in outdated:
            page.write_text(wanted[page], encoding="utf-8", newline="\n")
    else:
        assert not outdated, "Run `make docs`, or only: pytest tests/manual/test_reference.py --write-docs"


def documented_variables():
    """Return each variable of the environment with its default, as docs/operations.md lists them."""
    return dict(re.findall(r"(?m)^\| `([A-Z_]+)` \| ([^|]*)\|", read(DOCS / "operations.md")))


def test_every_variable_of_the_environment_is_listed_with_its_default():
    source = "\n".join(read(path) for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    # Only `lexmed demo` sets the first, and the second is a Django setting.
    internal = {"LEXMED_DEMO", "LEXMED_VERSION"}
    named = set(re.findall(r'"(LEXMED_[A-Z_]*[A-Z]|DATABASE_URL|BROKER_URL)"', source)) - internal
    listed = documented_variables()
    assert named - set(listed) == set()
    assert [name for name in listed if name not in named and not name.startswith("LEXMED_OIDC_")] == []
    defaults = dict(re.findall(r'environ\.get\("(LEXMED_\w+)"(?:, |\) or )"([^"]+)"', source))
    assert defaults
    assert {name: listed[name].strip("` ") for name in defaults} == defaults


def test_each_hazards_test_exists():
    named = set(re.findall(r"`(test_\w+)`", read(DOCS / "hazards.md")))
    sources = " ".join(read(path) for path in (ROOT / "tests").rglob("test_*.py"))
    assert named
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()
