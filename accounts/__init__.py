"""Accounts, roles, signing in, and the audit log.

An *account manager* is a role in the site. The *operator* is whoever has the server's command line. `custody` explains
the *seal*, the *archive code* and the *deputy*.
"""
