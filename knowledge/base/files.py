"""A knowledge base as readable text files: what is shipped, stored in a version, imported and exported."""

import hashlib
import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

import tomli_w

from knowledge.base.catalogue import YES_NO, Catalogue
from knowledge.base.check_limits import CheckLimits
from knowledge.base.costs import CostMatrix
from knowledge.base.criteria import Criteria, Situation
from knowledge.base.differential import Clue, Differential, Disease
from knowledge.base.guards import Guard, Stage
from knowledge.base.knowledge_base import BaseRate, KnowledgeBase, TestPatient, filed_under
from knowledge.base.laws import Laws
from knowledge.base.settings import Setting
from knowledge.base.toml_codec import from_record, to_record
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known
from knowledge.base.workup import DiagnosticTest, MustNotMiss
from knowledge.engine import Is, Rule, RuleSet, Variable, parse, write, write_rule
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.wording import nearest, with_suggestion

FORMAT = 3
VARIABLES = "rules/variables.pit"
PRIOR = "rules/prior.pit"
RULE_FILES = {
    "induced": "rules/induced.pit",
    "literature": "rules/literature.pit",
    "estimate": "rules/estimates.pit",
    "admin": "rules/admin.pit",
}
COUNTED, STATED = "differential/counted.pit", "differential/stated.pit"
REQUIRED = ("knowledge.toml", "findings.toml", "costs.toml", "guards.toml", "checks.toml", PRIOR)
KNOWN = (
    *REQUIRED,
    "patients.toml",
    "tests.toml",
    "must_not_miss.toml",
    "differential.toml",
    COUNTED,
    STATED,
    "settings.toml",
    "laws.toml",
    VARIABLES,
    *RULE_FILES.values(),
)
_COUNTS = re.compile(r"counts/([^/]+)\.json")
_parse_text = lru_cache(maxsize=32)(parse)
_rule_text = lru_cache(maxsize=4096)(write_rule)


@dataclass(frozen=True)
class _Head:
    format: int
    retired: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """States that only outdated rules still name. Declaring them keeps a typing error an error."""
    evidence_weight: float = 1.0


@dataclass(frozen=True)
class _Costs:
    default: str
    matrices: tuple[CostMatrix, ...]


@dataclass(frozen=True)
class _Guards:
    stages: tuple[Stage, ...]
    guards: tuple[Guard, ...]
    situations: tuple[Situation, ...] = ()


@dataclass(frozen=True)
class _Tests:
    action: str | None = None
    last_resort: str | None = None
    tests: tuple[DiagnosticTest, ...] = ()


@dataclass(frozen=True)
class _MustNotMiss:
    diseases: tuple[MustNotMiss, ...] = ()


@dataclass(frozen=True)
class _Differential(Criteria):
    shown_by: str | None = None
    clues: tuple[Clue, ...] = ()
    diseases: tuple[Disease, ...] = ()


@dataclass(frozen=True)
class _Settings:
    default: str | None = None
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class _Patients:
    patients: tuple[TestPatient, ...] = ()


