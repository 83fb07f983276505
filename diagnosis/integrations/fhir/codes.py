"""The code systems that are read and written. They are names only, and never fetched."""

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
UCUM = "http://unitsofmeasure.org"
YES_NO = "http://terminology.hl7.org/CodeSystem/v2-0136"

# Lexmed's own. Their codes are the names in the live catalogue.
FINDING = "urn:lexmed:finding"
OPTION = "urn:lexmed:option"
OUTCOME = "urn:lexmed:outcome"

_OIDS = {"urn:oid:2.16.840.1.113883.6.1": LOINC, "urn:oid:2.16.840.1.113883.6.96": SNOMED}

ANSWERS = {
    (YES_NO, "Y"): "yes",
    (YES_NO, "N"): "no",
    (SNOMED, "373066001"): "yes",
    (SNOMED, "373067005"): "no",
}
PREGNANCY_ANSWERS = {
    (SNOMED, "77386006"): "yes",  # pregnant
    (SNOMED, "60001007"): "no",  # not pregnant
    (SNOMED, "10828004"): "yes",  # positive
    (SNOMED, "260385009"): "no",  # negative
    (LOINC, "LA15173-0"): "yes",  # pregnant
    (LOINC, "LA26683-5"): "no",  # not pregnant
}
UNKNOWN = {(SNOMED, "261665006"), ("http://terminology.hl7.org/CodeSystem/v3-NullFlavor", "UNK")}
COUNTS = {"751-8", "753-4", "26499-4"}
"""LOINC's for the number of cells, where the finding is their percentage."""
AXILLA = {(SNOMED, "91470000"), (SNOMED, "422543003"), (SNOMED, "415882003")}

UCUM_SPELLINGS = {
    "Cel": "°C",
    "[degF]": "°F",
    "10*6/L": "/µl",
    "10*3/mL": "/µl",
    "10*6/mL": "/nl",
    "1": "fraction",
    "wk": "weeks",
}
"""The value parser reads the other UCUM codes as they stand."""


def canonical(system: str) -> str:
    """Senders write a system with a final slash, with https, or as its OID."""
    system = system.strip().rstrip("/").replace("https://", "http://", 1)
    return _OIDS.get(system, system)
