"""From findings and probabilities to an action or a test. Every step works on many patients at once, or on one.

1. `rulings`: what the guards set, allow and withhold. They see a patient's signature, the conditions that hold.
2. `options`, `lookahead` and `decision`: the cheapest of the actions and tests that are left.
3. `statements` and `verdicts`: what is said to each patient, and its words.

A `PatientSet` is an integer with a bit for each patient: `&` is the intersection, `|` the union, `& ~` the difference.
"""
