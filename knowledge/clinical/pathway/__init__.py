"""From findings and probabilities to an action or a test: the guards, the look-ahead and the decision."""
