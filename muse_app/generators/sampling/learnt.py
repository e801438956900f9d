"""What training learnt from a table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from muse_app.arrays import Arrays
from muse_app.generators.preparing.table_codec import TableCodec
from muse_app.generators.protection.copies import CopyFilter
from muse_app.generators.rules.keeping import RuleKeeper


@dataclass(frozen=True, eq=False)
class Learnt:
    """`rows` is the size of the training table, and `pairs` comes from `support.common_pairs`."""

    kind: str
    codec: TableCodec
    settings: dict[str, Any]
    weights: Arrays
    rows: int
    keeper: RuleKeeper = field(default_factory=RuleKeeper)
    copies: CopyFilter | None = None
    pairs: np.ndarray | None = None
