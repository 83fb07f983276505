"""A prospective study of diagnostic accuracy on a site's own patients. docs/study.md describes it."""
