import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import ndtri

from muse_app.errors import UserError
from muse_app.generators.model_file import load_model
from muse_app.generators.networks.tabsyn.folder import PLACES, find_model
from muse_app.generators.networks.tabsyn.network import TabSynNetwork
from muse_app.watermark.build import profiling
from muse_app.workflows.import_tabsyn import import_tabsyn

ROWS, WIDTH = 600, 8
# The target leads the categories. Then come town, size and customer_name.
LEVELS = [2, 5, 3, ROWS]


def linear(name, inputs, outputs):
    return {f"{name}.weight": torch.randn(outputs, inputs) * inputs**-0.5, f"{name}.bias": torch.zeros(outputs)}


def official_decoder():
    weights = {"Detokenizer.weight": torch.randn(2, 4) / 2} | linear("VAE_Decoder.head", 4, 4)
    for layer in ("VAE_Decoder.layers.0", "VAE_Decoder.layers.1"):
        for name, *shape in [*((f"attention.W_{x}", 4, 4) for x in "qkv"), ("linear0", 4, 128), ("linear1", 128, 4)]:
            weights |= linear(f"{layer}.{name}", *shape)
    for norm in ("layers.0.norm1", "layers.1.norm0", "layers.1.norm1", "last_normalization"):
        weights |= {f"VAE_Decoder.{norm}.weight": torch.ones(4), f"VAE_Decoder.{norm}.bias": torch.zeros(4)}
    for at, levels in enumerate(LEVELS):
        weights |= linear(f"Detokenizer.cat_recons.{at}", 4, levels)
    return weights


def official_denoiser():
    shapes = {"proj": (24, WIDTH), "time_embed.0": (WIDTH, WIDTH), "time_embed.2": (WIDTH, WIDTH)}
    shapes |= {"mlp.0": (WIDTH, 16), "mlp.2": (16, 16), "mlp.4": (16, WIDTH), "mlp.6": (WIDTH, 24)}
    layers = [linear(f"denoise_fn_D.denoise_fn_F.{name}", *shape) for name, shape in shapes.items()]
    return {name: weight for layer in layers for name, weight in layer.items()}


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    """A folder laid out as the official code does, with untrained weights."""
    root, rng = tmp_path_factory.mktemp("official"), np.random.default_rng(0)
    torch.manual_seed(0)
    paths = {file: root / place.format("shop") / file for file, place in PLACES.items()}
    for path in paths.values():
        path.parent.mkdir(parents=True, exist_ok=True)
    table = {
        "town": ["Hamlet", *rng.choice(["Oslo", "Bern", "Zug", "nan"], ROWS - 1)],
        "spent": [987654.0, *np.arange(1.0, ROWS)],
        "bought": rng.choice(["no", "yes"], ROWS),
        "size": rng.choice([2, 10, 9], ROWS),
        "age": [np.nan] * 100 + [20.0, 30.0, 70.0, 80.0] * 125,
        "customer_name": ["Zebulon Quixote" + "".join("abcdefghij"[int(d)] for d in str(at)) for at in range(ROWS)],
    }
    pd.DataFrame(table).to_csv(paths["train.csv"], index=False)
    info = {"task_type": "binclass", "num_col_idx": [1, 4], "cat_col_idx": [0, 3, 5], "target_col_idx": [2]}
    paths["info.json"].write_text(json.dumps(info))
    np.save(paths["train_z.npy"], np.zeros((ROWS, 7, 4), dtype=np.float32) + np.arange(7)[:, None] / 100)
    torch.save(official_denoiser(), paths["model.pt"])
    torch.save(official_decoder(), paths["decoder.pt"])
    return root


@pytest.fixture
def folder(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "TabSyn")


@pytest.fixture(scope="module")
def imported(pristine):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(profiling, "REFERENCE_ROWS", 2000)
        import_tabsyn(pristine, pristine / "shop.muse", device="cpu")
    return load_model(pristine / "shop.muse")


