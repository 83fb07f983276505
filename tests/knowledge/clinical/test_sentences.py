import pytest

from knowledge.appendicitis import shipped_base
from knowledge.clinical.explanation.sentences import rule_sentence, share_words
from knowledge.engine import Is, Rule, parse
from knowledge.wording import percent, percent_range

CATALOGUE = shipped_base().catalogue


@pytest.mark.parametrize(
    ("rule", "sentence"),
    [
        (
            "P([Losl2=yes] | [Bef4=inflamed]) = [0.43, 0.93]",
            "Of patients with an inflamed appendix, 43–93% have “Rebound tenderness: yes”.",
        ),
        ("P([Bef4=perforated] OR [Bef4=inflamed]) = 0.5", "Of all patients, 50% have appendicitis."),
        (
            "P([Leuko7=15k-20k] OR [Leuko7=20k+] | [Bef4=other] * [S3Q2=no]) = 0.2",
            "Of patients with another disease and “Right lower pain: no”, 20% have “Leukocytes: 15 × 10⁹/L or more”.",
        ),
        (
            "P(NOT [Abw3=none] | ([Bef4=negative] OR [Bef4=other]) AND NOT [Alt10=0-6]) = 0.3",
            "Of patients with (non-specific pain or another disease) and “Age: 6 years or more”, "
            "30% have “Guarding: local or general”.",
        ),
        (
            "P([CRP6=0-5] OR [CRP6=10-25] OR [CRP6=25-50]) = 1",
            "Of all patients, 100% have “CRP: under 5 mg/L, or 10 to under 50 mg/L”.",
        ),
        (
            "P(NOT ([Sex2=male] AND [Losl2=no]) OR [Abw3=local]) = 0.5",
            "Of all patients, 50% have (anything but (“Sex: male” and “Rebound tenderness: no”)) or “Guarding: local”.",
        ),
    ],
)
def test_a_rule_reads_as_a_sentence(rule, sentence):
    assert rule_sentence(CATALOGUE, parse(f"{rule};", CATALOGUE.variables()).rules[0]) == sentence


def test_a_german_rule_has_no_more_brackets_than_an_english_one(speak):
    speak("de")
    rule = parse("P([Losl2=yes] | [Bef4=inflamed] AND NOT [Abw3=none]) = 0.3;", CATALOGUE.variables()).rules[0]
    assert rule_sentence(CATALOGUE, rule) == (
        "Unter Patienten mit entzündeter Appendix und „Abwehrspannung: lokal oder generalisiert“ "
        "liegt der Anteil mit „Loslassschmerz: ja“ bei 30\u00a0%."
    )


def test_an_outdated_rule_still_reads():
    rule = Rule(Is("Leuko7", "7k-9k"), Is("Gone2", "yes"), 0.1, 0.2)
    assert rule_sentence(CATALOGUE, rule) == "Of patients with “Gone2: yes”, 10–20% have “Leukocytes: 7k-9k”."


def test_a_rules_bounds_are_not_rounded_to_never_or_always():
    assert [share_words(0.002, 0.997), share_words(0.101, 0.104)] == ["0.2–99.7%", "10.1–10.4%"]


def test_a_probability_is_never_shown_as_certain():
    assert [percent(p) for p in (0, 0.0099, 0.01, 0.456, 0.99, 0.9901, 1)] == [
        *("<1%", "<1%", "1%", "46%", "99%", ">99%", ">99%")
    ]
    assert [percent_range(0.2, 0.31), percent_range(0.001, 0.002)] == ["20–31%", "<1%"]
    assert percent_range(0.98, 0.999) == "98% to >99%"
