"""SMART App Launch: a record system opens Lexmed's form, filled in from the patient's record."""
