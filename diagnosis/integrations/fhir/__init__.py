"""Reads a FHIR R4 Bundle as one patient's findings. `findings.read_case` is the way in.

The steps are these. `unpacking` and `entries` list the resources. `observations` turns each Observation into candidates
for a finding, and `selection` picks the latest candidate of the present illness. `history` adds what Conditions,
Procedures and other statements say. `doubts` reports what may have been missed.

A resource *states* a finding if it has a code on that finding's list, and only then is its value used. It *suggests* a
finding by a name or a related code, and is then a *suspect*, which can raise a doubt and nothing more. A *gap* is a
sign that the Bundle is not the whole record. A *place* is a path in the request, for messages. A *grave* doubt
withholds an operation as well as home.
"""
