"""A knowledge base as parts that can change independently, which is what comparing and merging work on."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

from knowledge.base.catalogue import Catalogue
from knowledge.base.differential import Differential
from knowledge.base.knowledge_base import BaseRate, KnowledgeBase
from knowledge.base.laws import Laws
from knowledge.changes.rule_edits import keyed
from knowledge.engine import Rule

FRAME = tuple(field.name for field in fields(Catalogue) if field.name != "findings")
"""The fields of a catalogue other than its findings, such as the outcomes, actions and sections."""
NAMED = {
    "stage": "stages",
    "situation": "situations",
    "guard": "guards",
    "test": "tests",
    "must_not_miss": "must_not_miss",
    "setting": "settings",
    "patient": "test_patients",
}
"""The kinds of parts that a base holds as a tuple of named things, each with its field."""
OF_LAWS = {"law_situation": "situations", "law": "laws"}
"""The kinds of parts that a base's `Laws` hold, each with its field."""
OF_DIFFERENTIAL = ("differential", "clue", "disease", "differential_rule")
"""The kinds of parts of the differential. “differential” is what remains without clues, diseases and rules."""
SINGLE = ("default_costs", "checks", "workup_action", "last_resort", "default_setting", "evidence_weight")
"""The fields of a base that are each one part, without a name."""


class Key(NamedTuple):
    kind: str
    name: str = ""


Parts = dict[Key, Any]


def split(base: KnowledgeBase) -> Parts:
    """Return every part of the base by its key. `assemble` is the inverse."""
    catalogue = base.catalogue
    return {
        Key("prior"): dict(base.prior),
        **{Key("frame", name): getattr(catalogue, name) for name in FRAME},
        **{Key("finding", finding.name): finding for finding in catalogue.findings},
        **{Key("rule", key): rule for key, rule in keyed(base.rules).items()},
        **{Key("costs", name): matrix for name, matrix in base.cost_matrices.items()},
        **{Key(name): value for name in SINGLE if (value := getattr(base, name)) is not None},
        **{Key(kind, each.name): each for kind, field in NAMED.items() for each in getattr(base, field)},
        **law_parts(base.laws),
        **differential_parts(base.differential),
        **{Key("counts", name): text for name, text in base.counts.items()},
        **{
            Key("base_rate", variable): (rate.states, tuple(rate))
            for variable, rate in base.base_rates.items()
            if isinstance(rate, BaseRate)
        },
    }


def law_parts(laws: Laws) -> Parts:
    return {Key(kind, each.name): each for kind, field in OF_LAWS.items() for each in getattr(laws, field)}


def differential_parts(differential: Differential) -> Parts:
    return {
        Key("differential"): replace(differential, clues=(), diseases=(), rules=()),
        **{Key("clue", clue.name): clue for clue in differential.clues},
        **{Key("disease", disease.name): disease for disease in differential.diseases},
        **{Key("differential_rule", key): _unplaced(r) for key, r in keyed(differential.rules).items()},
    }


def _unplaced(rule: Rule) -> Rule:
    """Return the rule without its line number, which would make equal rules from two files differ."""
    return rule if rule.line is None else replace(rule, line=None)


def differential_of(parts: Parts) -> Differential:
    clues, diseases, rules = (tuple(of_kind(parts, kind).values()) for kind in OF_DIFFERENTIAL[1:])
    frame: Differential = parts[Key("differential")]
    return replace(frame, clues=clues, diseases=diseases, rules=rules)


def of_kind(parts: Parts, kind: str) -> dict[str, Any]:
    return {key.name: value for key, value in parts.items() if key.kind == kind}


def catalogue_of(parts: Parts) -> Catalogue:
    return Catalogue(findings=tuple(of_kind(parts, "finding").values()), **of_kind(parts, "frame"))


def laws_of(parts: Parts) -> Laws:
    return Laws(**{field: tuple(of_kind(parts, kind).values()) for kind, field in OF_LAWS.items()})


def assemble(parts: Parts) -> KnowledgeBase:
    rest = {name: parts[Key(name)] for name in SINGLE if Key(name) in parts}
    rest |= {field: tuple(of_kind(parts, kind).values()) for kind, field in NAMED.items()}
    return KnowledgeBase(
        catalogue=catalogue_of(parts),
        prior=parts[Key("prior")],
        base_rates={variable: BaseRate.over(*rate) for variable, rate in of_kind(parts, "base_rate").items()},
        rules=tuple(_unplaced(rule) for rule in of_kind(parts, "rule").values()),
        cost_matrices=of_kind(parts, "costs"),
        counts=of_kind(parts, "counts"),
        laws=laws_of(parts),
        differential=differential_of(parts),
        **rest,
    )


def is_induced(key: Key, value: Any) -> bool:
    """Return whether induction wrote this part."""
    return key.kind in ("counts", "base_rate") or (key.kind == "rule" and value.origin == "induced")
