"""Generators of format 2, from the fictional tables of `tests/linked`. Add new files, and never regenerate these."""

import json
from pathlib import Path

import pytest

from muse_app.generators.model_file import load_model
from muse_app.watermark.format.profile import Profile
from muse_app.workflows.generate import Request, generate

HERE = Path(__file__).parent
MODELS = json.loads((HERE / "model-2.json").read_bytes())


@pytest.mark.parametrize("name", MODELS)
def test_a_generator_opens_whole_and_still_marks(library, tmp_path, name):
    model, expected = load_model(HERE / f"model-2-{name}.muse"), MODELS[name]
    assert [Profile.from_bytes(profile).id for profile in model.profiles] == expected["profiles"]
    assert (model.person, len(model.rules)) == (expected["person"], expected["rules"])
    sampler = model.sampler(seed=0)
    table, column, mean = expected["mean"]
    rows = sampler.tables(1_000)[table] if model.parts else sampler.sample(1_000)
    assert rows[column].mean() == pytest.approx(mean, rel=0.15)
    made = generate(library, model, Request(100, tmp_path / "out.xlsx", library.create_key("New"), "Acme", seed=0))
    assert made.read_back.verdict == "found"
    assert list(made.counts) == expected["tables"]
