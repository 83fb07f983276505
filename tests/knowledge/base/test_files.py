from dataclasses import replace

import pytest

from knowledge.appendicitis import shipped_base, shipped_files
from knowledge.base.files import fingerprint, read_base, write_base
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.engine import fit, parse
from knowledge.errors import InputError

TOML = {path: text for path, text in shipped_files().items() if path.endswith((".toml", "prior.pit"))}
RULES = {
    "rules/variables.pit": "var Leuko7{0-6k, 6k-8k, 8k-10k, 10k-12k, 12k-15k, 15k-20k, 20k+};"
    "base Leuko7{0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.2};",
    "rules/induced.pit": "P([Leuko7=8k-10k] | [Bef4=negative]) = 0.3; P([Leuko7=20k+] | [Bef4=inflamed]) = 0.1;",
    "rules/admin.pit": 'P([RektS2=yes] | [Bef4=other]) = [0.1, 0.2] {source: "Ours", disabled};',
}


def edited(path, old, new, files=TOML):
    assert old in files[path]
    return {**files, path: files[path].replace(old, new, 1)}


def test_the_shipped_base_survives_writing_and_reading():
    files = write_base(shipped_base())
    again = read_base(files)
    assert again == shipped_base()
    assert write_base(again) == files
    assert fingerprint(again) == fingerprint(shipped_base())


def test_the_shipped_catalogue_has_lexmeds_worlds_and_every_label_in_both_languages():
    catalogue = shipped_base().catalogue
    further = {"crp", "neutrophils", "migration", "nausea", "anorexia", "appendix_seen", "pain_hours"}
    further |= {"appendix_diameter", "appendicolith", "abscess", "ct", "mri"}
    further |= {"free_fluid", "course", "repeat_ultrasound", "maximal_rlq", "walking_pain"}
    further |= {"sudden_onset", "flank_pain", "cough", "distension", "vaginal_bleeding", "vaginal_discharge"}
    worlds = len(catalogue.outcomes)
    for finding in catalogue.modelled:
        worlds *= 1 if finding.name in further else len(finding.states)
    assert (len(catalogue.modelled), worlds) == (38, 20_643_840)
    options = [option for finding in catalogue.findings for option in finding.options]
    named = (*catalogue.findings, *catalogue.sections, *catalogue.outcomes, *catalogue.actions, *options)
    assert all(set(part.labels) == {"en", "de"} for part in (*named, *shipped_base().test_patients))
    assert all(set(guard.texts) == {"en", "de"} for guard in shipped_base().guards)
    assert len(shipped_base().examples) == 3


def test_the_fingerprint_follows_content_and_not_layout():
    windows = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in TOML.items()}
    assert fingerprint(read_base(windows)) == fingerprint(read_base(TOML))
    assert fingerprint(read_base(edited("costs.toml", "5800", "5900"))) != fingerprint(read_base(TOML))


def test_a_finding_defined_by_a_few_fields_is_read_and_weighed():
    added = """
        [[findings]]
        name = "psoas"
        section = "abdomen"
        labels.en = "Psoas sign"
        variable = "Psoas"

        [[findings]]
        name = "bilirubin"
        section = "laboratory"
        labels.en = "Bilirubin"
        variable = "Bili"
        scale = { unit = "µmol/L", minimum = 0, maximum = 500, edges = [17] }
    """
    rules = "P([Psoas=yes] | [Bef4=inflamed]) = 0.8; P([Bili=17+] | [Bef4=perforated]) = 0.9;"
    base = read_base({**TOML, "findings.toml": TOML["findings.toml"] + added, "rules/admin.pit": rules})
    readings = read_findings(base.catalogue, {"psoas": "ja", "bilirubin": "40 umol/l"})
    advice = advise(Knowledge(base, fit(base.rule_set())), readings)
    joint = [0.32 * 0.8 * 0.5, 0.08 * 0.5 * 0.9, 0.51 * 0.25, 0.09 * 0.25]
    assert advice.appendicitis == pytest.approx(sum(joint[:2]) / sum(joint), abs=1e-5)
    assert read_base(write_base(base)) == base


@pytest.mark.parametrize("where", ["in the file", "in memory"])
def test_moving_an_edge_outdates_the_rules_and_base_rate_on_the_old_bands(where):
    if where == "in the file":
        base = read_base(edited("findings.toml", "[6, 8, 10,", "[6, 8, 11,", TOML | RULES))
    else:
        moved = read_base(edited("findings.toml", "[6, 8, 10,", "[6, 8, 11,")).catalogue
        base = replace(read_base(TOML | RULES), catalogue=moved)
    for found in (base, read_base(write_base(base))):
        assert [rule.event.value for rule in found.outdated_rules] == ["8k-10k"]
        assert found.outdated_base_rates == ("Leuko7",)
        assert not any(variable.base for variable in found.rule_set().variables)
        assert [rule.event.value for rule in found.rule_set().rules[4:]] == ["20k+", "yes"]
    recounted = read_base(write_base(replace(base, base_rates={"Leuko7": (1 / 7,) * 7})))
    assert (recounted.outdated_base_rates, len(recounted.outdated_rules)) == ((), 1)


