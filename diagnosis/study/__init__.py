"""A prospective study of Lexmed's accuracy on a site's own patients.

A reviewer fixes the protocol (`forms`, `conduct`). While the study recruits, each new episode of a physician who takes
part is enrolled and blinded. When the physician gives an own estimate, Lexmed's answer is stored beside it
(`enrolment`). After the follow-up, `participants` reads both with the outcome, `flow` counts the patients, and `report`
calculates the tables that `words` and `export` present.

Throughout, `ill` means with appendicitis and `well` means without it, whatever else the patient has.
"""
