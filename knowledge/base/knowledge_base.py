"""Everything that a knowledge version consists of, before and after fitting."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.check_limits import CheckLimits
from knowledge.base.costs import CostMatrix
from knowledge.base.criteria import Situation
from knowledge.base.differential import Differential, fit_once
from knowledge.base.guards import LAST_STAGE, WEIGHED, Guard, Stage
from knowledge.base.laws import Laws
from knowledge.base.scale import Floats
from knowledge.base.settings import Prior, Setting, require_usable
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known, require_label
from knowledge.base.workup import MAX_TESTS, DiagnosticTest, MustNotMiss
from knowledge.engine import Is, Model, Rule, RuleSet, atoms_of
from knowledge.errors import InputError
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _
from knowledge.wording import nearest, number, with_suggestion

T = TypeVar("T")

ORIGINS = ("induced", "literature", "estimate", "admin")
PriorChoice = str | float | None
"""A setting's name, a probability of the target, or None for the default setting."""


class UnknownCosts(InputError):
    pass


class UnknownSetting(InputError):
    pass


class UnknownTest(InputError):
    pass


@dataclass(frozen=True)
class TestPatient:
    """A patient whose advice is checked before a version is published."""

    __test__ = False  # for pytest, which would collect it by its name

    name: str
    findings: Mapping[str, str]
    """By finding, its value as a user would type it."""
    expected: tuple[str, ...] = ()
    """The recommendation must be one of these, if any are given."""
    forbidden: tuple[str, ...] = ()
    """The recommendation must be none of these. Like `expected`, it names actions or dispositions."""
    labels: Labels = field(default_factory=dict)
    example: bool = False
    """Offered on the form, to load with one click."""
    next_test: str | None = None
    """If given, the advice must name this test."""

    def __post_init__(self) -> None:
        require_label({"name": self.name}, self.name)
        if not (self.expected or self.forbidden):
            raise InvalidKnowledge(
                _("The test patient “%(name)s” needs an expected or a forbidden action.") % {"name": self.name}
            )

    @property
    def label(self) -> str:
        return pick(self.labels) or self.name


class BaseRate(tuple[float, ...]):
    """A variable's base rate. It remembers the states it was counted on, since bands can move."""

    states: tuple[str, ...]

    @classmethod
    def over(cls, states: tuple[str, ...], shares: Iterable[float]) -> "BaseRate":
        rate = cls(float(share) for share in shares)
        rate.states = states
        return rate


