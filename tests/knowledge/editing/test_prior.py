"""The prior that is typed is the one that the advice starts from, and no figure borrows another's source."""

from dataclasses import replace

import pytest

from knowledge.base.knowledge_base import Knowledge
from knowledge.changes.prior_edits import with_own_setting
from knowledge.clinical.advice import advise
from knowledge.editing import drafts
from knowledge.editing.forms.prior import PriorForm
from tests.knowledge.editing.desk import saved_untouched, words

SITES = {
    "as shipped": lambda base: base,
    "with a chosen setting": lambda base: replace(base, default_setting="surgical"),
    "calibrated": lambda base: with_own_setting(base, 0.733, "200 outcomes"),
}


def start_as(site, desk, cast):
    base = SITES[site](desk.base)
    drafts.change(desk.draft, base, revision=1, by=cast.admin)
    return base


def cited(base):
    return {(each.source, base.prior_for(each.name).prevalence) for each in base.settings if each.source}


@pytest.mark.parametrize("site", SITES)
def test_typed_shares_are_shown_and_used_and_each_source_keeps_its_figure(site, desk, cast, shipped):
    before = start_as(site, desk, cast)
    assert saved_untouched(PriorForm, before) == before
    desk.set_prior("20", "5", "62.5", "12.5")
    found = advise(Knowledge(desk.base, desk.fitted_model()), {}).probabilities
    assert list(found.values()) == pytest.approx([0.2, 0.05, 0.625, 0.125], abs=1e-5)
    assert "Inflamed appendix: 20%" in words(desk.browse("prior"))
    assert "prevalence:" not in words(desk.review())
    assert (desk.base.prior_for().label, cited(desk.base)) == ("This site (25%)", cited(shipped.base))


def test_other_shares_within_the_groups_keep_the_setting_and_a_new_figure_drops_its_source(desk, cast):
    before = start_as("with a chosen setting", desk, cast)
    assert desk.open("prior_form")["share-inflamed"] == ["47.2"]
    desk.set_prior("39", "20", "31", "10")
    assert "Perforated or complicated: 20%" in words(desk.browse("prior"))
    assert (desk.base.default_setting, cited(desk.base)) == ("surgical", cited(before))
    for figure, typed, source in (("50", {}, ""), ("55", {"source": "Our audit"}, "Our audit")):
        desk.save("part_form", "kind=setting&name=surgical", prevalence=figure, **typed)
        assert desk.base.prior_for().setting.source == source
