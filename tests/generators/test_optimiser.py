import copy

import torch

from muse_app.generators.networks.optimiser import AdamW


def test_it_takes_the_steps_of_torchs_own_class_with_clipping():
    torch.manual_seed(0)
    ours, inputs = torch.nn.Linear(4, 3), torch.randn(20, 8, 4) * torch.logspace(-2, 1, 20)[:, None, None]
    theirs, optimiser = copy.deepcopy(ours), AdamW(ours, 0.5)
    groups = [{"params": [theirs.weight], "weight_decay": 0.5}, {"params": [theirs.bias], "weight_decay": 0}]
    reference = torch.optim.AdamW(groups, lr=0.1, betas=(0.9, 0.99))
    for batch in inputs:
        optimiser.step(ours(batch).square().mean(), 0.1)
        reference.zero_grad()
        theirs(batch).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
