"""Single sign-on by OpenID Connect. An *identity* is a person at the provider, connected to one account here."""
