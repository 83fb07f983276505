"""Translation for the layers that run without Django.

They read the same compiled catalogues as the site, which tells this module the language of each request.
"""

import gettext as stdlib_gettext
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "de")

Labels = Mapping[str, str]
"""One text in each language, by language code."""

_folders = [Path(__file__).parent / "locale"]


def _from_environment() -> str | None:
    return os.environ.get("LEXMED_LANGUAGE")


_source: Callable[[], str | None] = _from_environment
_overridden: ContextVar[str | None] = ContextVar("language", default=None)


def follow(source: Callable[[], str | None]) -> None:
    """Ask `source` for the current language from now on."""
    global _source
    _source = source


def add_catalogue(folder: Path) -> None:
    if folder not in _folders:
        _folders.append(folder)
        _translations.cache_clear()


def language() -> str:
    return _overridden.get() or _supported(_source() or "en")


def _supported(code: str) -> str:
    code = code[:2].lower()
    return code if code in LANGUAGES else "en"


@contextmanager
def override(code: str) -> Iterator[None]:
    token = _overridden.set(_supported(code))
    try:
        yield
    finally:
        _overridden.reset(token)


@cache
def _translations(code: str) -> stdlib_gettext.NullTranslations:
    chain = stdlib_gettext.NullTranslations()
    for folder in _folders:
        chain.add_fallback(stdlib_gettext.translation("django", folder, [code], fallback=True))
    return chain


def gettext(message: str) -> str:
    return _translations(language()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations(language()).ngettext(singular, plural, count)


def gettext_noop(message: str) -> str:
    """Mark a text for the catalogue where it is defined; translate it where it is shown."""
    return message


def in_quotes(text: str) -> str:
    return gettext("“%(text)s”") % {"text": text}


def pick(labels: Labels) -> str:
    """The label in the current language. An admin may have written only one."""
    return labels.get(language()) or next((text for text in labels.values() if text), "")
