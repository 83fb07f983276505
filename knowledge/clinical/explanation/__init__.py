"""Why the advice is what it is, and what could change it."""
