"""Generators, profiles and marked tables as version 1 made them. Add new files, and never regenerate these.

The kit holds a key made for these tests alone.
"""

import json
from pathlib import Path

import pytest

from muse_app.generators.model_file import load_model
from muse_app.reports.evidence import evidence
from muse_app.watermark.format.profile import Profile
from muse_app.workflows.checking.checker import Checker
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.kits import import_kit

HERE = Path(__file__).parent
MARKED, MODELS, EVIDENCE = (
    json.loads((HERE / f"{name}-1.json").read_bytes()) for name in ("marked", "model", "evidence")
)


@pytest.fixture
def checker(library):
    import_kit(library, HERE / "marked-1.musekit", "frozen marks kit")
    return Checker(library)


@pytest.mark.parametrize("name", MARKED)
def test_a_marked_table_keeps_its_z(checker, name):
    result, expected = checker.check(HERE / "marked-1" / name), MARKED[name]
    assert (result.verdict, result.scheme) == ("found", expected["scheme"])
    assert result.summary()["recipients"] == expected["recipients"]
    for variant, tests in expected["z"].items():
        assert {test: result.z_scores[variant][test] for test in tests} == pytest.approx(tests, abs=0.005)


def test_the_thresholds_stay_as_released(checker):
    result = checker.check(HERE / "marked-1" / "rare.csv")
    assert (result.threshold, result.recipient_threshold) == pytest.approx((5.4395, 5.069), abs=0.001)


@pytest.mark.parametrize("kind", MODELS)
def test_a_generator_opens_whole_and_still_marks(library, tmp_path, kind):
    model, expected = load_model(HERE / f"model-1-{kind}.muse"), MODELS[kind]
    assert (len(model.columns), Profile.from_bytes(model.profile).id) == (expected["columns"], expected["profile"])
    rows = model.sampler(seed=0).sample(1_000)
    assert rows.age.astype(float).mean() == pytest.approx(expected["mean age"], abs=2)
    assert (rows.channel == "Web").mean() == pytest.approx(expected["share of Web"], abs=0.07)
    made = generate(library, model, Request(100, tmp_path / "out.csv", library.create_key("New"), seed=0))
    assert made.read_back.verdict == "found"


def test_the_evidence_report_keeps_its_fields(checker):
    report = json.loads(json.dumps(evidence(checker.check(HERE / "marked-1" / "rare.csv"))))
    assert {name: type(value) for name, value in EVIDENCE.items()}.items() <= {
        name: type(value) for name, value in report.items()
    }.items()
    for name in ("format", "file", "verdict", "keys", "profile_id"):
        assert report[name] == EVIDENCE[name]
    for name in ("releases", "columns"):
        assert all(old.items() <= new.items() for old, new in zip(EVIDENCE[name], report[name], strict=True))
