"""From tables of cases to rules, and how well they do."""
