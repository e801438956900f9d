import dataclasses
import pickle

import pytest
import torch

from muse_app.generators import model_file
from muse_app.generators.model_file import BadModelFile, load_model, save_model


@pytest.fixture
def saved(orders_model, tmp_path):
    path = tmp_path / "orders.muse"
    save_model(dataclasses.replace(orders_model, profile=b"the profile"), path)
    return path


def test_a_loaded_model_is_the_saved_one(orders_model, saved):
    loaded = load_model(saved)
    assert loaded.profile == b"the profile"
    for field in ("name", "kind", "columns", "styles", "rules", "losses", "notes"):
        assert getattr(loaded, field) == getattr(orders_model, field)
    assert loaded.sampler(3, "cpu").sample(500).equals(orders_model.sampler(3, "cpu").sample(500))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"a,b\n1,2\n",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-900] + bytes([data[-900] ^ 1]) + data[-899:],
        lambda data: data.replace(b"Bergen", b"Bergan"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(BadModelFile, match=r"orders\.muse is damaged"):
        load_model(saved)


def test_a_newer_file_is_refused(orders_model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "VERSION", model_file.VERSION + 1)
        save_model(orders_model, tmp_path / "new.muse")
    with pytest.raises(BadModelFile, match="newer version"):
        load_model(tmp_path / "new.muse")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("sdv.pkl", lambda path: path.write_bytes(pickle.dumps({"a": 1}, 0))),
        ("renamed.muse", lambda path: path.write_bytes(pickle.dumps({"a": 1}))),
        ("torch.muse", lambda path: torch.save({"a": 1}, path)),
    ],
)
def test_a_pickle_is_refused_with_the_way_round(tmp_path, name, write):
    write(tmp_path / name)
    with pytest.raises(BadModelFile, match=r"pickle.*Export rows"):
        load_model(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadModelFile, match=r"gone\.muse: no such file"):
        load_model(tmp_path / "gone.muse")
