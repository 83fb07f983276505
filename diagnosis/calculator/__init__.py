"""The findings form and the advice beside it. The pages that save an examination use both too."""