def read_base(files: Mapping[str, str]) -> KnowledgeBase:
    """`files` holds each file's text by its path. Only those in REQUIRED must be there."""
    _check_names(files)
    if toml_of(files, "knowledge.toml").get("format") != FORMAT:
        raise InvalidKnowledge(
            _("knowledge.toml: this release reads knowledge up to “format = %(format)d”.") % {"format": FORMAT}
        )
    head: _Head = _read(_Head, files, "knowledge.toml")
    catalogue: Catalogue = _read(Catalogue, files, "findings.toml")
    costs: _Costs = _read(_Costs, files, "costs.toml")
    require_distinct(matrix.name for matrix in costs.matrices)
    declared = _parse(files, VARIABLES, ())
    variables = _nameable(catalogue, declared.variables, head.retired)
    rules: list[Rule] = []
    for origin, path in RULE_FILES.items():
        parsed = _parse(files, path, variables)
        if parsed.variables != variables:
            raise InvalidKnowledge(_("%(file)s: var and base lines belong in rules/variables.pit.") % {"file": path})
        rules += [rule if rule.origin else replace(rule, origin=origin) for rule in parsed.rules]
    if declared.rules:
        raise InvalidKnowledge(_("%(file)s can hold only var and base lines.") % {"file": VARIABLES})
    guards: _Guards = _read(_Guards, files, "guards.toml")
    tests: _Tests = _read(_Tests, files, "tests.toml")
    settings: _Settings = _read(_Settings, files, "settings.toml")
    return KnowledgeBase(
        catalogue=catalogue,
        prior=_prior(_parse(files, PRIOR, variables), catalogue),
        base_rates={v.name: BaseRate.over(v.values, v.base) for v in declared.variables if v.base},
        rules=tuple(rules),
        cost_matrices={matrix.name: matrix for matrix in costs.matrices},
        default_costs=costs.default,
        checks=_read(CheckLimits, files, "checks.toml"),
        guards=guards.guards,
        situations=guards.situations,
        tests=tests.tests,
        workup_action=tests.action,
        last_resort=tests.last_resort,
        stages=guards.stages,
        laws=_read(Laws, files, "laws.toml"),
        must_not_miss=_read(_MustNotMiss, files, "must_not_miss.toml").diseases,
        differential=_differential(files, catalogue),
        settings=settings.settings,
        default_setting=settings.default,
        evidence_weight=head.evidence_weight,
        test_patients=_read(_Patients, files, "patients.toml").patients,
        counts={match[1]: files[path] for path in sorted(files) if (match := _COUNTS.fullmatch(path))},
    )


def write_base(base: KnowledgeBase) -> dict[str, str]:
    """The files from which `read_base` gives this base back. Comments are not part of it."""
    retired: dict[str, tuple[str, ...]] = {}
    for rule in base.outdated_rules:
        for atom in base.retired_in(rule):
            retired[atom.variable] = tuple(dict.fromkeys((*retired.get(atom.variable, ()), atom.value)))
    records = {
        "knowledge.toml": _Head(FORMAT, retired, base.evidence_weight),
        "findings.toml": base.catalogue,
        "costs.toml": _Costs(base.default_costs, tuple(base.cost_matrices.values())),
        "guards.toml": _Guards(base.stages, base.guards, base.situations),
        "tests.toml": _Tests(base.workup_action, base.last_resort, base.tests),
        "laws.toml": base.laws,
        "must_not_miss.toml": _MustNotMiss(base.must_not_miss),
        "differential.toml": replace(base.differential, rules=()),
        "settings.toml": _Settings(base.default_setting, base.settings),
        "checks.toml": base.checks,
        "patients.toml": _Patients(base.test_patients),
    }
    files = {path: _toml_text(_Content(record)) for path, record in records.items()}
    variables = {variable.name: variable for variable in base.catalogue.variables()}
    for name, rate in base.base_rates.items():
        if isinstance(rate, BaseRate):
            variables[name] = Variable(name, rate.states, tuple(rate))
    files[VARIABLES] = write(RuleSet(tuple(variables.values()), ()))
    outcome = base.catalogue.outcome_variable
    prior = (Rule(Is(outcome, name), None, share, share, origin="prior") for name, share in base.prior.items())
    files[PRIOR] = "".join(f"{write_rule(rule)}\n" for rule in prior)
    for origin, path in RULE_FILES.items():
        files[path] = "".join(f"{_rule_text(rule)}\n" for rule in base.rules if filed_under(rule) == origin)
    for path, counted in ((COUNTED, True), (STATED, False)):
        own = (rule for rule in base.differential.rules if (rule.origin == "induced") == counted)
        files[path] = "".join(f"{_rule_text(rule)}\n" for rule in own)
    return files | {f"counts/{name}.json": text for name, text in base.counts.items()}


class _Content:
    """A file's dataclass as a cache key. Two are equal if their fields are the very same objects.

    Equality of the fields would not do, since it overlooks the order within a table.
    """

    def __init__(self, record: Any) -> None:
        self.record = record
        self._identity = (type(record), *(id(getattr(record, each.name)) for each in fields(record)))

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Content) and self._identity == other._identity


