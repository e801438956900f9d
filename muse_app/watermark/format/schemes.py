"""The marks on offer."""

from dataclasses import dataclass

from muse_app.errors import UserError

SCHEME_NAMES = ("rare", "jv", "pc")
RARE_VARIANTS = ("rare", "rare-long")  # the second tests the long tokens, which only a masked selection uses
PAPER_VARIANTS = ("jv", "jv-keyed", "pc", "pc-log")


@dataclass(frozen=True)
class Scheme:
    """How rows are scored. `masked` counts a token only the first time it is drawn: the least visible choice."""

    name: str = "rare"
    masked: bool = False
    keyed_positions: bool = False
    log_bins: bool = False

    def __post_init__(self) -> None:
        if self.name not in SCHEME_NAMES:
            raise UserError(f"There is no scheme called “{self.name}”. Choose rare, jv or pc.")
        if self.keyed_positions and self.name != "jv":
            raise UserError("Keyed positions belong to the jv scheme only.")
        if self.log_bins and self.name != "pc":
            raise UserError("Log-domain bins belong to the pc scheme only.")

    @property
    def is_papers(self) -> bool:
        return self.variant in PAPER_VARIANTS

    @property
    def variant(self) -> str:
        """Which score the key's layers are derived for."""
        return self.name + ("-keyed" if self.keyed_positions else "-log" if self.log_bins else "")
