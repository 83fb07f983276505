"""The Alvarado, PAS, AIR, Ohmann, pARC and Adult Appendicitis scores. docs/advice.md lists the variants used.

An item gives the least and the most points that the entered findings allow. The same arithmetic serves
plain numbers for one patient and arrays for many.
"""

from typing import Any

import numpy as np

from knowledge.clinical.scores.items import Band, Facts, Item, Range, ScoreRule, among, steps
from knowledge.i18n import gettext_noop


def _sign(text: str, name: str, worth: float = 1, option: str = "yes") -> Item:
    return Item(text, (name,), worth, lambda facts: facts.option(name, option))


def _level(text: str, name: str, *thresholds: float, worth: float = 1, strict: bool = False) -> Item:
    """Return an item that gives `worth` for each threshold that a measurement reaches or, if `strict`, exceeds."""

    def share(facts: Facts) -> Range:
        low, high = (sum(end > t if strict else end >= t for t in thresholds) for end in facts.measure(name))
        return low, high

    return Item(text, (name,), worth, share, len(thresholds))


def _nausea(facts: Facts) -> Range:
    (surely, possibly), (vomits, _may_vomit) = facts.option("nausea"), facts.option("vomiting")
    return surely | vomits, possibly | vomits


def _vomiting(facts: Facts) -> Range:
    """A patient who has no nausea is taken not to vomit, unless vomiting is entered."""
    surely, possibly = facts.option("vomiting")
    return surely, surely | (possibly & facts.option("nausea")[1])


def _guarding(facts: Facts) -> Range:
    surely_none, possibly_none = facts.option("guarding", "none")
    return possibly_none == 0, surely_none == 0


def _rigidity(facts: Facts) -> Range:
    """A patient who has no guarding is taken to have no rigidity, unless rigidity is entered."""
    surely, possibly = facts.option("rigidity")
    return surely, surely | (possibly & _guarding(facts)[1])


def _peritonism(facts: Facts) -> Range:
    """Without a grade, rebound and guarding still tell none from at least light."""
    graded = [facts.option("peritonism", name)[0] for name in ("none", "light", "medium", "strong")]
    grade, ungraded = sum(points * chosen for points, chosen in enumerate(graded)), sum(graded) == 0
    surely, possibly = (a | b for a, b in zip(facts.option("rebound"), _guarding(facts), strict=True))
    return grade + (ungraded & surely), grade + 3 * (ungraded & possibly)


def _neutrophils(facts: Facts) -> Range:
    """Return the neutrophil count in 10⁹/L. Rounding restores a count that was entered and is kept as a percentage."""
    cells, shares = facts.measure("leukocytes"), facts.measure("neutrophils")
    return np.round(cells[0] * shares[0] / 100, 6), np.round(cells[1] * shares[1] / 100, 6)


def _neutrophil_count(facts: Facts) -> Range:
    low, high = _neutrophils(facts)
    return low > 7.5, high > 7.5


def _under_50(facts: Facts) -> Range:
    low, high = facts.measure("age")
    return high < 50, low < 50


_TENDERNESS = gettext_noop("Right lower tenderness")
_REBOUND = gettext_noop("Rebound tenderness")
_LEUKOCYTES = gettext_noop("Leukocytes from 10")
_MIGRATION = _sign(gettext_noop("Migration of pain"), "migration")
_ANOREXIA = _sign(gettext_noop("Loss of appetite"), "anorexia")
_NAUSEA = Item(gettext_noop("Nausea or vomiting"), ("nausea",), 1, _nausea)
_LOW = gettext_noop("low risk")
_MIDDLE = gettext_noop("intermediate risk")
_HIGH = gettext_noop("high risk")


def _three_bands(middle: float, high: float) -> tuple[Band, ...]:
    return Band(0, _LOW, "home"), Band(middle, _MIDDLE, "stay"), Band(high, _HIGH, "operate")


ALVARADO = ScoreRule(
    "alvarado",
    "Alvarado",
    (
        _sign(_TENDERNESS, "pain_rlq", 2),
        _level(gettext_noop("Leukocytes over 10"), "leukocytes", 10, worth=2, strict=True),
        _MIGRATION,
        _ANOREXIA,
        _NAUSEA,
        _sign(_REBOUND, "rebound"),
        _level(gettext_noop("Temperature from 37.3 °C"), "temperature", 37.3),
        _level(gettext_noop("Neutrophils over 75 percent"), "neutrophils", 75, strict=True),
    ),
    (*_three_bands(5, 7), Band(9, gettext_noop("very high risk"), "operate")),
)

