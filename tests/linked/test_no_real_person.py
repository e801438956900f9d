import zlib
from pathlib import Path

import pandas as pd
import pytest

from muse_app.errors import UserError
from muse_app.generators.model_file import load_model
from muse_app.generators.sampling.conditions import parse_conditions
from muse_app.workflows.generate import Request, generate

FORMATS = Path(__file__).parents[1] / "formats"


def unpacked(profile):
    return zlib.decompress(profile[profile.index(b"x\x9c") :])


def test_patients_are_new_and_keep_their_traits(library, release, visits, visits_model):
    model, path = visits_model
    (rows,) = release(model, 1_000, "out.csv", marked=True).values()
    assert (len(rows), list(rows)) == (1_000, list(visits))
    assert rows.groupby("patient_id")[["name", "born", "sex", "salary"]].nunique().eq(1).all(axis=None)
    assert rows.groupby("patient_id").size().mean() == pytest.approx(len(visits) / 150, rel=0.1)
    assert rows.groupby("patient_id")["visit"].is_monotonic_increasing.all()
    for name in ("weight", "cost"):
        real, made = (each[name].corr(each.groupby("patient_id")[name].shift()) for each in (visits, rows))
        assert made == pytest.approx(real, abs=0.1)

    assert rows.merge(visits.astype({"born": "str"}), on=["born", "salary"]).empty
    stored = b"".join([path.read_bytes(), *(unpacked(profile.data) for profile in library.profiles())])
    assert not [cell for cell in {*visits["patient_id"], *visits["name"]} if cell.encode() in stored]


def test_a_flat_table_meets_conditions_and_keeps_its_people_whole(release, visits_model):
    conditions = parse_conditions(["sex = F", "cost >= 40"])
    (rows,) = release(visits_model[0], 200, "out.csv", conditions=conditions).values()
    assert (len(rows), set(rows["sex"])) == (200, {"F"})
    assert rows["cost"].min() >= 40
    assert rows.groupby("patient_id")["born"].nunique().eq(1).all()


def test_one_person_with_many_rows_counts_once(trained, release, visits):
    planted = visits.head(40).assign(patient_id="P777777", name="Zebulon Quixote", born=pd.Timestamp("1901-02-03"))
    planted = planted.assign(sex="M", salary=987_653, diagnosis="Scrofula", cost=54_321.98)
    model, path = trained(pd.concat([visits, planted]))
    (rows,) = release(model, 3_000, "out.csv").values()
    assert not [text for text in (b"Scrofula", b"Quixote", b"987653", b"5432198") if text in path.read_bytes()]
    assert "Scrofula" not in set(rows["diagnosis"])
    assert rows["salary"].max() <= visits["salary"].max()
    assert rows["cost"].max() <= visits["cost"].max()
    assert rows["born"].min() > "1930"


def test_a_released_generator_that_holds_people_opens_but_makes_nothing(library, tmp_path):
    model = load_model(FORMATS / "model-1-people.muse")
    assert model.profile
    with pytest.raises(UserError, match=r"holds real people's details in “born”.*train it again"):
        generate(library, model, Request(10, tmp_path / "out.csv", None))
    with pytest.raises(UserError, match="holds real people"):
        model.sampler()
    assert not list(tmp_path.iterdir())
