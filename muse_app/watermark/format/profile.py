"""The profile: all that a check needs besides the key. It is made without the key and never changes."""

from __future__ import annotations

import hashlib
import json
import zlib
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd
import safetensors.numpy
from safetensors import SafetensorError

from muse_app.errors import UserError
from muse_app.watermark.format.canonical import Column, ParsedColumn, Table
from muse_app.watermark.format.paper_tokens import PaperCells
from muse_app.watermark.format.tokens import Order
from muse_app.watermark.format.waves import Waves

FORMAT_VERSION = 1
_MAGIC = b"MUSEPROF"
_MOST_UNPACKED_BYTES = 256 << 20


class BadProfile(UserError):
    """A profile that this version cannot read."""


@dataclass(frozen=True, eq=False)
class Profile:
    """Build one with `profiling.build_profile`, or read one with `from_bytes`."""

    columns: tuple[Column, ...]
    orders: tuple[Order, ...]
    waves: Waves | None
    repeat_limit: int | None  # how often a token may count in one block's selection; None for no limit
    correlations: np.ndarray  # between the number and date columns, to tell apart columns that are spread alike
    reference: PaperCells  # unmarked rows without their rare values, for the frequencies of JV and PC tokens
    data: bytes = field(default=b"", repr=False)
    id: str = ""

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def read(self, frame: pd.DataFrame) -> Table:
        """The canonical cells of a generator's rows, which must have every column of the profile."""
        series = {str(name): values for name, values in frame.items()}
        if missing := [name for name in self.column_names if name not in series]:
            raise BadProfile(f"The generator's rows lack the column “{missing[0]}”, which its profile has.")
        return [ParsedColumn(series[column.name]).read_or_blank(column) for column in self.columns]

    def to_bytes(self) -> bytes:
        if self.data:
            return self.data
        header = {
            "columns": [asdict(column) for column in self.columns],
            "orders": [
                {"family": order.family, "columns": order.columns, "weights": order.weights.tolist()}
                for order in self.orders
            ],
            "waves": self.waves and {"columns": self.waves.columns, "scales": self.waves.scales},
            "repeat_limit": self.repeat_limit,
        }
        arrays = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "correlations": self.correlations.astype(np.float32),
            **{f"reference.{name}": array.T.copy() for name, array in asdict(self.reference).items()},
            **{f"common.{index}": np.packbits(order.common) for index, order in enumerate(self.orders)},
        }
        if self.waves:
            arrays |= {"waves.frequencies": self.waves.frequencies, "waves.phases": self.waves.phases}
        return _MAGIC + bytes([FORMAT_VERSION]) + zlib.compress(safetensors.numpy.save(arrays))

    @classmethod
    def from_bytes(cls, data: bytes) -> Profile:
        version, body = data[len(_MAGIC) : len(_MAGIC) + 1], data[len(_MAGIC) + 1 :]
        if data.startswith(_MAGIC) and version > bytes([FORMAT_VERSION]):
            raise BadProfile("This profile was made by a newer version of MUSE. Update the app to use it.")
        try:
            unpacker = zlib.decompressobj()
            arrays = safetensors.numpy.load(unpacker.decompress(body, _MOST_UNPACKED_BYTES))
            if not (data.startswith(_MAGIC) and unpacker.eof):
                raise ValueError("not a whole profile")
            return cls._from_arrays(arrays, data)
        except (zlib.error, SafetensorError, ValueError, KeyError, TypeError) as error:
            raise BadProfile(
                "The profile is damaged. Use a fresh copy of its generator or its checking kit."
            ) from error

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray], data: bytes) -> Profile:
        header = json.loads(arrays["header"].tobytes())
        columns = tuple(_column(entry) for entry in header["columns"])
        orders = tuple(
            Order(
                entry["family"],
                tuple(entry["columns"]),
                np.unpackbits(arrays[f"common.{index}"]).view(bool),
                np.array(entry["weights"], np.float32),
            )
            for index, entry in enumerate(header["orders"])
        )
        reference = PaperCells(*(arrays[f"reference.{name}"].T for name in ("exact", "log_bins", "by_rank")))
        waves = header["waves"] and Waves(
            tuple(header["waves"]["columns"]),
            tuple(header["waves"]["scales"]),
            arrays["waves.frequencies"],
            arrays["waves.phases"],
        )
        identity = hashlib.sha256(data).hexdigest()[:32]
        return cls(columns, orders, waves, header["repeat_limit"], arrays["correlations"], reference, data, identity)


def _column(entry: dict) -> Column:
    sequences: dict = {name: tuple(value) for name, value in entry.items() if isinstance(value, list)}
    return Column(**(entry | sequences))
