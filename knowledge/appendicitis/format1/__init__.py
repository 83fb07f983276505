"""Reading knowledge in every released format. Format 1 implied much of the medicine, so its reader lives here."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from knowledge.base.catalogue import KINDS, SINGLE, STAY, Catalogue
from knowledge.base.check_limits import CheckLimits
from knowledge.base.files import FORMAT, read_base, toml_of, write_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.toml_codec import from_record

_FOLDER = Path(__file__).parent
_IMPLIED = tomllib.loads((_FOLDER / "implied.toml").read_text(encoding="utf-8"))
_CHECKS = from_record(CheckLimits, tomllib.loads((_FOLDER / "checks.toml").read_text(encoding="utf-8")), "checks")
_ACTION_LISTS = ("withholds", "when_advised")

Record = dict[str, Any]


def read_as_stored(files: Mapping[str, str]) -> KnowledgeBase:
    """It advises exactly as it did in the release that stored it."""
    if not _is_format_1(files):
        return read_base(files)
    base = read_base({"checks.toml": "prevalence = 0.5", **files, **_upgraded(files)})
    return replace(base, checks=_CHECKS.fitted_to(base.catalogue))


def read_for_editing(files: Mapping[str, str]) -> KnowledgeBase:
    """As stored, except that the guards of format 1 withhold dispositions."""
    return _with_dispositions(read_as_stored(files)) if _is_format_1(files) else read_base(files)


def read_import(files: Mapping[str, str], whole: bool, live: KnowledgeBase) -> KnowledgeBase:
    """Loose files take the place of their namesakes in `live`. They state no format, so their shape has to tell."""
    if whole:
        return read_for_editing(files)
    current = write_base(live) | dict(files)
    if _is_format_1(files):
        current |= _upgraded({"knowledge.toml": files["knowledge.toml"]})
    if "dispositions" not in toml_of(current, "findings.toml"):
        current |= _upgraded({"findings.toml": current["findings.toml"]})
    actions = [action.get("name") for action in _tables(toml_of(current, "findings.toml"), "actions")]
    guards = toml_of(current, "guards.toml")
    if _single_out(guards, lambda name: name in actions and name not in KINDS):
        return _with_dispositions(read_base(current | {"guards.toml": tomli_w.dumps(guards)}))
    return read_base(current)


def _is_format_1(files: Mapping[str, str]) -> bool:
    return toml_of(files, "knowledge.toml").get("format") == 1


def _upgraded(files: Mapping[str, str]) -> dict[str, str]:
    records = {path: toml_of(files, path) for path in ("knowledge.toml", "findings.toml", "guards.toml")}
    records["knowledge.toml"] |= {"format": FORMAT, "evidence_weight": _IMPLIED["evidence_weight"]}
    _complete_catalogue(records["findings.toml"])
    _single_out(records["guards.toml"], lambda _name: True)
    return {path: tomli_w.dumps(record) for path, record in records.items() if path in files}


def _single_out(guards: Record, is_action: Callable[[Any], bool]) -> bool:
    """Mark the names of actions in the guards' lists as such, and say whether there were any."""
    lists = [
        guard[key] for guard in _tables(guards, "guards") for key in _ACTION_LISTS if isinstance(guard.get(key), list)
    ]
    found = any(is_action(name) for names in lists for name in names)
    for names in lists:
        names[:] = [f"{SINGLE}{name}" if is_action(name) else name for name in names]
    return found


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
    for outcome in _tables(catalogue, "outcomes"):
        outcome |= _IMPLIED["outcomes"].get(str(outcome.get("name")), {}) | outcome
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
    patients = (
        replace(
            p, forbidden=tuple(n.removeprefix(SINGLE) for n in _widened(base.catalogue, _singled(base, p.forbidden)))
        )
        for p in base.test_patients
    )
    return replace(base, guards=tuple(guards), test_patients=tuple(patients))


def _singled(base: KnowledgeBase, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(SINGLE + name if name in base.catalogue.action_names else name for name in names)


def _widened(catalogue: Catalogue, names: tuple[str, ...]) -> tuple[str, ...]:
    """A site's own action, or one of several shipped ones, was singled out on purpose."""
    named = {action.name for action in catalogue.actions_in(names)}

    def meant(name: str) -> str:
        if not name.startswith(SINGLE):
            return name
        disposition = catalogue.action(name.removeprefix(SINGLE)).disposition
        members = {action.name for action in catalogue.actions_in([disposition])}
        shipped = members.intersection(_IMPLIED["shipped_actions"].get(disposition, ()))
        return disposition if (shipped or members) <= named else name

    return tuple(dict.fromkeys(map(meant, names)))