# A change to a draft leaves most of its files as they were, so those need not be written again.
@lru_cache(maxsize=64)
def _toml_text(content: _Content) -> str:
    record = to_record(content.record)
    if isinstance(content.record, Catalogue):
        for finding in record["findings"]:
            if finding.get("options") == to_record(YES_NO):
                del finding["options"]
    return tomli_w.dumps(record)


def fingerprint(base: KnowledgeBase) -> str:
    """Return a hash of the base's content, which does not depend on the layout or the comments of its files."""
    return hash_files(write_base(base))


def hash_files(files: Mapping[str, str]) -> str:
    """Return a hash of the files exactly as they are. A version keeps that of the files that it was stored as."""
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()


def _prior(parsed: RuleSet, catalogue: Catalogue) -> dict[str, float]:
    """Return each outcome's prior probability from the prior's rule file.

    The prior is kept as rules so that the rule files together are the whole model, which `lexmed query` can read.
    """
    prior = {
        rule.event.value: rule.low
        for rule in parsed.rules
        if isinstance(rule.event, Is)
        and rule.event.variable == catalogue.outcome_variable
        and (rule.given, rule.low, rule.disabled) == (None, rule.high, False)
    }
    if len(prior) != len(parsed.rules):
        raise InvalidKnowledge(_("%(file)s can hold only one exact probability for each outcome.") % {"file": PRIOR})
    return prior


def _differential(files: Mapping[str, str], catalogue: Catalogue) -> Differential:
    differential = Differential(**vars(_read(_Differential, files, "differential.toml")))
    for clue in differential.clues:
        require_known(clue.name, catalogue.finding_names, "differential.toml")
    variables, rules = differential.variables(catalogue), list[Rule]()
    for path, origin in ((COUNTED, "induced"), (STATED, "estimate")):
        parsed = _parse(files, path, variables)
        if parsed.variables != variables:
            raise InvalidKnowledge(_("%(file)s can hold only rules.") % {"file": path})
        rules += [rule if rule.origin else replace(rule, origin=origin) for rule in parsed.rules]
    return replace(differential, rules=tuple(rules))


def _check_names(files: Mapping[str, str]) -> None:
    for path in files:
        if path not in KNOWN and not _COUNTS.fullmatch(path):
            message = _("“%(file)s” is not a file of a knowledge base.") % {"file": path}
            raise InvalidKnowledge(with_suggestion(message, nearest(path, KNOWN)))
    for path in REQUIRED:
        if path not in files:
            raise InvalidKnowledge(_("The knowledge base lacks the file %(file)s.") % {"file": path})


def toml_of(files: Mapping[str, str], path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(files.get(path, "").removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise InvalidKnowledge(f"{path}: {error}") from error
    except RecursionError:
        raise InvalidKnowledge(_("%(file)s: the brackets are nested too deeply.") % {"file": path}) from None


def _read(kind: type, files: Mapping[str, str], path: str) -> Any:
    return _read_text(kind, files.get(path, ""), path)


# A change to a draft rewrites one or two of its files, so the others need not be parsed again.
@lru_cache(maxsize=64)
def _read_text(kind: type, text: str, path: str) -> Any:
    return from_record(kind, toml_of({path: text}, path), path)


def _parse(files: Mapping[str, str], path: str, variables: tuple[Variable, ...]) -> RuleSet:
    if not files.get(path, "").strip():
        return RuleSet(variables, ())
    try:
        return _parse_text(files[path], variables)
    except InputError as error:
        raise InvalidKnowledge(f"{path}: {error}") from error


def _nameable(
    catalogue: Catalogue, declared: tuple[Variable, ...], retired: Mapping[str, tuple[str, ...]]
) -> tuple[Variable, ...]:
    """Every state that a rule may name: the catalogue's, and those it had when the rules were written."""
    states: dict[str, tuple[str, ...]] = dict(retired)
    for variable in (*catalogue.variables(), *declared):
        states[variable.name] = (*states.get(variable.name, ()), *variable.values)
    return tuple(Variable(name, tuple(dict.fromkeys(values))) for name, values in states.items())
