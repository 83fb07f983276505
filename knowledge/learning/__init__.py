"""Induction of rules from the counts of cases, and the fits of a knowledge base with its resamples."""
