from accounts.roles import Role, role_required

reviewers_only = role_required(Role.REVIEWER)
