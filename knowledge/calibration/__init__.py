"""Leading a site to its own prior: the first question, the watch on its outcomes, and the draft that follows."""