PAS = ScoreRule(
    "pas",
    "PAS",
    (
        _sign(_TENDERNESS, "pain_rlq", 2),
        _sign(gettext_noop("Pain on percussion, coughing or hopping"), "tapping", 2),
        _MIGRATION,
        _ANOREXIA,
        _NAUSEA,
        _level(gettext_noop("Temperature from 38.0 °C"), "temperature", 38.0),
        _level(_LEUKOCYTES, "leukocytes", 10),
        Item(gettext_noop("Neutrophil count over 7.5"), ("leukocytes", "neutrophils"), 1, _neutrophil_count),
    ),
    _three_bands(4, 7),
    gettext_noop("for patients under 18"),
    lambda facts: facts.measure("age")[0] < 18,
    made_for=lambda facts: facts.measure("age")[1] < 18,
)

AIR = ScoreRule(
    "air",
    "AIR",
    (
        Item(gettext_noop("Vomiting"), ("vomiting",), 1, _vomiting),
        _sign(gettext_noop("Right lower pain"), "pain_rlq"),
        Item(gettext_noop("Rebound or guarding: light, medium, strong"), ("peritonism",), 1, _peritonism, 3),
        _level(gettext_noop("Temperature from 38.5 °C"), "temperature", 38.5),
        _level(gettext_noop("Leukocytes from 10, from 15"), "leukocytes", 10, 15),
        _level(gettext_noop("Neutrophils from 70, from 85 percent"), "neutrophils", 70, 85),
        _level(gettext_noop("CRP from 10, from 50 mg/L"), "crp", 10, 50),
    ),
    _three_bands(4, 9),
)

OHMANN = ScoreRule(
    "ohmann",
    "Ohmann",
    (
        _sign(_TENDERNESS, "pain_rlq", 4.5),
        _sign(_REBOUND, "rebound", 2.5),
        _sign(gettext_noop("No dysuria"), "dysuria", 2, option="no"),
        _sign(gettext_noop("Steady pain"), "steady_pain", 2),
        _level(_LEUKOCYTES, "leukocytes", 10, worth=1.5),
        Item(gettext_noop("Age under 50"), ("age",), 1.5, _under_50),
        _MIGRATION,
        Item(gettext_noop("Rigidity"), ("rigidity",), 1, _rigidity),
    ),
    _three_bands(6, 12),
    gettext_noop("for patients over 6"),
    lambda facts: facts.measure("age")[1] > 6,
    has_pathway=False,
)


def _stepped(text: str, name: str, edges: tuple[float, ...], points: tuple[float, ...]) -> Item:
    return Item(text, (name,), 1, lambda facts: among(steps(facts.measure(name), edges, points)), max(points))


def _by_sex_and_age(facts: Facts, **scales: tuple[tuple[float, ...], tuple[float, ...]]) -> Range:
    """Return points that depend on sex and age. `scales` has for each sex the edges of age and each step's points."""
    return among(
        (facts.option("sex", sex)[1] & possible, points)
        for sex, scale in scales.items()
        for possible, points in steps(facts.measure("age"), *scale)
    )


def _parc_sex_and_age(facts: Facts) -> Range:
    boys = (1.2780 - 0.6653, 1.2780 - 0.0654, 1.2780)
    return _by_sex_and_age(facts, male=((8, 14), boys), female=((8, 12), (0.3810, 0.6513, 0)))


def _parc_neutrophils(facts: Facts) -> Range:
    """Without a differential, pARC estimates the count from the leukocytes."""
    low, high = (
        np.where(facts.examined("neutrophils"), count, np.maximum(1.1008 * cells**0.5 - 0.8783, 0) ** 2)
        for count, cells in zip(_neutrophils(facts), facts.measure("leukocytes"), strict=True)
    )
    # The constant from a count of 14 lies a little below the curve just under 14.
    least, most = (1.7734 * np.sqrt(np.minimum(end, 14)) for end in (low, high))
    return np.where(high >= 14, np.minimum(least, 6.6195), least), np.where(low >= 14, 6.6195, most)


def _parc_risk(points: Any, facts: Facts) -> Any:
    logit = points - 8.6855
    if facts.setting == "community_children":
        logit = 1.1 * logit - 0.615
    return 100 / (1 + np.exp(-logit))


