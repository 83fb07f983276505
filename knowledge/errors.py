"""The one kind of error whose text is meant for the user."""


class InputError(Exception):
    """Something the user supplied cannot be used. Every face shows the message as it is."""
