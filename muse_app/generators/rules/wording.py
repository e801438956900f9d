"""Pieces of the sentences in which rules are listed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

Cell = str | float | None
"""A category's label, a number, or blank."""
Factors = tuple[tuple[str, int], ...]
"""Columns with their powers."""

LISTED = 4


def cell_text(cell: Cell, words: Sequence[str] = ()) -> str:
    """`words` are those for no and yes, in a column that has them."""
    cell = words[int(cell)] if words and cell is not None else cell
    return "blank" if cell is None else f"“{cell}”" if isinstance(cell, str) else f"{cell:.15g}"


def listing(texts: Sequence[str], joint: str, rest: str = "{} others") -> str:
    texts = [*texts[:LISTED], rest.format(len(texts) - LISTED)] if len(texts) > LISTED + 1 else texts
    return f" {joint} ".join(filter(None, (", ".join(texts[:-1]), texts[-1])))


def rate_listing(rates: Sequence[tuple[Cell, float]], words: Sequence[str], spell: Callable[[float], str]) -> str:
    return listing([f"{spell(rate)} for {cell_text(cell, words)}" for cell, rate in rates], "and")


def term_text(number: float, factors: Factors) -> str:
    above, below = (
        [f"“{name}”{'²' * (abs(power) == 2)}" for name, power in factors if power * sign > 0] for sign in (1, -1)
    )
    divisor = next((n for n in range(1, 13) if len(f"{number * n:.9g}") + 4 < len(f"{number:.9g}")), 1)
    if above and len(f"{1 / number:.9g}") + 2 < len(f"{number:.9g}"):
        below.append(f"{1 / number:.9g}")
    elif number != 1 or not above:
        above.insert(0, f"{number * divisor:.9g}")
        below += [str(divisor)] * (divisor > 1)
    return " ÷ ".join([" × ".join(above), *below])


def plus(amount: float, unit: str) -> str:
    return f" {'plus' if amount > 0 else 'minus'} {counted(abs(amount), unit)}" if amount else ""


def counted(amount: float, unit: str) -> str:
    return f"{amount:.12g} {unit.removesuffix('s') if abs(amount) == 1 else unit}".rstrip()
