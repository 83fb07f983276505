"""Turns uploaded tables into stored cohorts, and chooses the counts from which rules are induced.

An upload goes through three pages (`upload_views`, `uploads`): its columns are mapped, its codes and units are stated,
and the whole file is checked (`checking`, `distributions`). `pooling` then gathers the counts of the shipped and stored
cohorts, and `released_cases` counts the site's own patients. A case is *labelled* if its outcome is known.
"""
