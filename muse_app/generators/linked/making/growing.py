"""Making a block of people with all that belongs to them: table by table, and within a table place by place."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from muse_app.generators.linked.context import History
from muse_app.generators.linked.finding.habits import places_in
from muse_app.generators.linked.layout import Layout, Link, Part, Tie
from muse_app.generators.linked.lists import ListRounds
from muse_app.generators.linked.making.dealing import Stock, pick, tree
from muse_app.generators.linked.making.siblings import Siblings
from muse_app.generators.linked.making.sources import Sources
from muse_app.generators.rules.frames import recompute
from muse_app.generators.schema.column_types import numbers_of
from muse_app.progress import Progress

PICKS = 4


@dataclass
class Grown:
    """A table's rows in a block, with each one's row in its parent's and in the block's first table."""

    frame: pd.DataFrame
    parents: np.ndarray
    people: np.ndarray


Block = dict[str, Grown]


class Grower:
    """Second parents are made on the way, when rows need them. Their blocks gather in `seconds`."""

    def __init__(self, layout: Layout, sources: Sources, rng: np.random.Generator, progress: Progress) -> None:
        self._layout, self._sources, self._rng, self._progress = layout, sources, rng, progress
        self._stocks: dict[str, Stock] = {}
        self._rounds = {
            name: ListRounds(rows, rng, layout.parts[name].key if name == layout.root else None)
            for name, rows in sources.lists.items()
        }
        self.seconds: list[Block] = []

    def grow(self, name: str, n: int, longest: int | None = None) -> Block:
        """`n` rows of a table that hangs on no other, and its family. The cells that rest on other rows are left
        to `complete`. No parent gets more than its first `longest` rows."""
        block: Block = {}
        for part in self._layout.family(name):
            block[part.name] = self._children(part, block, longest) if block else self._tops(part, n)
            self._sources.even_out(part.name, block[part.name].frame, self._rng)
        return block

    def meeting(self, block: Block, most: int) -> Block:
        """At most so many of the people, without the parents whom conditions have left no rows."""
        kept = {name: np.ones(len(grown.frame), bool) for name, grown in block.items()}
        for name in (name for name in block if name in self._sources.admits):
            for ancestor in self._layout.ancestors(name):
                kept[ancestor] &= np.isin(np.arange(len(kept[ancestor])), self.rows_in(block, name, ancestor))
        root, found = self._layout.root, {}
        kept[root] &= kept[root].cumsum() <= most
        for name, grown in block.items():
            above = link.parent if (link := self._layout.parts[name].parent) else name
            kept[name] = rows = kept[name] & kept[above][grown.parents]
            parents, people = kept[above].cumsum()[grown.parents] - 1, kept[root].cumsum()[grown.people] - 1
            found[name] = Grown(grown.frame[rows].reset_index(drop=True), parents[rows], people[rows])
        return found

    def complete(self, block: Block) -> None:
        """Set the links among the block's own rows, the totals, and the cells that repeat an ancestor's."""
        for name, grown in block.items():
            part = self._layout.parts[name]
            for tie in part.tied("picked", "own"):
                other, places = block[tie.link.parent], self._picked(block, tie)
                places[self._rng.random(len(places)) < tie.blank] = -1
                grown.frame[tie.link.column] = _at(other.frame[tie.link.key], places)
            for tie in part.tied("tree"):
                places = tree(self._sizes(grown.frame, tie.link), tie.blank, self._rng)
                grown.frame[tie.link.column] = _at(grown.frame[tie.link.key], places)
        for name, grown in reversed(block.items()):
            totals = self._layout.parts[name].totals
            for total in totals:
                child = block[total.child]
                amounts = np.nan_to_num(numbers_of(child.frame[total.of])) if total.of else None
                sums = np.bincount(child.parents, amounts, len(grown.frame)).astype(float)
                grown.frame[total.column] = sums.round(total.decimals)
            if totals:
                model, changed = self._sources.models[name], [total.column for total in totals]
                grown.frame = recompute(grown.frame, model.rules, changed, model.styles)
        for name, grown in block.items():
            for column, (ancestor, theirs) in self._layout.parts[name].inherited.items():
                grown.frame[column] = _at(block[ancestor].frame[theirs], self.rows_in(block, name, ancestor))

    def rows_in(self, block: Block, name: str, ancestor: str) -> np.ndarray:
        rows = np.arange(len(block[name].frame))
        for own, above in zip([name, *self._layout.ancestors(name)], self._layout.ancestors(name), strict=False):
            rows = block[own].parents[rows]
            if above == ancestor:
                break
        return rows

    def _picked(self, block: Block, tie: Tie) -> np.ndarray:
        """Nobody sends a transfer to themselves, so a pick of the row's own parent is made again."""
        link, is_own = tie.link, tie.way == "own"
        rows, other = block[link.child], block[link.parent]
        is_above = not is_own and link.parent in self._layout.ancestors(link.child)
        own = self.rows_in(block, link.child, link.parent) if is_above else np.full(len(rows.frame), -1)
        places, weights = own, self._sizes(other.frame, link)
        for _ in range(PICKS):
            picks = pick(weights, other.people * is_own, rows.people * is_own, self._rng)
            places = np.where(places == own, picks, places)
        return places

    def _tops(self, part: Part, n: int) -> Grown:
        if part.listed:
            return Grown(self._rounds[part.name].take(n), np.arange(n), np.arange(n))
        given, settled = self._deal(part, n, None)
        keys = self._keys(part, settled)
        rows = self._sources.makers[part.name](n, given if part.context else None, keys if keys.shape[1] else None)
        return Grown(rows.assign(**settled), np.arange(n), np.arange(n))

    def _children(self, part: Part, block: Block, longest: int | None) -> Grown:
        link = part.parent
        assert link
        above = block[link.parent]
        sizes = self._sizes(above.frame, link)
        order = np.argsort(-sizes, kind="stable")
        sizes = sizes[order]
        # The rows are made place by place, and those of each place are of the first so many parents in `order`.
        counts = np.searchsorted(-sizes, -np.arange(max(sizes.max(initial=0), 1))[:longest])
        parents = np.concatenate([order[:count] for count in counts])
        related, settled = self._deal(part, len(parents), parents)
        block[part.name] = Grown(related, parents, above.people[parents])
        for given in part.context:
            if given.how == "above":
                rows = self.rows_in(block, part.name, given.source)
                related[given.name] = _at(block[given.source].frame[given.column], rows)
        keyed = self._keys(part, settled)
        if key := self._layout.parts[link.parent].key:
            keyed[link.column] = _at(above.frame[key], parents)
        history = History(part, sizes, above.frame.iloc[order].reset_index(drop=True))
        siblings = Siblings(part, self._sources, history, len(sizes))
        steps = []
        for end, count in zip(counts.cumsum(), counts, strict=True):
            self._progress.stop_if_cancelled()
            steps.append(siblings.next(*(each[end - count : end] for each in (related, keyed, settled))))
        kept = np.flatnonzero(np.concatenate([kept for _, kept in steps]))
        frame = pd.concat([rows for rows, _ in steps], ignore_index=True)
        times = pd.Series(numbers_of(frame[part.clock.column])).ffill().to_numpy()[kept] if part.clock else kept
        kept = kept[np.lexsort((times, parents[kept]))]
        frame, parents = frame.iloc[kept].reset_index(drop=True), parents[kept]
        if counter := part.counter:
            frame[counter.column] = counter.first + counter.step * places_in(parents).astype(float)
        return Grown(frame, parents, above.people[parents])

    def _deal(self, part: Part, n: int, parents: np.ndarray | None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The context that second parents give to `n` rows, and the cells that they settle."""
        given, settled = pd.DataFrame(index=range(n)), pd.DataFrame(index=range(n))
        for tie in part.tied("dealt"):
            link = tie.link
            rows = self._stock(link.parent).deal(link, n, tie.blank, parents if [link.column] in part.unique else None)
            settled = settled.assign(**(rows if self._layout.flat else {link.column: rows[link.key]}))
            for each in part.context:
                if each.how == "beside" and each.source == link.column:
                    given[each.name] = rows[each.column]
        return given, settled

    def _keys(self, part: Part, settled: pd.DataFrame) -> pd.DataFrame:
        """The second parents' keys, for the mark to read."""
        return settled[[tie.link.column for tie in part.tied("dealt") if tie.link.column in settled]]

    def _stock(self, name: str) -> Stock:
        if name not in self._stocks:
            links = [tie.link for part in self._layout.parts.values() for tie in part.tied("dealt")]
            usual = {link: self._sources.usual(link) for link in links if link.parent == name}
            self._stocks[name] = Stock(
                partial(self._second, name), self._sizes, usual, self._sources.rows[name], self._rng
            )
        return self._stocks[name]

    def _second(self, name: str, n: int) -> pd.DataFrame:
        block = self.grow(name, n)
        self.complete(block)
        if not self._layout.parts[name].listed and not self._layout.flat:
            self.seconds.append(block)
        return block[name].frame

    def _sizes(self, rows: pd.DataFrame, link: Link) -> np.ndarray:
        return self._sources.sizes(rows, link, self._rng)


def _at(cells: pd.Series, rows: np.ndarray) -> pd.Series:
    return cells.reindex(rows).reset_index(drop=True)
