"""Edits, compares and merges knowledge bases, without a database.

A base is immutable, so each edit returns a new one: see `edits` and the modules whose names end in `_edits`. `parts`
splits a base into independent parts, which `diff` compares and `merge` combines. `describe` and `pathway_words` put
them into words.

A *local* rule is one that the site's admins wrote; its origin is “admin”. An *outdated* rule speaks of a finding, band
or option that is gone. To *adapt* is to induce the rules again, so that the induced ones leave room for the stated
ones.
"""
