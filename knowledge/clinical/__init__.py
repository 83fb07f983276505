"""From what a clinician enters to the advice: findings, values, guards, scores and explanations."""
