"""The two exceptions that every layer shares."""


class UserError(Exception):
    """Something the user can put right. The message is one plain sentence or two: the cause, and what to do."""


class Cancelled(Exception):
    """The user stopped the work."""
