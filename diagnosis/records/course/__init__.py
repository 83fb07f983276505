"""An episode's entries, and the findings and the advice at each moment of it."""
