"""Why: how far each finding moves the odds, from the prior to the result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knowledge.clinical.base import Knowledge, atoms_of
from knowledge.clinical.catalogue import Catalogue, Finding
from knowledge.clinical.scale import Floats
from knowledge.clinical.sentences import origin_label, rule_sentence
from knowledge.clinical.values import Reading
from knowledge.clinical.wording import number
from knowledge.engine import Rule
from knowledge.i18n import gettext as _
from knowledge.i18n import language

NEGLIGIBLE = math.log(1.05)
"""A smaller step is called neither for nor against."""
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Ground:
    """A rule behind a reason."""

    rule: Rule
    catalogue: Catalogue = field(repr=False)
    _sentences: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def sentence(self) -> str:
        code = language()
        if code not in self._sentences:
            self._sentences[code] = rule_sentence(self.catalogue, self.rule)
        return self._sentences[code]

    @property
    def origin(self) -> str:
        return origin_label(self.rule)

    @property
    def estimate(self) -> bool:
        return self.rule.origin == "estimate"

    def to_json(self) -> dict[str, Any]:
        rule = self.rule
        counts = list(rule.counts) if rule.counts else None
        return {"sentence": self.sentence, "origin": rule.origin, "source": rule.source, "counts": counts}


@dataclass(frozen=True)
class Reason:
    reading: Reading
    step: float
    """In natural log-odds. Above 0 it speaks for the outcome."""
    before: float
    after: float
    """The running probability, when the steps are taken in the order of the explanation."""
    grounds: tuple[Ground, ...]

    @property
    def finding(self) -> Finding:
        return self.reading.finding

    @property
    def label(self) -> str:
        return f"{self.finding.label}: {self.reading.shown}"

    @property
    def direction(self) -> int:
        """1 for, -1 against, 0 next to nothing."""
        return 0 if abs(self.step) < NEGLIGIBLE else 1 if self.step > 0 else -1

    @property
    def effect(self) -> str:
        """What it does to the odds, such as × 2.4 or ÷ 3.0."""
        factor = math.exp(min(abs(self.step), 20))
        figure = number(round(factor, 1), 1) if factor < 9.95 else number(round(factor))
        return f"÷ {figure}" if self.direction < 0 else f"× {figure}"

    @property
    def estimated(self) -> bool:
        return any(ground.estimate for ground in self.grounds)

    @property
    def basis(self) -> str:
        """A warning where the rules are estimates or absent; else empty."""
        if not self.grounds:
            return _("No rule covers this finding.")
        estimates = sum(ground.estimate for ground in self.grounds)
        if estimates == len(self.grounds):
            return _("All rules behind this are model-written estimates.")
        if estimates:
            facts = {"estimates": estimates, "rules": len(self.grounds)}
            return _("Model-written estimates: %(estimates)d of the %(rules)d rules behind this.") % facts
        return ""


@dataclass(frozen=True)
class Explanation:
    """The log-odds of `prior` and all steps add up to the log-odds of `result`."""

    prior: float
    result: float
    reasons: tuple[Reason, ...]
    """The strongest first."""

    @property
    def main_reasons(self) -> tuple[Reason, ...]:
        return tuple(reason for reason in self.reasons if reason.direction)[:3]

    def to_json(self) -> dict[str, Any]:
        steps = [{"finding": reason.finding.name, "log_odds": reason.step} for reason in self.reasons]
        return {"prior": self.prior, "result": self.result, "steps": steps}


def explain(
    knowledge: Knowledge, readings: Mapping[str, Reading], evidence: Mapping[str, Floats]
) -> tuple[Explanation, Explanation]:
    """The explanations of appendicitis and of perforation.

    A finding's step depends on what is known before it, so it is averaged over four fixed orders: the
    catalogue's, the alphabet's, and both reversed. Reversal splits what two findings share evenly.
    """
    catalogue = knowledge.catalogue
    entered = [finding for finding in catalogue.modelled if finding.name in readings]
    count = len(entered)
    listed = np.arange(count)
    alphabetical = np.argsort(np.argsort([finding.name for finding in entered]))
    positions = np.array([listed, count - 1 - listed, alphabetical, count - 1 - alphabetical], dtype=int)
    # Row (order, k) knows the first k findings of that order.
    known = (positions[:, None, :] < np.arange(count + 1)[:, None]).reshape(4 * (count + 1), count)
    variables = [str(finding.variable) for finding in entered]
    batch = {name: np.where(known[:, [i]], evidence[name], 1.0) for i, name in enumerate(variables)}
    nothing = {catalogue.outcome_variable: np.ones((len(known), len(catalogue.outcomes)))}
    posteriors = knowledge.model.posteriors(catalogue.outcome_variable, batch or nothing)
    index = knowledge.derived(_grounds)
    grounds = [_relevant(index[name], evidence[name]) for name in variables]

    def explanation(outcome: str) -> Explanation:
        mask = catalogue.outcome_mask(outcome)
        inside, outside = posteriors @ mask, posteriors @ ~mask
        log_odds = (np.log(inside + _TINY) - np.log(outside + _TINY)).reshape(4, count + 1)
        steps = np.diff(log_odds)[np.arange(4)[:, None], positions].mean(axis=0)
        order = np.argsort(-np.abs(steps), kind="stable")
        running = log_odds[0, 0] + np.concatenate([[0], np.cumsum(steps[order])])
        shares = np.exp(-np.logaddexp(0, -running)).tolist()
        reasons = tuple(
            Reason(readings[entered[i].name], float(steps[i]), shares[place], shares[place + 1], grounds[i])
            for place, i in enumerate(order.tolist())
        )
        return Explanation(float(inside[0]), float(inside[count]), reasons)

    return explanation("appendicitis"), explanation("perforated")


def _relevant(candidates: list[tuple[Ground, frozenset[int]]], weights: Floats) -> tuple[Ground, ...]:
    states = weights.nonzero()[0].tolist()
    return tuple(ground for ground, touched in candidates if not touched.isdisjoint(states))


def _grounds(knowledge: Knowledge) -> dict[str, list[tuple[Ground, frozenset[int]]]]:
    """For each variable, the fitted rules that name it, each with the states that it bears on."""
    catalogue = knowledge.catalogue
    index: dict[str, list[tuple[Ground, frozenset[int]]]] = {variable: [] for variable in catalogue.by_variable}
    for rule in knowledge.base.rule_set().rules:
        if rule.disabled:
            continue
        named: dict[str, set[str]] = {}
        for atom in (*atoms_of(rule.event), *atoms_of(rule.given)):
            named.setdefault(atom.variable, set()).add(atom.value)
        ground = Ground(rule, catalogue)
        for variable in named.keys() & index.keys():
            index[variable].append((ground, _touched(catalogue.by_variable[variable], named[variable])))
    for variable, candidates in index.items():
        # A band that no rule borders on gets what the others leave over, so all of them stand behind it.
        bare = set(range(len(catalogue.by_variable[variable].states))).difference(*(t for _g, t in candidates))
        index[variable] = [(ground, touched | bare) for ground, touched in candidates]
    return index


def _touched(finding: Finding, named: set[str]) -> frozenset[int]:
    """A rule about “12 or more” bears on the two bands that meet at 12; one about an option, on all options."""
    if finding.scale is None:
        return frozenset(range(len(finding.states)))
    inside = [state in named for state in finding.states]
    if len(named) == 1 and not (inside[0] or inside[-1]):
        return frozenset([inside.index(True)])
    return frozenset(
        band + side for band in range(len(inside) - 1) for side in (0, 1) if inside[band] != inside[band + 1]
    )
