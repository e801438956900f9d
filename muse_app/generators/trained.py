"""A trained network of any kind as a source of rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from muse_app.generators.conditions import Conditions
from muse_app.generators.copies import CopyFilter
from muse_app.generators.encoding import TableCodec
from muse_app.generators.kinds import find_kind
from muse_app.generators.model import Arrays, Model
from muse_app.generators.rules import RuleKeeper
from muse_app.generators.sampler import Sampler
from muse_app.progress import Progress

_WEIGHT = "weights/"


@dataclass(frozen=True, eq=False)
class TrainedSource:
    """`rows` is the size of the training table, and `pairs` comes from `support.common_pairs`."""

    kind: str
    codec: TableCodec
    settings: dict[str, Any]
    weights: Arrays
    rows: int
    keeper: RuleKeeper = field(default_factory=RuleKeeper)
    copies: CopyFilter | None = None
    pairs: np.ndarray | None = None

    def sampler(
        self, model: Model, seed: int | None, device: str, conditions: Conditions, progress: Progress
    ) -> Sampler:
        from muse_app.generators.network_sampler import NetworkSampler

        return NetworkSampler(model, self, seed, device, conditions, progress)

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        data = {
            "kind": self.kind,
            "codec": self.codec.to_json(),
            "settings": self.settings,
            "rows": self.rows,
            "keeper": self.keeper.to_json(),
            "copies": self.copies and self.copies.to_json(),
        }
        arrays = {_WEIGHT + name: weight for name, weight in self.weights.items()}
        return data, arrays if self.pairs is None else arrays | {"pairs": self.pairs}

    @classmethod
    def from_parts(cls, data: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(
            find_kind(data["kind"]).name,
            TableCodec.from_json(data["codec"]),
            data["settings"],
            {name.removeprefix(_WEIGHT): array for name, array in arrays.items() if name.startswith(_WEIGHT)},
            data["rows"],
            RuleKeeper.from_json(data["keeper"]),
            data["copies"] and CopyFilter.from_json(data["copies"]),
            arrays.get("pairs"),
        )
