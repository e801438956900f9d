"""An install from a wheel holds only what pyproject.toml names, which no test run from the checkout would notice."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
FILES = {path for path in (ROOT / "muse_app").rglob("*") if path.is_file() and "__pycache__" not in path.parts}
RESOURCES = {path for path in FILES if path.suffix != ".py"}


def test_the_package_data_names_every_resource_and_nothing_else():
    patterns = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]
    named = {
        path
        for package, globs in patterns.items()
        for glob in globs
        for path in ROOT.joinpath(*package.split(".")).glob(glob)
    }
    assert {"sample.csv", "muse.png", "checking.md"} <= {path.name for path in RESOURCES}
    assert named == RESOURCES


def test_a_bundle_takes_every_resource_to_the_same_place(script):
    assert {ROOT / folder / Path(source).name for source, folder in script("selection").resources()} == RESOURCES
