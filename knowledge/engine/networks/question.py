"""One question about a network: the tables that it needs, and the sum over them."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from knowledge.engine.elimination import Array, Indices, log
from knowledge.engine.errors import ImpossibleEvidence, TooLarge
from knowledge.engine.evidence import likelihoods
from knowledge.engine.networks import buckets, contraction
from knowledge.engine.networks.contraction import Table
from knowledge.engine.networks.outline import Outline
from knowledge.engine.networks.relevance import without_unconnected
from knowledge.engine.ordering import improved
from knowledge.engine.tree import Scope
from knowledge.i18n import gettext as _

MAX_BYTES = 1536 * 2**20
"""For the tables that one question holds at once."""

_SAFE_TOTAL = 1e-250
_ALL = slice(None)


class Question:
    """The tables of the `needed` variables, cut down to the values that were `seen`.

    `tables[v]` is P(v | parents), and `keep` has the variables that are asked about.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        tables: Sequence[Table],
        outline: Outline,
        needed: Collection[int],
        seen: Mapping[int, int | Array],
        keep: Scope = (),
    ) -> None:
        self._sizes, self._keep = sizes, keep
        self.fixed = fixed = {key: given for key, given in seen.items() if isinstance(given, int) and key not in keep}
        self._order = outline.order([variable for variable in needed if variable not in fixed], keep)
        self._tables = []
        untouched = fixed.keys().isdisjoint
        for variable in needed:
            scope, array = table = tables[variable]
            if not untouched(scope):
                index = tuple([fixed.get(each, _ALL) for each in scope])
                table = tuple([each for each in scope if each not in fixed]), array[index]
            self._tables.append(table)
        # Evidence that cannot be cut out of the tables becomes a table of likelihoods.
        self._soft: list[Table] = [
            ((key,), likelihoods(given, sizes[key])[:, 0]) for key, given in seen.items() if key not in fixed
        ]

    def posterior(self) -> Array:
        return self._sum(whole=False)[0]

    def log_evidence(self) -> float:
        return self._sum(whole=True)[1]

    def _sum(self, *, whole: bool) -> tuple[Array, float]:
        """The posterior over the kept variables and, if `whole`, the log probability of the evidence.

        With the likelihoods scaled to at most 1, no number in the sum exceeds 1. A term that underflows then cannot
        matter beside a total above `_SAFE_TOTAL`; any other case is redone in logarithms.
        """
        peaks = [float(array.max()) for _scope, array in self._soft]
        if 0 in peaks:
            raise ImpossibleEvidence
        scaled = [(scope, array / peak) for (scope, array), peak in zip(self._soft, peaks, strict=True)]
        joint = self._plain_sum([*self._tables, *scaled], whole=whole)
        if (total := float(joint.sum())) > _SAFE_TOTAL:
            return joint / total, math.log(total) + sum(map(math.log, peaks))
        logs = self._in_logs(maximise=False)[1]
        joint = np.exp(logs - logs.max())
        return joint / joint.sum(), float(logs.max() + np.log(joint.sum()))

    def choose(self, n: int, rng: np.random.Generator | None) -> tuple[dict[int, Indices], float]:
        """Return n draws of the needed variables, and the log probability of the evidence.

        Without `rng`, return their likeliest values, and the log probability of those together with the evidence.
        """
        filled, total = self._in_logs(maximise=rng is None)
        chosen = {variable: np.full(n, value, dtype=np.intp) for variable, value in self.fixed.items()}
        for variable, bucket in reversed(filled.items()):
            chosen[variable] = buckets.choose(variable, bucket, chosen, n, rng)
        return chosen, float(total)

    def _plain_sum(self, tables: list[Table], *, whole: bool) -> Array:
        sizes, keep = self._sizes, self._keep
        tables = contraction.sum_out_small(sizes, tables, self._order, keep)
        tables = tables if whole else without_unconnected(tables, keep)
        scopes = [scope for scope, _array in tables]

        def planned(order: list[int]) -> contraction.Plan:
            return contraction.plan(sizes, scopes, order, keep)

        plan = improved(planned(self._order), sizes, scopes, keep, planned, MAX_BYTES / 8)
        _refuse_if_too_large(plan.peak)
        return contraction.contract(sizes, tables, plan.steps, keep)

    def _in_logs(self, *, maximise: bool) -> tuple[dict[int, list[Table]], Array]:
        sizes, keep, tables = self._sizes, self._keep, [*self._tables, *self._soft]
        scopes = [scope for scope, _array in tables]

        def planned(order: list[int]) -> buckets.Plan:
            return buckets.plan(sizes, scopes, order, keep)

        plan = improved(planned(self._order), sizes, scopes, keep, planned, MAX_BYTES / 8)
        _refuse_if_too_large(plan.peak)
        logs = [(scope, np.asarray(log(array))) for scope, array in tables]
        filled, total = buckets.fill(sizes, logs, plan.order, keep, maximise=maximise)
        if total.max() == -np.inf:
            raise ImpossibleEvidence
        return filled, total


def _refuse_if_too_large(cells: float) -> None:
    if 8 * cells > MAX_BYTES:
        message = _("Too many variables depend on each other: an exact answer needs over %(limit)d MiB of memory.")
        raise TooLarge(message % {"limit": MAX_BYTES // 2**20})
