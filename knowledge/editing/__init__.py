"""The knowledge editor: drafts, their fits and checks, and publishing.

A draft holds a whole knowledge base as text files. Each change makes a new *revision* (`drafts`) and queues a job that
fits and checks it (`fit_job`). A form carries the revision that it was opened on, so that a colleague's change is
merged or reported, and never overwritten (`views.handling`). `publishing` makes a draft the live version, `rebase`
carries it over to a newer one, and `upgrade` takes over the knowledge of a new release.

The changes themselves are functions of `knowledge.changes`, which explains *local*, *outdated* and *adapt*.
"""
