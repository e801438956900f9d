"""Names that people type for keys and recipients."""

import unicodedata

from muse_app.errors import UserError

MAX_NAME_LENGTH = 200


class NameTaken(UserError):
    """Another key has this name."""


class UnknownKey(UserError):
    """No key has this name."""


class SimilarRecipient(UserError):
    """The name is another spelling of `existing`, and would get the same mark. Ask, then confirm or rename."""

    def __init__(self, name: str, existing: str) -> None:
        super().__init__(
            f'"{name}" would get the same mark as the existing recipient "{existing}". '
            f'If they are the same, use "{existing}"; if not, choose a name that differs more.'
        )
        self.name = name
        self.existing = existing


def tidy(name: str, what: str) -> str:
    """The name as it is stored and shown. `what` is "key" or "recipient"."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    categories = set(map(unicodedata.category, name))
    if categories <= {"Cf", "Zs"}:
        raise UserError(f"The {what} needs a name.")
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(f"The {what}'s name is too long. Use at most {MAX_NAME_LENGTH} characters.")
    if categories & {"Cc", "Cs"}:
        raise UserError(f"The {what}'s name holds a character that cannot be shown. Type it again.")
    return name


def fold_key_name(name: str) -> str:
    """Equal for key names that differ only in case, spacing or how their letters are encoded."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())
