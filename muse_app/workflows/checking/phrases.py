"""Odds, shares and lists, as a sentence says them."""

from collections.abc import Sequence

from muse_app.watermark.detect.picture import Share

_LISTED = 5
_WIDE_INTERVAL = 0.5


def odds_words(rate: float) -> str:
    return "once in a million checks" if rate == 1e-6 else f"once in {int(1 / rate + 1e-6):,} checks"


def share_words(share: Share) -> str:
    """A wide interval is given alone: its best guess would be taken for a measurement."""
    estimate, low, high = (
        f"{100 * each:.{0 if each >= 0.1 or not each else 1 if each >= 0.01 else 2}f}%" for each in vars(share).values()
    )
    if share.high - share.low > _WIDE_INTERVAL:
        return f"somewhere between {low} and {high}"
    return f"about {estimate}" + f" (between {low} and {high})" * (low != high)


def listing(items: Sequence[str], most: int = _LISTED) -> str:
    shown = items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
