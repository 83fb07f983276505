"""The reviewers' pages: released cases, the quality report, replays and evaluations.

A physician *releases* an episode to let reviewers see it without its identifiers, and it is then a *case*. Each case
is judged by its *decisive* examination, the last one before the decision to send home or to treat. A *replay* advises
the cases again, under two knowledge versions or cost matrices.

Throughout, `ill` means with appendicitis and `well` means without it.
"""