def test_the_privacy_defaults_of_training_hold(imported, pristine):
    sampler = imported.sampler(0, "cpu")
    rows = sampler.finish(sampler.sample(300))
    assert (imported.name, imported.kind, bool(imported.profile)) == ("shop", "tabsyn", True)
    assert list(rows.columns) == ["town", "spent", "bought", "size", "age", "customer_name"]
    assert set(rows.town.dropna()) <= {"Oslo", "Bern", "Zug"}
    assert not rows.customer_name.str.contains("Quixote").any()
    for secret in (b"Hamlet", b"987654", b"Quixote"):
        assert secret not in (pristine / "shop.muse").read_bytes()


def test_outputs_mean_what_they_do_in_the_official_code(imported):
    source = imported.source
    network = TabSynNetwork.build(source.codec.slots, source.settings)
    network.load_state_dict({name: torch.tensor(weight) for name, weight in source.weights.items()})

    def meaning(name, token):
        return source.codec.codecs[name].decode(network.cell(token).codes.numpy(), np.random.default_rng(0))

    assert network.centre[:, 0].tolist() == pytest.approx(np.arange(1, 7) / 100)
    assert meaning("bought", 2).tolist() == [0, 1]
    assert meaning("size", 4).tolist() == [2, 9, 10]
    labels, towns = source.codec.codecs["town"].labels, meaning("town", 3)
    assert [labels[int(towns[at])] for at in (0, 2, 3)] == ["Bern", "Oslo", "Zug"]
    assert np.isnan(towns[4])
    # Blank ages were learnt as the mean, 50.
    np.testing.assert_array_equal(meaning("age", 1), [20, 30, np.nan, 70, 80])
    assert network.cell(1).edges.tolist() == pytest.approx(ndtri(np.array([125, 250, 350, 475]) / ROWS), abs=1e-6)


def test_any_of_a_models_folders_or_a_flat_copy_will_do(folder, tmp_path):
    found = find_model(folder)
    assert all(find_model(path.parent) == found for path in found.files.values())
    for path in found.files.values():
        shutil.copy(path, tmp_path)
    assert find_model(tmp_path).files["model.pt"] == tmp_path.resolve() / "model.pt"


def test_several_models_or_none_are_named_as_such(folder):
    shutil.copytree(folder / "tabsyn/ckpt/shop", folder / "tabsyn/ckpt/bank")
    with pytest.raises(UserError, match="several TabSyn models: bank, shop"):
        find_model(folder)
    with pytest.raises(UserError, match="holds no trained TabSyn model"):
        find_model(folder / "data")


@pytest.mark.parametrize("file", PLACES)
def test_a_missing_or_damaged_file_is_named(folder, file):
    path = find_model(folder).files[file]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match=file):
        import_tabsyn(folder, folder / "out.muse")
    path.unlink()
    with pytest.raises(UserError, match=f"lacks {PLACES[file].format('shop')}/{file}"):
        import_tabsyn(folder, folder / "out.muse")
    assert not (folder / "out.muse").exists()


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.mkdir, ()


@pytest.mark.parametrize("file", ["model.pt", "decoder.pt", "train_z.npy"])
def test_no_file_is_unpickled(folder, file):
    path, trap = find_model(folder).files[file], MakesFolder(folder / "ran")
    if file.endswith(".pt"):
        torch.save({"weight": trap}, path)
    else:
        np.save(path, np.array([trap]), allow_pickle=True)
    with pytest.raises(UserError, match=file):
        import_tabsyn(folder, folder / "out.muse")
    assert not trap.path.exists()


def test_the_wrong_checkpoint_is_refused(folder):
    files = find_model(folder).files
    shutil.copy(files["decoder.pt"], files["model.pt"])
    with pytest.raises(UserError, match="does not fit TabSyn's diffusion model"):
        import_tabsyn(folder, folder / "out.muse")
