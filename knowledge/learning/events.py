"""Which events the induced rules speak of. An event is a set of a finding's states, held as a mask over them."""

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.engine import Formula, Is, any_of
from knowledge.learning.pooling import Mask


def cuts(finding: Finding) -> Mask:
    """Return an event for each way to cut the states in two, in order: “10 or more”, “local or general”, “yes”."""
    size = len(finding.states)
    if size == 2 and not finding.scale:
        return np.array([[True, False]])
    return np.arange(size) >= np.arange(1, size)[:, None]


def events(finding: Finding) -> Mask:
    """Return the events that get a rule, one in each row.

    Bands are counted cumulatively, so that no rule rests on one thin band. Options are counted one by one.
    """
    size = len(finding.states)
    return cuts(finding) if finding.scale or size == 2 else np.eye(size, dtype=bool)


def formula(finding: Finding, event: Mask) -> Formula:
    states = (state for state, holds in zip(finding.states, event, strict=True) if holds)
    return any_of(Is(str(finding.variable), state) for state in states)
