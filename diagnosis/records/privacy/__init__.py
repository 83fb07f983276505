"""Erasing a patient, and keeping a form that could not be saved."""
