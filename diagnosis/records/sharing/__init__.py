"""Who else gets to see a patient: teams and colleagues, a hand-over, and the release for review and learning."""
