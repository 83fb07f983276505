"""Reading knowledge in every released format. Format 1 implied much of the medicine, so its reader lives here."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from knowledge.base.catalogue import HOME, SINGLE, STAY, Catalogue
from knowledge.base.files import FORMAT, read_base, toml_of, write_base
from knowledge.base.knowledge_base import KnowledgeBase

_FOLDER = Path(__file__).parent
_IMPLIED = tomllib.loads((_FOLDER / "implied.toml").read_text(encoding="utf-8"))
_ACTION_LISTS = ("withholds", "when_advised")

Record = dict[str, Any]


def read_as_stored(files: Mapping[str, str]) -> KnowledgeBase:
    """It advises exactly as it did in the release that stored it."""
    return read_base(_upgraded(files) if _is_format_1(files) else files)


def read_for_editing(files: Mapping[str, str]) -> KnowledgeBase:
    """As stored, except that the guards of format 1 withhold dispositions."""
    return _with_dispositions(read_as_stored(files)) if _is_format_1(files) else read_base(files)


def read_import(files: Mapping[str, str], whole: bool, live: KnowledgeBase) -> KnowledgeBase:
    """Loose files take the place of their namesakes in `live`. They state no format, so their shape has to tell."""
    if whole:
        return read_for_editing(files)
    guards = _tables(toml_of(files, "guards.toml"), "guards")
    named = [
        name for guard in guards for key in _ACTION_LISTS if isinstance(guard.get(key), list) for name in guard[key]
    ]
    is_old = {
        "knowledge.toml": _is_format_1(files),
        "findings.toml": "dispositions" not in toml_of(files, "findings.toml"),
        "guards.toml": any(name in live.catalogue.action_names for name in named),
    }
    old = {path: text for path, text in files.items() if is_old.get(path)}
    base = read_base({**write_base(live), **files, **{path: _upgraded(old)[path] for path in old}})
    return _with_dispositions(base) if "guards.toml" in old else base


def _is_format_1(files: Mapping[str, str]) -> bool:
    return toml_of(files, "knowledge.toml").get("format") == 1


def _upgraded(files: Mapping[str, str]) -> dict[str, str]:
    records = {path: toml_of(files, path) for path in ("knowledge.toml", "findings.toml", "guards.toml")}
    records["knowledge.toml"]["format"] = FORMAT
    _complete_catalogue(records["findings.toml"])
    for guard in _tables(records["guards.toml"], "guards"):
        for key in _ACTION_LISTS:
            if isinstance(guard.get(key), list):
                guard[key] = [f"{SINGLE}{name}" for name in guard[key]]
    checks = tomllib.loads((_FOLDER / "checks.toml").read_text(encoding="utf-8"))
    outcomes = [outcome.get("name") for outcome in _tables(records["findings.toml"], "outcomes")]
    checks["shares"] = {name: share for name, share in checks["shares"].items() if name in outcomes}
    rewritten = {path: tomli_w.dumps(record) for path, record in records.items() if path in files}
    return {"checks.toml": tomli_w.dumps(checks), **files, **rewritten}


def _tables(record: Record, key: str) -> list[Record]:
    """Whatever has another shape is left for the reader to refuse."""
    items = record.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _complete_catalogue(catalogue: Record) -> None:
    catalogue |= _IMPLIED["catalogue"] | catalogue
    known = {group["name"]: group for group in _IMPLIED["outcome_groups"]}
    groups = catalogue.setdefault("outcome_groups", {name: group["members"] for name, group in known.items()})
    if isinstance(groups, dict):
        catalogue["outcome_groups"] = [
            known.get(name, {"name": name, "labels": {"en": name}}) | {"members": members}
            for name, members in groups.items()
        ]
    for action in _tables(catalogue, "actions"):
        action.setdefault("disposition", STAY)
    for finding in _tables(catalogue, "findings"):
        name, options = str(finding.get("name")), _tables(finding, "options")
        states = [option.get("name") for option in options] or ["yes", "no"]
        implied = _IMPLIED["findings"].get(name, {})
        # A site may have given the finding other options, of which nothing is known.
        same_options = all(state in states for state in implied.get("for_life", ()))
        finding |= (implied if same_options else {"lasts": True}) | finding
        for option in options:
            option |= _IMPLIED["options"].get(name, {}).get(str(option.get("name")), {})


def _with_dispositions(base: KnowledgeBase) -> KnowledgeBase:
    guards = (
        replace(
            g, withholds=_widened(base.catalogue, g.withholds), when_advised=_widened(base.catalogue, g.when_advised)
        )
        for g in base.guards
    )
    return replace(base, guards=tuple(guards))


def _widened(catalogue: Catalogue, names: tuple[str, ...]) -> tuple[str, ...]:
    """One of several ways to stay or to operate may have been singled out on purpose. One way home cannot be."""
    named = {action.name for action in catalogue.actions_in(names)}

    def meant(name: str) -> str:
        if not name.startswith(SINGLE):
            return name
        disposition = catalogue.action(name.removeprefix(SINGLE)).disposition
        members = {action.name for action in catalogue.actions_in([disposition])}
        shipped = members.intersection(_IMPLIED["shipped_actions"].get(disposition, ()))
        return disposition if disposition == HOME or (shipped or members) <= named else name

    return tuple(dict.fromkeys(map(meant, names)))
