"""The code systems that are read and written. They are names only, and never fetched."""

from functools import lru_cache

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
UCUM = "http://unitsofmeasure.org"
YES_NO = "http://terminology.hl7.org/CodeSystem/v2-0136"

# Lexmed's own. Their codes are the names in the live catalogue.
FINDING = "urn:lexmed:finding"
OPTION = "urn:lexmed:option"
OUTCOME = "urn:lexmed:outcome"

_OIDS = {"urn:oid:2.16.840.1.113883.6.1": LOINC, "urn:oid:2.16.840.1.113883.6.96": SNOMED}
_SCHEMES = {
    LOINC: "loinc",
    SNOMED: "snomed",
    "urn:oid:2.16.840.1.113883.6.3": "icd-10",
    "urn:oid:2.16.840.1.113883.6.90": "icd-10",  # ICD-10-CM
    "urn:oid:2.16.840.1.113883.6.4": "icd-10-pcs",
    "http://www.cms.gov/medicare/coding/icd10": "icd-10-pcs",
    "urn:oid:2.16.840.1.113883.6.103": "icd-9-cm",  # its diagnoses
    "urn:oid:2.16.840.1.113883.6.104": "icd-9-cm",  # its procedures
    "urn:oid:2.16.840.1.113883.6.12": "cpt",
}
_SCHEME_NAMES = {
    "icd10pcs": "icd-10-pcs",
    "icd10": "icd-10",
    "icd9": "icd-9-cm",
    "/cpt": "cpt",
    "/opcs": "opcs-4",
    "/ops": "ops",
}
"""Parts of a system's URL that identify a classification, since each country has its own URL for it."""

ANSWERS = {
    (YES_NO, "Y"): "yes",
    (YES_NO, "N"): "no",
    (SNOMED, "373066001"): "yes",
    (SNOMED, "373067005"): "no",
    (LOINC, "LA33-6"): "yes",
    (LOINC, "LA32-8"): "no",
}
PREGNANCY_ANSWERS = {
    (SNOMED, "77386006"): "yes",  # pregnant
    (SNOMED, "60001007"): "no",  # not pregnant
    (SNOMED, "10828004"): "yes",  # positive
    (SNOMED, "260385009"): "no",  # negative
    (LOINC, "LA15173-0"): "yes",  # pregnant
    (LOINC, "LA26683-5"): "no",  # not pregnant
    (LOINC, "LA6576-8"): "yes",  # positive
    (LOINC, "LA6577-6"): "no",  # negative
    (LOINC, "LA11882-0"): "yes",  # detected
    (LOINC, "LA11883-8"): "no",  # not detected
    (SNOMED, "260373001"): "yes",  # detected
    (SNOMED, "260415000"): "no",  # not detected
    (SNOMED, "52101004"): "yes",  # present
    (SNOMED, "2667000"): "no",  # absent
}
PREGNANCY_WORDS = {
    **dict.fromkeys(("pregnant", "schwanger", "detected", "present"), "yes"),
    **dict.fromkeys(("notpregnant", "nichtschwanger", "notdetected", "absent"), "no"),
}
"""Answers in words, besides those for yes and no. They are in lower case and without spaces."""
PREGNANCY_STATUS = {"82810-3", "11449-6"}
"""The LOINC codes for a reported pregnancy status. The finding's other codes are laboratory tests."""
UNKNOWN = {(SNOMED, "261665006"), ("http://terminology.hl7.org/CodeSystem/v3-NullFlavor", "UNK")}
COUNTS = {"751-8", "753-4", "26499-4", "30451-9", "768-2", "26507-4", "763-3"}
"""The LOINC codes for absolute neutrophil counts. The finding itself is a percentage of the leukocytes."""
AXILLA = {(SNOMED, "91470000"), (SNOMED, "422543003"), (SNOMED, "415882003")}

UCUM_SPELLINGS = {
    "Cel": "°C",
    "[degF]": "°F",
    "10*6/L": "/µl",
    "10*3/mL": "/µl",
    "10*6/mL": "/nl",
    **dict.fromkeys(("ug/mL", "mcg/mL", "µg/mL"), "mg/L"),
    "1": "fraction",
    "wk": "weeks",
}
"""UCUM codes that the value parser does not know, each with a spelling that it does."""


def canonical(system: str) -> str:
    """Return a code system's usual URL. Senders also write it with a final slash, with https, or as an OID."""
    system = system.strip().rstrip("/").replace("https://", "http://", 1)
    return _OIDS.get(system, system)


@lru_cache(maxsize=256)
def scheme_of(system: str) -> str:
    """Return the name that the knowledge has for a code system, or nothing for an unknown one."""
    address = system.lower()
    joined = address.replace("-", "").replace("_", "")
    known = _SCHEMES.get(address) or _SCHEMES.get(f"urn:oid:{address}")
    return known or next((scheme for name, scheme in _SCHEME_NAMES.items() if name in joined), "")
