"""A version's pathway on one page, for a department to sign off."""
