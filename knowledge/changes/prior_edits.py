"""Changes to the prior that a site's advice starts from.

A base stores a share for each outcome. A setting may give the target another prevalence, to which those shares are
scaled. The default setting decides what physicians get.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from knowledge import i18n
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.settings import Setting
from knowledge.changes import edits

OWN_SETTING = "this_site"
DECIMALS = 6


def shares_in_use(base: KnowledgeBase) -> dict[str, float]:
    """Return each outcome's share before any finding, for a physician who chooses no setting."""
    setting = base.prior_for().setting
    return _at_prevalence(base, setting.prevalence) if setting and setting.prevalence else dict(base.prior)


def _at_prevalence(base: KnowledgeBase, prevalence: float) -> dict[str, float]:
    """Return the base's shares, scaled so that those of the target add up to `prevalence`, and rounded."""
    exact, ill = base.prior_at(prevalence, {}), base.catalogue.ill
    shares = exact.round(DECIMALS).clip(10**-DECIMALS)
    for side in (ill, ~ill):
        # The largest share takes up the rounding, so that each group keeps its total.
        shares[(shares * side).argmax()] += (exact - shares) @ side
    return dict(zip(base.catalogue.outcome_names, shares.round(12).tolist(), strict=True))


def with_shares(base: KnowledgeBase, shares: Mapping[str, float], source: str) -> KnowledgeBase:
    """Return the base whose advice starts from these shares.

    A new prevalence becomes the site's own setting, so that no other setting's name or source stands beside it.
    """
    changed, present = replace(base, prior=shares), base.prior_for()
    if present.setting is None:
        return changed
    if math.isclose(changed.prevalence, present.prevalence, abs_tol=10**-DECIMALS):
        if shares == shares_in_use(base):
            changed = base
        elif present.setting.prevalence:
            changed = replace(base, prior=_at_prevalence(changed, base.prevalence))
        return replace(changed, settings=edits.put(base.settings, replace(present.setting, source=source)))
    # A setting that followed the shares keeps the figure that its source gives.
    cited = round(base.prevalence, 12)
    settings = tuple(replace(s, prevalence=cited) if s.source and not s.prevalence else s for s in base.settings)
    source = source_for_new_figure(present.setting, source)
    return with_own_setting(replace(changed, settings=settings), None, source)


def source_for_new_figure(old: Setting, typed: str) -> str:
    """Return the typed source, or nothing if it is still the old one, which does not vouch for a new figure."""
    return "" if typed == old.source else typed


def with_own_setting(base: KnowledgeBase, prevalence: float | None, source: str) -> KnowledgeBase:
    """Return the base with “This site” as its default setting. Without a `prevalence` it follows the stored shares."""
    labels = {}
    for language in i18n.LANGUAGES:
        with i18n.override(language):
            labels[language] = i18n.gettext("This site")
    old = next((each for each in base.settings if each.name == OWN_SETTING), Setting(OWN_SETTING, labels))
    settings = edits.put(base.settings, replace(old, prevalence=prevalence, source=source))
    return replace(base, settings=settings, default_setting=OWN_SETTING)
