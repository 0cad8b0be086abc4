"""Errors that a user can put right. The command prints them as one message, with status 2."""


class CatintError(Exception):
    """A mistake in the input, the options or the set-up. The message names the cause."""
