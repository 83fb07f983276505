"""The one kind of error whose text is meant for the user."""


class InputError(Exception):
    """Something the user supplied cannot be used. The form, the command and the API show the message as it is."""
