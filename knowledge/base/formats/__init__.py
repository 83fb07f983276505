"""Reading knowledge in every released format. Each old format has one step that rewrites its files in the next."""

from collections.abc import Mapping
from dataclasses import replace

import tomli_w

from knowledge.base.files import FORMAT, read_base, toml_of, write_base
from knowledge.base.formats import format1, format2
from knowledge.base.knowledge_base import KnowledgeBase

HEAD = "knowledge.toml"
_STEPS = {1: format1.upgrade, 2: format2.upgrade}


def read_as_stored(files: Mapping[str, str]) -> KnowledgeBase:
    """Return a base that advises exactly as these files did in the release that stored them."""
    if _format_of(files) != 1:
        return read_base(_upgraded(files))
    base = read_base({"checks.toml": "prevalence = 0.5", **_upgraded(files)})
    checks = format1.CHECKS.fitted_to(base.catalogue)
    return replace(base, checks=checks, laws=format2.only_law(checks.ordered))


def read_for_editing(files: Mapping[str, str]) -> KnowledgeBase:
    """Return the base as stored, except that guards of format 1 withhold dispositions instead of single actions."""
    base = read_as_stored(files)
    return format1.with_dispositions(base) if _format_of(files) == 1 else base


def read_import(files: Mapping[str, str], whole: bool, live: KnowledgeBase) -> KnowledgeBase:
    """Return the base that imported files make.

    Unless they are a `whole` base, they replace the files of the same names in `live`. Such loose files are read in the
    current format, unless a knowledge.toml among them states another.
    """
    if whole:
        return read_for_editing(files)
    base = read_base(write_base(live) | _upgraded(files))
    return format1.with_dispositions(base) if _format_of(files) == 1 and "guards.toml" in files else base


def _format_of(files: Mapping[str, str]) -> object:
    return toml_of(files, HEAD).get("format")


def _upgraded(files: Mapping[str, str]) -> dict[str, str]:
    stated = _format_of(files)
    if not isinstance(stated, int) or stated not in _STEPS:
        return dict(files)
    records = {path: toml_of(files, path) for path in files if path.endswith(".toml")}
    for number in range(stated, FORMAT):
        _STEPS[number](records)
    records[HEAD]["format"] = FORMAT
    return {**files, **{path: tomli_w.dumps(record) for path, record in records.items()}}
