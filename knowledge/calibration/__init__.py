"""Helps a site to use the prior that fits its own patients.

`first_setting` asks a new site where its patients are seen. `drift_monitor` then compares the known outcomes of each
source (`sources`) with the live version's predictions, and stores the result as a `Watch`. Where they differ,
`prior_draft` proposes a draft with the observed prevalence.
"""
