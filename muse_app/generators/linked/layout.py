"""How a generator's tables hang together. A model file stores it, so it holds names and no real cell."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from muse_app.errors import UserError
from muse_app.generators.rules.keeping import Rule

#: How a link is kept. A row `hangs` on one parent, and is made for it. A link to an ancestor is `inherited`. One to a
#: list is `learnt` like a category. Rows of a second parent are made as needed and `dealt` out. A second link into the
#: people's own tables is `picked` among the rows made so far, or among the same person's (`own`).
#: One from a table to itself makes a `tree`.
Way = Literal["hangs", "inherited", "learnt", "dealt", "picked", "own", "tree"]
#: A listed root's key as the list has it. The key itself changes when the list is gone through again.
LISTED_AS = "the list's entry"


class BadShape(UserError):
    """Tables that are linked in a way that cannot be kept."""


@dataclass(frozen=True)
class Link:
    """`column` of `child` holds values of `key` in `parent`."""

    child: str
    column: str
    parent: str
    key: str

    def __str__(self) -> str:
        return f"“{self.column}” of “{self.child}” refers to “{self.parent}”"

    @property
    def size(self) -> str:
        """The hidden column of the parent that says how many rows refer to each of its own."""
        return f"number of {self.child} per {self.column}"


@dataclass(frozen=True)
class Tie:
    """A link as it is kept. `blank` is the share of rows that refer to nothing."""

    link: Link
    way: Way
    blank: float = 0.0


@dataclass(frozen=True)
class Given:
    """A column of context. It comes from an ancestor (`above`, in the table `source`), from a second parent (`beside`,
    by the link in the column `source`), or from the rows of the same parent that came before.

    A `level` is the nearest of `levels` to a blend of their mean and the last one, which has this `weight`.
    """

    name: str
    how: Literal["above", "beside", "before", "first", "mean", "level", "clock", "room", "place", "left"]
    column: str = ""
    source: str = ""
    weight: float = 0.0
    levels: tuple[float, ...] = ()


@dataclass(frozen=True)
class Clock:
    """The column in whose order a parent's rows come. The first counts from the parent's `anchor`, or from `start`.

    None comes later than `span` after the anchor or, without one, after the first.
    """

    column: str
    anchor: str | None = None
    start: float | None = None
    end: float | None = None
    span: float | None = None


@dataclass(frozen=True)
class Counter:
    """A column that numbers a parent's rows."""

    column: str
    first: int
    step: int


@dataclass(frozen=True)
class Total:
    """`column` is the sum of `of` over the rows of `child`, or their number."""

    column: str
    child: str
    of: str | None
    decimals: int

    def __str__(self) -> str:
        what = f"the sum of “{self.of}” in" if self.of else "the number of rows in"
        return f"“{self.column}” is {what} “{self.child}”"


@dataclass
class Part:
    """One table. A `listed` one is handed out as it is, and any other is learnt.

    `inherited` gives, for a column, the ancestor and its column that it repeats. Each of `unique` is a set of columns
    in which no two rows of one parent agree. `late` are the `totals` and the columns computed from them.
    `starts` names, for each column that lasts from row to row, the parent's hidden column with its first value.
    """

    name: str
    key: str | None = None
    listed: bool = False
    ties: list[Tie] = field(default_factory=list)
    inherited: dict[str, tuple[str, str]] = field(default_factory=dict)
    counter: Counter | None = None
    clock: Clock | None = None
    unique: list[list[str]] = field(default_factory=list)
    context: list[Given] = field(default_factory=list)
    totals: list[Total] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    starts: dict[str, str] = field(default_factory=dict)

    def tied(self, *ways: Way) -> list[Tie]:
        return [tie for tie in self.ties if tie.way in ways]

    @property
    def parent(self) -> Link | None:
        return next((tie.link for tie in self.tied("hangs")), None)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        rebuilt = {
            "ties": [Tie(Link(**tie["link"]), tie["way"], tie["blank"]) for tie in data["ties"]],
            "inherited": {name: tuple(source) for name, source in data["inherited"].items()},
            "counter": data["counter"] and Counter(**data["counter"]),
            "clock": data["clock"] and Clock(**data["clock"]),
            "context": [Given(**given | {"levels": tuple(given["levels"])}) for given in data["context"]],
            "totals": [Total(**total) for total in data["totals"]],
        }
        return cls(**{**data, **rebuilt})


@dataclass
class Layout:
    """`parts` come after all that they refer to. `root` has a row for each person. In a `flat` layout the parts were
    split from one table, and are joined again."""

    parts: dict[str, Part]
    root: str
    flat: bool

    @property
    def links(self) -> list[Link]:
        return [tie.link for part in self.parts.values() for tie in part.ties]

    def children(self, name: str) -> list[Part]:
        return [part for part in self.parts.values() if part.parent and part.parent.parent == name]

    @property
    def sizes(self) -> set[str]:
        return {link.size for link in self.links}

    def is_plain(self, rule: Rule) -> bool:
        """Whether it would mean something to a user, as one about the rows still to come would not."""
        hows = ("left", "first") if rule.kind == "formula" else ("left", "first", "place")
        unseen = {given.name for part in self.parts.values() for given in part.context if given.how in hows}
        return (unseen | self.sizes).isdisjoint(rule.columns)

    @property
    def starts(self) -> set[str]:
        return {name for part in self.parts.values() for name in part.starts.values()}

    def family(self, name: str) -> list[Part]:
        """A table and all that hangs on it, parents first."""
        return [part for part in self.parts.values() if name in (part.name, *self.ancestors(part.name))]

    def ancestors(self, name: str) -> list[str]:
        """Nearest first."""
        link = self.parts[name].parent
        return [link.parent, *self.ancestors(link.parent)] if link else []

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls({name: Part.from_json(part) for name, part in data["parts"].items()}, data["root"], data["flat"])
