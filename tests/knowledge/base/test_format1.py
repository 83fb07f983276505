"""Knowledge of format 1, as release 0.1.0 stored it."""

import pytest

from knowledge.appendicitis import shipped_base
from knowledge.base.files import read_base, write_base
from knowledge.base.formats import read_as_stored, read_for_editing, read_import
from knowledge.base.validation import InvalidKnowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from tests.knowledge.clinical.small import CORE, fixed_knowledge
from tests.support.released import released_files

FILES = released_files("0.1.0")
TO_THE_GP = {
    **FILES,
    "findings.toml": FILES["findings.toml"]
    + '[[actions]]\nname = "gp"\ndisposition = "home"\nlabels = { en = "GP" }\n',
    "costs.toml": FILES["costs.toml"] + "[matrices.costs.gp]\ninflamed = 0\nperforated = 0\nnegative = 0\nother = 0\n",
}


def guard_of(base, name):
    return next(guard for guard in base.guards if guard.name == name)


def in_shock(base):
    knowledge = fixed_knowledge([0.001, 0.001, 0.997, 0.001], base)
    return advise(knowledge, read_findings(base.catalogue, {**CORE, "shock": "yes"})).recommendation


def test_what_format_1_left_to_the_code_is_supplied():
    assert "Bef4" not in FILES["findings.toml"]
    base = read_as_stored(FILES)
    catalogue = base.catalogue
    assert (catalogue.outcome_variable, catalogue.groups["appendicitis"]) == ("Bef4", ("inflamed", "perforated"))
    assert [f.name for f in catalogue.findings if f.holds == "patient"] == ["age", "sex", "pregnant", "appendectomy"]
    assert catalogue.finding("crp").loinc == ("1988-5", "30522-7", "71426-1")
    assert catalogue.kinds["further_workup"] == "stay"
    assert base.prior_at(base.checks.prevalence, base.checks.shares) == pytest.approx([0.4, 0.1, 0.45, 0.05])
    assert read_base(write_base(base)) == base
    rules = (text for path, text in FILES.items() if path.startswith("rules/") and "prior" not in path)
    assert len(base.rules) == sum(line.startswith("P(") for text in rules for line in text.splitlines())


def test_a_stored_version_advises_as_it_did_and_a_draft_of_it_is_guarded():
    assert in_shock(read_as_stored(TO_THE_GP)) == "gp"
    assert in_shock(read_for_editing(TO_THE_GP)) == "inpatient_observation"
    assert guard_of(read_for_editing(TO_THE_GP), "core_findings").withholds == ("home", "operate")
    assert guard_of(read_for_editing(TO_THE_GP), "return_precautions").when_advised == ("home",)


def test_one_of_two_operations_stays_singled_out():
    guard = '[[guards]]\nname = "frail"\ntexts.en = "Frail."\nwithholds = ["emergency_operation"]\n'
    guard += 'all_of = [{ finding = "age", test = "from", value = 90 }]\n'
    base = read_for_editing({**FILES, "guards.toml": guard})
    assert base.guards[0].withholds == ("action:emergency_operation",)


@pytest.mark.parametrize(
    "names", [["guards.toml", "knowledge.toml"], ["findings.toml", "guards.toml", "knowledge.toml"], list(FILES)]
)
def test_loose_files_that_state_format_1_are_imported(names):
    base = read_import({name: FILES[name] for name in names}, False, read_for_editing(FILES))
    assert base == read_for_editing(FILES)


def test_the_format_of_a_loose_file_is_not_guessed():
    with pytest.raises(InvalidKnowledge, match=r"findings\.toml"):
        read_import({"findings.toml": FILES["findings.toml"]}, False, shipped_base())


def test_loose_files_of_todays_format_are_left_alone():
    assert read_import(write_base(shipped_base()), False, read_for_editing(FILES)) == shipped_base()


@pytest.mark.parametrize("text", ["findings = 3", "actions = [1]", "outcome_groups = 5", "x = " + "[" * 600])
def test_a_damaged_file_of_format_1_is_refused_by_name(text):
    with pytest.raises(InvalidKnowledge, match=r"findings\.toml"):
        read_as_stored({**FILES, "findings.toml": text})
