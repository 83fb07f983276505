"""The German catalogues are complete, sound and compiled. `make translations` brings them up to date."""

import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from gettext import GNUTranslations
from io import BytesIO

import pytest
from django.utils import translation

from tests.support.commands import ROOT

PACKAGES = ("lexmed", "accounts", "diagnosis", "knowledge")
PLACEHOLDER = re.compile(r"%\(\w+\)[a-z]|%%|</?[a-z][^>]*>")

needs_gettext = pytest.mark.skipif(not shutil.which("xgettext"), reason="GNU gettext is not installed")
each_package = pytest.mark.parametrize("package", PACKAGES)


def source(root, package):
    return root / package / "locale" / "de" / "LC_MESSAGES" / "django.po"


def messages(compiled):
    """By message, or by message and number of the plural form. The header is left out."""
    return {key: text for key, text in GNUTranslations(BytesIO(compiled))._catalog.items() if key}


def shipped(package):
    return messages(source(ROOT, package).with_suffix(".mo").read_bytes())


def tool(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def compiled(path):
    return messages(tool("msgfmt", "--check-format", "--output-file=-", path))


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    """A copy of the product whose catalogues were merged with today's texts, as the Makefile does it."""
    copy = tmp_path_factory.mktemp("extracted")
    for folder in (*PACKAGES, "templates"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    command = re.search(r"lexmed (makemessages .*)", (ROOT / "Makefile").read_text(encoding="utf-8"))[1]
    tool(sys.executable, "-m", "lexmed", *shlex.split(command), "--settings=lexmed.settings", cwd=copy)
    return copy


@needs_gettext
@each_package
@pytest.mark.parametrize("state", ["--untranslated", "--only-fuzzy"])
def test_every_text_of_the_product_has_a_finished_translation(extracted, package, state):
    unfinished = tool("msgattrib", state, "--no-wrap", source(extracted, package)).decode()
    assert not re.findall(r'^msgid "(.+)"$', unfinished, re.MULTILINE), "Run `make translations` and translate these."
    assert not unfinished


@needs_gettext
@each_package
def test_no_catalogue_keeps_a_text_that_is_gone(extracted, package):
    assert not compiled(source(ROOT, package)).keys() - compiled(source(extracted, package)).keys()


@needs_gettext
@each_package
def test_the_compiled_catalogue_is_up_to_date(package):
    assert shipped(package) == compiled(source(ROOT, package)), "Run `make translations`."


@each_package
def test_a_translation_keeps_the_placeholders_and_markup(package):
    for key, text in shipped(package).items():
        english = key if isinstance(key, str) else key[0]
        assert sorted(PLACEHOLDER.findall(text)) == sorted(PLACEHOLDER.findall(english)), english


def test_a_text_has_one_translation_in_all_catalogues():
    """The site merges the catalogues and the command does not, so they would disagree otherwise."""
    versions = defaultdict(set)
    for package in PACKAGES:
        for key, text in shipped(package).items():
            versions[key].add(text)
    assert not {key: texts for key, texts in versions.items() if len(texts) > 1}


@each_package
def test_the_site_reads_every_catalogue(package):
    singular = {key: text for key, text in shipped(package).items() if isinstance(key, str)}
    with translation.override("de"):
        assert {key: translation.gettext(key) for key in singular} == singular


def test_the_command_advises_in_german(lexmed):
    done = lexmed("diagnose", "age=23", "pain_rlq=ja", "leukocytes=13,5", env={"LEXMED_LANGUAGE": "de"})
    assert "Befunde, wie gelesen" in done.stdout
    assert re.search(r"Appendizitis: \d+\u00a0%", done.stdout)
    assert "13,5" in done.stdout
