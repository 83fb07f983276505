"""The code systems that are read and written. They are names only, and never fetched."""

LOINC = ("http://loinc.org", "urn:oid:2.16.840.1.113883.6.1")
UCUM = "http://unitsofmeasure.org"
YES_NO = "http://terminology.hl7.org/CodeSystem/v2-0136"

# Lexmed's own. Their codes are the names in the live catalogue.
FINDING = "urn:lexmed:finding"
OPTION = "urn:lexmed:option"
OUTCOME = "urn:lexmed:outcome"

LOINC_FINDINGS = {
    "8310-5": "temperature",
    "8331-1": "temperature",
    "8332-9": "temperature",
    "8333-7": "temperature",
    "6690-2": "leukocytes",
    "26464-8": "leukocytes",
    "770-8": "neutrophils",
    "1988-5": "crp",
}
LOINC_SITES = {"8332-9": "rectal", "8333-7": "ear"}

ANSWERS = {(YES_NO, "Y"): "yes", (YES_NO, "N"): "no"}

UCUM_SPELLINGS = {"Cel": "°C", "[degF]": "°F", "10*6/L": "/µl", "1": "fraction", "wk": "weeks"}
"""The value parser reads the other UCUM codes as they stand."""