# Kharbanda, Pediatrics 2018;141:e20172699, from two second-hand copies that agree. The items are terms of the logit.
PARC = ScoreRule(
    "parc",
    "pARC",
    (
        Item(gettext_noop("Sex and age"), ("sex", "age"), 1, _parc_sex_and_age, 1.2780),
        _stepped(gettext_noop("Duration of pain"), "pain_hours", (24, 48), (0, 0.4696, 0.1003)),
        _sign(gettext_noop("Pain on walking"), "walking_pain", 1.0494),
        _sign(_MIGRATION.text, "migration", 0.4557),
        _sign(gettext_noop("Tenderness greatest in the right lower quadrant"), "maximal_rlq", 1.1435),
        Item(gettext_noop("Guarding"), ("guarding",), 0.6736, _guarding),
        Item(gettext_noop("Neutrophil count"), ("leukocytes", "neutrophils"), 1, _parc_neutrophils, 1.7734 * 14**0.5),
    ),
    (Band(0, gettext_noop("very low risk"), "home"), Band(5, _LOW, "home"), *_three_bands(15, 85)[1:]),
    gettext_noop("for ages 5 to 18, with pain under 96 hours"),
    lambda facts: (
        (facts.measure("age")[1] >= 5) & (facts.measure("age")[0] < 19) & (facts.measure("pain_hours")[0] < 96)
    ),
    made_for=lambda facts: (facts.measure("age")[0] >= 5) & (facts.measure("age")[1] < 19),
    risk=_parc_risk,
)


def _aas_tenderness(facts: Facts) -> Range:
    low, high = _by_sex_and_age(facts, male=((), (3,)), female=((16, 50), (3, 1, 3)))
    surely, possibly = facts.option("pain_rlq")
    return surely * low, possibly * high


def _aas_guarding(facts: Facts) -> Range:
    """General guarding counts as severe. Local guarding takes its grade from that of rebound or guarding."""
    local = facts.option("guarding", "local")[1]
    light, medium, strong = (facts.option("peritonism", grade)[1] for grade in ("light", "medium", "strong"))
    marked = facts.option("guarding", "general")[1] | (local & (medium | strong))
    return among([(facts.option("guarding", "none")[1], 0), (local & light, 2), (marked, 4)])


def _aas_crp(facts: Facts) -> Range:
    (shortest, longest), crp = facts.measure("pain_hours"), facts.measure("crp")
    early = (((shortest < 24) & may, points) for may, points in steps(crp, (4, 11, 25, 83), (0, 2, 3, 5, 1)))
    late = (((longest >= 24) & may, points) for may, points in steps(crp, (12, 152), (0, 2, 1)))
    return among([*early, *late])


# Sammalkorpi, BMC Gastroenterol 2014;14:114, from two second-hand copies that agree.
AAS = ScoreRule(
    "aas",
    "Adult Appendicitis Score",
    (
        _sign(gettext_noop("Right lower pain"), "pain_rlq", 2),
        _sign(_MIGRATION.text, "migration", 2),
        Item(gettext_noop("Right lower tenderness: 1 in women of 16 to 49"), ("pain_rlq",), 1, _aas_tenderness, 3),
        Item(gettext_noop("Guarding: mild, moderate or severe"), ("guarding", "peritonism"), 1, _aas_guarding, 4),
        _level(gettext_noop("Leukocytes from 7.2, 10.9, 14"), "leukocytes", 7.2, 10.9, 14),
        _stepped(gettext_noop("Neutrophils from 62, 75, 83 percent"), "neutrophils", (62, 75, 83), (0, 2, 3, 4)),
        Item(gettext_noop("CRP, by the duration of pain"), ("crp", "pain_hours"), 1, _aas_crp, 5),
    ),
    _three_bands(11, 16),
    gettext_noop("for patients from 16"),
    lambda facts: facts.measure("age")[1] >= 16,
    made_for=lambda facts: facts.measure("age")[0] >= 16,
)

SCORES = (ALVARADO, PAS, AIR, OHMANN, PARC, AAS)
FIRST_IMAGE = "ultrasound"
"""The imaging that a score's pathway orders for intermediate risk. It names both the test and its finding."""


def kinds_after_imaging(facts: Facts, count: int) -> np.ndarray:
    """Return the kind of disposition with which the scores' pathways end after the ultrasound.

    A patient with signs of appendicitis is operated on, one with a normal appendix goes home, and anyone else stays.
    """
    positive = np.broadcast_to(facts.option(FIRST_IMAGE)[0], count)
    normal = facts.option(FIRST_IMAGE, "no")[0] & facts.option("appendix_seen")[0]
    return np.where(positive, "operate", np.where(normal, "home", "stay"))
