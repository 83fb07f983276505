"""The invented patient for whom thresholds are stated. Only age, sex and imaging vary."""

from knowledge.i18n import gettext_noop

FINDINGS = {
    "pain_hours": "24",
    "migration": "no",
    "pain_rlq": "yes",
    "guarding": "none",
    "rebound": "no",
    "temperature": "37.5",
    "leukocytes": "10",
}
"""These include every finding that is required before a patient can go home, and none that withholds it."""
AGE = "age"
SEX = "sex"
BY_SEX = {"male": {}, "female": {"pregnant": "no"}}
YOUNG_MAN = {AGE: "25", SEX: "male"}
FIRST_SCAN = "ultrasound"
IMAGING = {
    gettext_noop("Before imaging"): {},
    gettext_noop("Ultrasound: appendix not seen"): {"ultrasound": "no", "appendix_seen": "no"},
    gettext_noop("Ultrasound: normal appendix"): {"ultrasound": "no", "appendix_seen": "yes"},
    gettext_noop("Ultrasound: inflamed appendix"): {"ultrasound": "yes", "appendix_seen": "yes"},
    gettext_noop("CT: normal"): {"ct": "normal"},
}
