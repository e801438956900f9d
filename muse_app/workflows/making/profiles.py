"""A new generator's profile."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from muse_app.generators.model import Model
from muse_app.progress import Progress
from muse_app.watermark.build.profiling import build_profile
from muse_app.watermark.format.profile import Profile


def profile_for(
    model: Model,
    reference: pd.DataFrame,
    fixed_names: Sequence[str] = (),
    progress: Progress | None = None,
    given: pd.DataFrame | None = None,
) -> Profile:
    """Raises `TooLittleVariety` if the rows cannot carry a mark."""
    learnt = [name for name in reference.columns if name not in fixed_names and name not in model.recipes]
    return build_profile(reference[learnt], progress)
