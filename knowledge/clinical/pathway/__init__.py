"""From findings and probabilities to an action or a test. Every step works on many patients at once, or on one.

1. `signatures`: which conditions on findings each patient meets.
2. `matching`: from those, who meets the criteria of each situation, guard and test.
3. `rulings`: what the guards then set, allow and withhold.
4. `options`, `lookahead` and `decision`: the cheapest of the actions and tests that are left.
5. `statements` and `verdicts`: what is said to each patient, and its words.
"""
