"""From format 1 to format 2. Format 1 left much to defaults and to code, which the files beside this one supply."""

import tomllib
from dataclasses import replace
from pathlib import Path

from knowledge.base.catalogue import SINGLE, STAY, Catalogue
from knowledge.base.check_limits import CheckLimits
from knowledge.base.formats.records import Record, Records, tables
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.toml_codec import from_record

_IMPLIED, _CHECKS = (
    tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    for name in ("format1_implied.toml", "format1_checks.toml")
)
CHECKS: CheckLimits = from_record(CheckLimits, _CHECKS, "checks")


def upgrade(records: Records) -> None:
    """Rewrite the records in place."""
    records["knowledge.toml"]["evidence_weight"] = _IMPLIED["evidence_weight"]
    _complete_catalogue(records.get("findings.toml", {}))
    for guard in tables(records.get("guards.toml", {}), "guards"):
        for key in ("withholds", "when_advised"):
            if isinstance(guard.get(key), list):
                guard[key] = [f"{SINGLE}{name}" for name in guard[key]]


def _complete_catalogue(catalogue: Record) -> None:
    """Fill in what format 1 implied. `record |= defaults | record` adds the defaults and keeps what is stated."""
    catalogue |= _IMPLIED["catalogue"] | catalogue
    known = {group["name"]: group for group in _IMPLIED["outcome_groups"]}
    groups = catalogue.setdefault("outcome_groups", {name: group["members"] for name, group in known.items()})
    if isinstance(groups, dict):
        catalogue["outcome_groups"] = [
            known.get(name, {"name": name, "labels": {"en": name}}) | {"members": members}
            for name, members in groups.items()
        ]
    for outcome in tables(catalogue, "outcomes"):
        outcome |= _IMPLIED["outcomes"].get(str(outcome.get("name")), {}) | outcome
    for action in tables(catalogue, "actions"):
        action.setdefault("disposition", STAY)
    for finding in tables(catalogue, "findings"):
        name, options = str(finding.get("name")), tables(finding, "options")
        states = [option.get("name") for option in options] or ["yes", "no"]
        implied = _IMPLIED["findings"].get(name, {})
        # A site may have given the finding other options, of which nothing is known.
        same_options = all(state in states for state in implied.get("for_life", ()))
        finding |= (implied if same_options else {"lasts": True}) | finding
        for option in options:
            option |= _IMPLIED["options"].get(name, {}).get(str(option.get("name")), {})


def with_dispositions(base: KnowledgeBase) -> KnowledgeBase:
    """Return the base with its guards and test patients naming dispositions, where they named all their actions."""
    catalogue = base.catalogue
    guards = (
        replace(
            guard, withholds=_widened(catalogue, guard.withholds), when_advised=_widened(catalogue, guard.when_advised)
        )
        for guard in base.guards
    )
    patients = []
    for patient in base.test_patients:
        # A test patient names an action without the prefix that guards use.
        prefixed = tuple(SINGLE + name if name in catalogue.action_names else name for name in patient.forbidden)
        forbidden = tuple(name.removeprefix(SINGLE) for name in _widened(catalogue, prefixed))
        patients.append(replace(patient, forbidden=forbidden))
    return replace(base, guards=tuple(guards), test_patients=tuple(patients))


def _widened(catalogue: Catalogue, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names with an action replaced by its disposition, if all shipped actions of that are named.

    Where only some of them are named, or only a site's own action, that is taken to be on purpose.
    """
    named = {action.name for action in catalogue.actions_in(names)}

    def meant(name: str) -> str:
        if not name.startswith(SINGLE):
            return name
        disposition = catalogue.action(name.removeprefix(SINGLE)).disposition
        members = {action.name for action in catalogue.actions_in([disposition])}
        shipped = members.intersection(_IMPLIED["shipped_actions"].get(disposition, ()))
        return disposition if (shipped or members) <= named else name

    return tuple(dict.fromkeys(map(meant, names)))