@dataclass(frozen=True)
class KnowledgeBase:
    catalogue: Catalogue
    prior: Mapping[str, float]
    base_rates: Mapping[str, tuple[float, ...]]
    rules: tuple[Rule, ...]
    """Kept grouped by origin, as the files keep them."""
    cost_matrices: Mapping[str, CostMatrix]
    default_costs: str
    checks: CheckLimits
    guards: tuple[Guard, ...] = ()
    test_patients: tuple[TestPatient, ...] = ()
    counts: Mapping[str, str] = field(default_factory=dict)
    """Each cohort's counts as JSON text, by the cohort's name."""
    situations: tuple[Situation, ...] = ()
    tests: tuple[DiagnosticTest, ...] = ()
    workup_action: str | None = None
    """The action that names the tests, and costs as much as the cheapest of them."""
    last_resort: str | None = None
    """The action that is advised when no other is left.

    If there is one, every patient with a finding gets advice, and a work-up always names a test.
    """
    stages: tuple[Stage, ...] = (LAST_STAGE,)
    laws: Laws = field(default_factory=Laws)
    must_not_miss: tuple[MustNotMiss, ...] = ()
    differential: Differential = field(default_factory=Differential)
    settings: tuple[Setting, ...] = ()
    default_setting: str | None = None
    evidence_weight: float = 1.0
    """How far induction trusts the counts, which make a model too sure of itself at other hospitals.

    The standard deviation of the target's log odds is held to this share of what the counts alone would give.
    """

    def __post_init__(self) -> None:
        self._check_prior()
        require_known(self.default_costs, self.cost_matrices, "default")
        for name, matrix in self.cost_matrices.items():
            require_known(name, [matrix.name], "cost_matrices")
            matrix.check(self.catalogue)
        self.checks.check(self.catalogue)
        self.laws.check(self.catalogue)
        self._check_pathway()
        self._check_tests()
        self._check_settings()
        if not 0 < self.evidence_weight <= 1:
            raise InvalidKnowledge(_("The weight of the evidence must be above 0, and at most 1."))
        for patient in self.test_patients:
            for action in patient.expected + patient.forbidden:
                require_known(action, [*self.catalogue.action_names, *self.catalogue.action_set_names], patient.name)
            if patient.next_test:
                require_known(patient.next_test, [test.name for test in self.tests], patient.name)
        for name in self.counts:
            if not name or any(character in name for character in "/\\\0"):
                raise InvalidKnowledge(_("A cohort's name cannot be empty or contain a slash."))
        rates = {variable: self._with_states(variable, rate) for variable, rate in self.base_rates.items()}
        object.__setattr__(self, "base_rates", rates)
        rules = (rule if rule.origin else replace(rule, origin="admin") for rule in self.rules)
        grouped = sorted(rules, key=lambda rule: ORIGINS.index(filed_under(rule)))
        object.__setattr__(self, "rules", tuple(grouped))

    def _check_pathway(self) -> None:
        catalogue = self.catalogue
        for parts in (self.guards, self.situations, self.tests, self.must_not_miss, self.settings, self.test_patients):
            require_distinct(part.name for part in parts)
        situations, tests = [each.name for each in self.situations], [test.name for test in self.tests]
        for index, situation in enumerate(self.situations):
            situation.check_criteria(catalogue, situations[:index], situation.name)
        stages = [stage.name for stage in self.stages]
        require_distinct(stages)
        if stages[-1:] != [WEIGHED]:
            raise InvalidKnowledge(_("The last stage must be called “%(name)s”.") % {"name": WEIGHED})
        for stage in self.stages:
            stage.check(catalogue, tests)
        for guard in self.guards:
            guard.check(catalogue, situations, tests, stages)
        if self.last_resort:
            require_known(self.last_resort, set(catalogue.action_names) - {self.workup_action or ""}, "tests.toml")
        for entry in self.must_not_miss:
            entry.check_criteria(catalogue, situations, entry.name)
        self.differential.check(catalogue, situations)

    def _check_tests(self) -> None:
        catalogue = self.catalogue
        situations, tests = [each.name for each in self.situations], [test.name for test in self.tests]
        for test in self.tests:
            test.check(catalogue, situations)
            require_known(self.workup_action or "", catalogue.action_names, "tests.toml")
        if len(tests) > MAX_TESTS:
            raise InvalidKnowledge(_("There can be at most %(limit)d tests.") % {"limit": MAX_TESTS})
        for matrix in self.cost_matrices.values():
            for name in matrix.tests:
                require_known(name, tests, matrix.name)
                revealed = [catalogue.finding(each).variable for each in self.test(name).reveals]
                if not (revealed and all(revealed)):
                    message = _("The test “%(test)s” can have a cost only if rules can speak of all its findings.")
                    raise InvalidKnowledge(message % {"test": name})

    def _check_settings(self) -> None:
        if self.settings:
            require_known(self.default_setting or "", [setting.name for setting in self.settings], "settings.toml")
        if not all(0 < each.prevalence < 1 for each in self.settings if each.prevalence is not None):
            raise InvalidKnowledge(_("The prevalence and each share must be above 0 and below 1."))

    def _check_prior(self) -> None:
        outcomes = self.catalogue.outcome_names
        if set(self.prior) != set(outcomes) or not all(0 < share < 1 for share in self.prior.values()):
            raise InvalidKnowledge(
                _("The prior needs a share above 0 and below 1 for each of: %(outcomes)s.")
                % {"outcomes": ", ".join(outcomes)}
            )
        total = sum(self.prior.values())
        if not math.isclose(total, 1, abs_tol=1e-6):
            raise InvalidKnowledge(_("The prior's shares add up to %(total)s, not to 1.") % {"total": number(total)})

    def _with_states(self, variable: str, rate: tuple[float, ...]) -> BaseRate:
        if isinstance(rate, BaseRate):
            return rate
        require_known(variable, self.catalogue.states, "base_rates")
        if len(rate) != len(self.catalogue.states[variable]) or not all(share > 0 for share in rate):
            raise InvalidKnowledge(
                _("%(variable)s needs a base rate above 0 for each of its values.") % {"variable": variable}
            )
        return BaseRate.over(self.catalogue.states[variable], rate)

    @cached_property
    def prior_shares(self) -> Floats:
        """The prior in the order of the outcomes."""
        shares = np.array([self.prior[name] for name in self.catalogue.outcome_names])
        return shares / shares.sum()

    @property
    def prevalence(self) -> float:
        return float(self.prior_shares @ self.catalogue.ill)

    def prior_at(self, prevalence: float, shares: Mapping[str, float]) -> Floats:
        """Return a prior over the outcomes in which the target has this prevalence.

        `shares` gives an outcome's share of its side, which is the target or all other outcomes. Outcomes without a
        share divide the rest of their side as they do in the site's own prior.
        """
        stated = np.array([shares.get(name, 0.0) for name in self.catalogue.outcome_names])
        prior = np.zeros(len(stated))
        for side, total in ((self.catalogue.ill, prevalence), (~self.catalogue.ill, 1 - prevalence)):
            weights, rest = stated * side, self.prior_shares * (side & (stated == 0))
            if rest.any():
                # Even if the stated shares fill the side, no outcome may become impossible.
                left_over = max(1 - weights.sum(), rest.sum() / 100)
                weights = weights + rest / rest.sum() * left_over
            prior += total * weights / weights.sum()
        return prior

    def prior_for(self, choice: PriorChoice = None) -> Prior:
        if isinstance(choice, int | float):
            return Prior(require_usable(choice))
        name = choice or self.default_setting
        setting = next((each for each in self.settings if each.name == name), None)
        if choice and setting is None:
            message = _("There is no setting called “%(name)s”. There are: %(known)s.")
            known = ", ".join(each.name for each in self.settings) or "–"
            raise UnknownSetting(message % {"name": choice[:80], "known": known})
        return Prior((setting and setting.prevalence) or round(self.prevalence, 12), setting)

    def test(self, name: str) -> DiagnosticTest:
        return next(test for test in self.tests if test.name == name)

    def guard(self, name: str) -> Guard:
        return next(guard for guard in self.guards if guard.name == name)

    def unavailable(self, names: Iterable[str]) -> tuple[str, ...]:
        """Check the names of tests that cannot be had, and return them in the order of `tests`.

        The bedside examination can always be had, so its name is refused.
        """
        known, names = [test.name for test in self.tests if test.reveals], [name.strip().lower() for name in names]
        for name in names:
            if name not in known:
                message = _("There is no test called “%(name)s” that could be unavailable. There are: %(known)s.")
                raise UnknownTest(message % {"name": name[:80], "known": ", ".join(known) or "–"})
        return tuple(name for name in known if name in names)

    def outranking(self, test: DiagnosticTest) -> tuple[str, ...]:
        """Return the findings that, once entered, keep this test from restarting the durations in its `starts`.

        They are the results of conclusive scans, since an ultrasound must not make an old CT look fresh.
        """
        conclusive = [each for each in self.tests if any(self.catalogue.finding(n).conclusive for n in each.reveals)]
        if test in conclusive:
            return ()
        return tuple(each.reveals[0] for each in conclusive if set(each.starts) & set(test.starts))

    def closed_at(self, moment: datetime) -> tuple[str, ...]:
        """Return the tests that are outside their hours at this local time."""
        return tuple(test.name for test in self.tests if test.reveals and test.closed_at(moment))

    def retired_in(self, rule: Rule) -> tuple[Is, ...]:
        """The states in a rule that the catalogue no longer has."""
        atoms = (*atoms_of(rule.event), *atoms_of(rule.given))
        return tuple(atom for atom in atoms if atom.value not in self.catalogue.states.get(atom.variable, ()))

    @cached_property
    def outdated_rules(self) -> tuple[Rule, ...]:
        """Rules about bands, options or findings that are gone. They are kept, but not fitted."""
        return tuple(rule for rule in self.rules if self.retired_in(rule))

    @cached_property
    def outdated_base_rates(self) -> tuple[str, ...]:
        """Variables whose base rate was counted on other states. They are fitted without one."""
        return tuple(
            variable
            for variable, rate in self.base_rates.items()
            if isinstance(rate, BaseRate) and rate.states != self.catalogue.states.get(variable)
        )

    def rule_set(self) -> RuleSet:
        """What is fitted: the variables, the prior as point rules, then every rule that is not outdated."""
        variables = tuple(
            replace(variable, base=tuple(self.base_rates[variable.name]))
            if variable.name in self.base_rates and variable.name not in self.outdated_base_rates
            else variable
            for variable in self.catalogue.variables()
        )
        total = math.fsum(self.prior.values())
        shares = {outcome: self.prior[outcome] / total for outcome in self.catalogue.outcome_names}
        prior = tuple(
            Rule(Is(self.catalogue.outcome_variable, outcome), None, share, share, origin="prior")
            for outcome, share in shares.items()
        )
        return RuleSet(variables, prior + tuple(rule for rule in self.rules if not self.retired_in(rule)))

    def cost_matrix(self, name: str | None = None) -> CostMatrix:
        name = name or self.default_costs
        if name not in self.cost_matrices:
            message = _("There is no cost matrix called “%(name)s”. There are: %(known)s.") % {
                "name": name[:80],
                "known": ", ".join(self.cost_matrices),
            }
            raise UnknownCosts(with_suggestion(message, nearest(name[:80], self.cost_matrices)))
        return self.cost_matrices[name]

    @property
    def examples(self) -> tuple[TestPatient, ...]:
        return tuple(patient for patient in self.test_patients if patient.example)