def test_the_rules_of_a_removed_finding_are_kept_as_outdated():
    base = read_base(TOML | RULES)
    kept = tuple(finding for finding in base.catalogue.findings if finding.name != "rectal_pain")
    smaller = replace(base, catalogue=replace(base.catalogue, findings=kept))
    assert read_base(write_base(smaller)).outdated_rules == base.rules[2:]


def test_rules_added_in_any_order_survive_writing():
    base = read_base(TOML | RULES)
    new = parse("P([Sex2=male]) = 0.5 {origin: literature}; P([Losl2=no]) = 0.5;", base.catalogue.variables()).rules
    extended = replace(base, rules=base.rules + new)
    assert read_base(write_base(extended)) == extended


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("knowledge.toml", "format = 3", "format = 4", "format = 3"),
        ("rules/prior.pit", "= 0.51", "= 0.61", "add up to 1.1"),
        ("rules/prior.pit", "= 0.09", "= 0", "above 0 and below 1"),
        ("rules/prior.pit", "= 0.09", "= [0.09, 0.1]", "one exact probability"),
        ("rules/prior.pit", "=other", "=negative", "one exact probability"),
        ("knowledge.toml", "format = 3", "format = 3,0", r"knowledge.toml.*line"),
        ("findings.toml", "[6, 8, 10,", "[8, 6, 10,", "leukocytes, scale: Band edges must rise"),
        ("findings.toml", "edges = [5,", "edge = [5,", "crp.*no field “edge”. Did you mean “edges”"),
        ("findings.toml", "maximum = 700", 'maximum = "700"', "crp, scale, maximum must be a number"),
        ("findings.toml", 'section = "history"', 'section = "histry"', "Did you mean “history”"),
        ("findings.toml", 'name = "urine"', 'name = "crp"', "“crp” is used more than once"),
        ("findings.toml", 'name = "urine"', 'name = "outcome"', "reserved"),
        ("findings.toml", 'name = "urine"', 'name = "Urine test"', "cannot be a name"),
        ("findings.toml", '"PathU2"', '"Sono2"', "“Sono2” is used more than once"),
        ("findings.toml", '["f", "w",', '["f", "m",', "“m” is used more than once"),
        ("findings.toml", "ear = 0, ", "", "an amount for each"),
        ("findings.toml", "axillary = 0.7", "axillary = nan", "must be a number"),
        ("findings.toml", 'name = "shock"', 'name = "collapse"', "refers to “shock”"),
        ("costs.toml", ", other = 6000", "", "no cost of “operation” for “other”"),
        ("costs.toml", "5800", "-1", "from 0"),
        ("costs.toml", 'default = "standard"', 'default = "usual"', "“usual”, which is not defined"),
        ("guards.toml", 'value = "general"', 'value = "generl"', "Did you mean “general”"),
        ("guards.toml", 'test = "from", value = 120', 'test = "is", value = "long"', "does not fit"),
        ("guards.toml", '["home"]', '["house"]', "“house”, which is not defined"),
        ("guards.toml", "withholds", "witholds", "Did you mean “withholds”"),
        ("guards.toml", 'when = ["red_flag"]', 'when = ["red_flags"]', "Did you mean “red_flag”"),
        ("guards.toml", 'tests = ["blood_count"]', 'tests = ["blood"]', "“blood”, which is not defined"),
        ("tests.toml", 'reveals = ["ct"]', 'reveals = ["cat"]', "Did you mean “ct”"),
        ("tests.toml", "factor = 0.6", "factor = 0", "above 0"),
        ("costs.toml", "ct = 400", "ct = 0", "“ct” must be above 0"),
        ("costs.toml", "ct = 400", "pregnancy_test = 5", "only if rules can speak"),
        ("settings.toml", "prevalence = 0.17", "prevalence = 17", "above 0 and below 1"),
        ("checks.toml", "signs.rebound", "signs.rebond", "Did you mean “rebound”"),
        ("checks.toml", "tolerated_fall = 0.1", "tolerated_fall = 10", "from 0 to under 1"),
        ("patients.toml", 'expected = ["operation"]', "", "needs an expected or a forbidden action"),
        ("rules/induced.pit", "8k-10k", "8k-11k", r"rules/induced.pit.*8k-11k"),
        ("rules/variables.pit", "base Leuko7", "P([Leuko7=20k+]) = 0.1; base Leuko7", "only var and base"),
        ("rules/admin.pit", "P(", "base Sex2{0.4, 0.6}; P(", "belong in rules/variables.pit"),
    ],
)
@pytest.mark.slow
def test_a_mistake_in_a_file_is_refused_with_its_place(path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_base(edited(path, old, new, TOML | RULES))


def test_neither_a_misnamed_file_nor_missing_guards_pass_in_silence():
    with pytest.raises(InputError, match=r"Did you mean “rules/admin\.pit”"):
        read_base({**TOML, "rules/admins.pit": ""})
    with pytest.raises(InputError, match=r"lacks the file guards\.toml"):
        read_base({path: text for path, text in TOML.items() if path != "guards.toml"})


def test_the_rule_files_alone_are_the_whole_model(shipped):
    files = shipped_files()
    text = files.pop("rules/variables.pit") + "".join(text for path, text in files.items() if path.startswith("rules/"))
    evidence = {"Sono2": "yes", "Losl2": "no"}
    expected = shipped.model.posterior("Bef4", evidence)
    assert fit(parse(text)).posterior("Bef4", evidence) == pytest.approx(expected, abs=1e-5)
