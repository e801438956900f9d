"""Small SVG line charts of the share of tables found against an attack's strength."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

_COLOURS = ("#d55e00", "#0072b2", "#009e73")  # told apart with any colour vision
_WIDTH, _HEIGHT, _LEFT, _TOP = 290, 200, 48, 28  # of a panel, and its margins
_PLOT_WIDTH, _PLOT_HEIGHT = 225, 130
_ACROSS, _LEGEND_ROW = 3, 18


@dataclass(frozen=True)
class Line:
    mark: str
    paper_test: bool

    @property
    def title(self) -> str:
        return f"{self.mark}, {'Monte Carlo test' if self.paper_test else 'the app'}"


Panel = dict[Line, list[float]]


def draw(panels: Mapping[str, Panel], levels: Sequence[float]) -> str:
    """Every panel has the same lines. Levels and shares both run from 0 to 1."""
    lines = list(next(iter(panels.values())))
    marks = list(dict.fromkeys(line.mark for line in lines))
    # Earlier marks are wider, so that lines which coincide all show.
    strokes = {
        line: f'fill="none" stroke="{_COLOURS[marks.index(line.mark)]}" '
        + ('stroke-width="1.5" stroke-dasharray="5 4"' if line.paper_test else _solid(marks.index(line.mark)))
        for line in lines
    }
    top = 2 * _LEGEND_ROW + 8
    parts = []
    for line in lines:
        x, y = _LEFT + 250 * marks.index(line.mark), _LEGEND_ROW * (1 + line.paper_test)
        parts += [f'<path d="M{x} {y - 4}h24" {strokes[line]}/>', _text(x + 30, y, line.title, "start")]
    for place, (title, panel) in enumerate(panels.items()):
        row, column = divmod(place, _ACROSS)
        parts.append(f'<g transform="translate({_LEFT + column * _WIDTH} {top + _TOP + row * _HEIGHT})">')
        parts += _axes(title, levels)
        for line, shares in panel.items():
            points = zip(levels, shares, strict=True)
            path = " ".join(f"{level * _PLOT_WIDTH:.0f},{(1 - share) * _PLOT_HEIGHT:.0f}" for level, share in points)
            parts.append(f'<polyline points="{path}" {strokes[line]}/>')
        parts.append("</g>")
    width, height = _ACROSS * _WIDTH, top + -(-len(panels) // _ACROSS) * _HEIGHT
    size = f'width="{width}" height="{height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def _solid(place: int) -> str:
    return f'stroke-width="{4.5 - 1.4 * place:.1f}"'


def _axes(title: str, levels: Sequence[float]) -> Iterator[str]:
    yield f'<g font-weight="bold">{_text(_PLOT_WIDTH / 2, -10, title)}</g>'
    for share in (0, 0.5, 1):
        y = (1 - share) * _PLOT_HEIGHT
        yield f'<path d="M0 {y:.0f}h{_PLOT_WIDTH}" stroke="#ccc"/>'
        yield _text(-6, y + 4, f"{share:.0%}", "end")
    for level in levels:
        yield _text(level * _PLOT_WIDTH, _PLOT_HEIGHT + 17, f"{level:g}")
    yield _text(_PLOT_WIDTH / 2, _PLOT_HEIGHT + 32, "strength")


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'