def filed_under(rule: Rule) -> str:
    """Return the origin whose file holds the rule. A rule of an unknown origin is filed with the admin's."""
    return rule.origin if rule.origin in ORIGINS else "admin"


@dataclass(frozen=True, eq=False)
class Knowledge:
    """A knowledge base together with its fitted models."""

    base: KnowledgeBase
    model: Model
    resamples: tuple[Model, ...] = ()
    version: str = ""
    fingerprint: str = ""
    """The hash of its files as they were stored. It is empty unless this is a published version."""
    stored_differential: Model | None = None
    _derived: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_fits(cls, base: KnowledgeBase, fits: Sequence[Model], version: str, fingerprint: str = "") -> "Knowledge":
        """Return the knowledge from stored models, which must be in the order of the property `fits`."""
        model, *resamples = fits
        differential = resamples.pop() if base.differential.diseases else None
        return cls(base, model, tuple(resamples), version, fingerprint, differential)

    @property
    def fits(self) -> tuple[Model, ...]:
        """All that is stored: the model, its resamples and, if there are diseases to rank, their model."""
        return (self.model, *self.resamples, *([self.differential_model] if self.base.differential.diseases else []))

    @cached_property
    def differential_model(self) -> Model:
        """The model of the differential. A draft has none stored, so it is fitted when it is first needed."""
        return self.stored_differential or fit_once(self.base.differential.rule_set(self.catalogue))

    @property
    def catalogue(self) -> Catalogue:
        return self.base.catalogue

    def derived(self, compute: Callable[["Knowledge"], T]) -> T:
        """What `compute` makes of this knowledge, worked out once and not for every patient."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]
