import json
from pathlib import Path

import pandas as pd

from muse_app.reports.quality import quality_content
from muse_app.resources import SAMPLE_TABLE
from muse_app.workflows.quality import assess

FROZEN = Path(__file__).with_name("quality-1.json")


def fields(value, above=""):
    if isinstance(value, list):
        return {field for each in value for field in fields(each, above)}
    if isinstance(value, dict) and not above.endswith("columns"):
        return {field for name, each in value.items() for field in fields(each, f"{above}.{name}")}
    return {above}


def content():
    parts = [pd.read_csv(SAMPLE_TABLE, dtype=str)[start::12] for start in range(4)]
    report = assess(parts[0], parts[1], held_out=parts[2], marked=parts[3], target="member")
    return json.loads(json.dumps(quality_content(report, "made.csv", "real.csv"), allow_nan=False))


def test_a_quality_report_has_every_field_of_version_1():
    frozen, today = json.loads(FROZEN.read_text(encoding="utf-8")), content()
    assert (today["format"], today["format_version"]) == (frozen["format"], 1)
    assert fields(frozen) <= fields(today)
