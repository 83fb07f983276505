"""Who else gets to see a patient: a hand-over, and the release for review and learning."""
