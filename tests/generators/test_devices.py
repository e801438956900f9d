import pytest
import torch

from muse_app.errors import UserError
from muse_app.generators import devices
from muse_app.generators.networks.fast.network import FastNetwork


def pretend_gpus(monkeypatch, cuda, mps, try_out=lambda kind: kind.upper()):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(devices, "_try_out", try_out)


def with_little_memory(monkeypatch, method, rows_of, most):
    real = getattr(FastNetwork, method)

    def limited(network, first, *rest):
        if rows_of(first) > most:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return real(network, first, *rest)

    monkeypatch.setattr(FastNetwork, method, limited)


@pytest.mark.parametrize(("cuda", "mps", "name"), [(True, True, "CUDA"), (False, True, "MPS"), (False, False, "CPU")])
def test_auto_takes_the_best_device(monkeypatch, cuda, mps, name):
    pretend_gpus(monkeypatch, cuda, mps)
    device = devices.pick_device("auto")
    assert (device.name, device.torch.type, device.notes) == (name, name.lower(), ())


def test_a_missing_gpu_gives_a_reason_and_the_cpu(monkeypatch, orders_model):
    pretend_gpus(monkeypatch, False, False)
    sampler = orders_model.sampler(0, "cuda")
    assert sampler.device_name == "CPU"
    assert "NVIDIA" in sampler.notes[0]


def test_a_broken_gpu_gives_a_reason_and_the_cpu(monkeypatch):
    def fail(kind):
        raise RuntimeError("no kernel image is available\nmore detail")

    pretend_gpus(monkeypatch, True, False, fail)
    device = devices.pick_device("auto")
    assert device.name == "CPU"
    assert device.notes == ("The GPU could not be used (no kernel image is available), so the CPU is used.",)


def test_an_unknown_device_is_refused():
    with pytest.raises(UserError, match="auto, cpu, cuda, mps"):
        devices.pick_device("tpu")


def test_sampling_goes_on_in_smaller_batches(monkeypatch, orders_model):
    with_little_memory(monkeypatch, "draw", int, 300)
    assert len(orders_model.sampler(0, "cpu").sample(2000)) == 2000


def test_training_goes_on_in_smaller_batches(monkeypatch, orders, quick_fit):
    with_little_memory(monkeypatch, "forward", len, 20)
    losses = quick_fit(orders[["vip", "plan"]][:300]).losses.held_out
    assert min(losses) < losses[0]


def test_no_memory_at_all_is_a_plain_message(monkeypatch, orders_model):
    with_little_memory(monkeypatch, "draw", int, 0)
    with pytest.raises(devices.OutOfMemory, match="Close other programs"):
        orders_model.sampler(0, "cpu").sample(2000)


def test_the_network_holds_no_float64(orders_model):
    network = FastNetwork.build(orders_model.source.codec.slots, {})
    assert {tensor.dtype for tensor in (*network.parameters(), *network.buffers())} == {torch.float32, torch.int64}


@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="needs a GPU")
def test_a_model_trained_on_the_cpu_samples_on_the_gpu(orders_model):
    sampler = orders_model.sampler(0, "auto", {"city": "Oslo"})
    assert "GPU" in sampler.device_name
    assert set(sampler.sample(1000)["country"]) == {"Norway"}
