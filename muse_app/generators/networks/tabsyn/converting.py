"""An official TabSyn checkpoint as one of our networks, which draws the codes of our own codecs.

Its outputs so pass through the same bins and categories as those of a network trained here, and no rare value that it
may have learnt can reach the output or the model file.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch
from torch import nn

from muse_app.generators.networks.tabsyn.autoencoder import TOKEN
from muse_app.generators.networks.tabsyn.folder import Folder
from muse_app.generators.networks.tabsyn.network import TabSynNetwork
from muse_app.progress import Progress

WIDEST = 2048
# The official code trains its denoiser on (latent - mean) / 2.
LATENT_SCALE = 2.0
#: Parts of our weights' names, and what the official code calls them.
DECODER_NAMES = {
    "blocks.": "VAE_Decoder.layers.",
    "attention_norm.": "norm0.",
    "feed_norm.": "norm1.",
    "query.": "attention.W_q.",
    "key.": "attention.W_k.",
    "value.": "attention.W_v.",
    "widen.": "linear0.",
    "narrow.": "linear1.",
    "directions": "Detokenizer.weight",
    "heads.": "Detokenizer.cat_recons.",
}
DENOISER_NAMES = {
    "project.": "denoise_fn_D.denoise_fn_F.proj.",
    "time.": "denoise_fn_D.denoise_fn_F.time_embed.",
    "layers.": "denoise_fn_D.denoise_fn_F.mlp.",
}


def convert(folder: Folder, table: pd.DataFrame, codes: Mapping[str, np.ndarray], progress: Progress) -> TabSynNetwork:
    """`table` is `folder.table()`, and `codes` has its rows' codes for each slot's column, in slot order."""
    numbers, categories = folder.token_columns(list(table.columns))
    mean = folder.latent_mean((len(table), table.shape[1], TOKEN))
    outputs = []
    for done, name in enumerate(numbers + categories):
        progress.update("Reading the TabSyn model", done / table.shape[1])
        own = codes.get(name, np.zeros(len(table), dtype=np.int64))
        outputs.append((_stretches if name in numbers else _levels)(table[name], own))
    denoiser = folder.weights("model.pt")
    width = denoiser.get(official_name("project.bias", DENOISER_NAMES), torch.empty(0)).numel()
    if not 0 < width <= WIDEST:
        raise folder.mismatch("model.pt", "TabSyn's diffusion model, which lies under tabsyn/ckpt")
    tokens = [(numbers + categories).index(name) for name in codes]
    network = TabSynNetwork(width, len(numbers), [len(rows) for _, rows in outputs], tokens)
    _load(network.denoiser, denoiser, DENOISER_NAMES, folder, "model.pt")
    _load(network.decoder, folder.weights("decoder.pt"), DECODER_NAMES, folder, "decoder.pt")
    network.centre.copy_(torch.from_numpy(mean))
    network.scale.fill_(LATENT_SCALE)
    for token, (own, rows) in enumerate(outputs):
        network.cell(token).codes.copy_(torch.from_numpy(own))
        if token < len(numbers):
            network.cell(token).set_edges(rows)
    return network


def official_name(name: str, names: Mapping[str, str]) -> str:
    for ours, theirs in names.items():
        name = name.replace(ours, theirs)
    return name


def _load(
    module: nn.Module, weights: Mapping[str, torch.Tensor], names: Mapping[str, str], folder: Folder, file: str
) -> None:
    try:
        module.load_state_dict({name: weights[official_name(name, names)] for name in module.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise folder.mismatch(file, "train.csv") from error


def _stretches(texts: pd.Series, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run of equal codes along the sorted numbers, and its rows: the official quantile transform, in bins.

    TabSyn learnt a blank as the column's mean, so that stretch comes out blank again.
    """
    values = pd.to_numeric(texts, errors="coerce").astype(float)
    ranked = codes[np.lexsort([codes, values.fillna(values.mean()).to_numpy()])]
    starts = np.flatnonzero(np.diff(ranked, prepend=-1))
    return ranked[starts], np.diff(starts, append=len(ranked))


def _levels(texts: pd.Series, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each category's code and rows, in the official order: numbers by size, text by its characters, blank last."""
    known = texts.mask(texts == "")
    numbers = pd.to_numeric(known, errors="coerce")
    levels, _ = pd.factorize(numbers if numbers.count() == known.count() else known, sort=True, use_na_sentinel=False)
    _, first, rows = np.unique(levels, return_index=True, return_counts=True)
    return codes[first], rows
