"""The code systems that are read and written. They are names only, and never fetched."""

LOINC = ("http://loinc.org", "urn:oid:2.16.840.1.113883.6.1")
SNOMED = ("http://snomed.info/sct", "urn:oid:2.16.840.1.113883.6.96")
UCUM = "http://unitsofmeasure.org"
YES_NO = "http://terminology.hl7.org/CodeSystem/v2-0136"

# Lexmed's own. Their codes are the names in the live catalogue.
FINDING = "urn:lexmed:finding"
OPTION = "urn:lexmed:option"
OUTCOME = "urn:lexmed:outcome"

ANSWERS = {(YES_NO, "Y"): "yes", (YES_NO, "N"): "no"}

UCUM_SPELLINGS = {"Cel": "°C", "[degF]": "°F", "10*6/L": "/µl", "1": "fraction", "wk": "weeks"}
"""The value parser reads the other UCUM codes as they stand."""
