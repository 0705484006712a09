"""What can be shown of the accelerators' paths without one."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.overrides import TorchFunctionMode

import parabench as pb
from parabench_methods.encoders import load_encoder
from parabench_methods.encoders.base import Encoder
from parabench_methods.encoders.batches import Batches
from parabench_methods.encoders.devices import on_device, require_agreement
from parabench_methods.encoders.kernels import freeze
from tiny_models import CONFIGS, extract, noise, save_tiny_model

TF32_SETTINGS = (torch.backends.cudnn.conv, torch.backends.cudnn.rnn, torch.backends.cuda.matmul)


class WithoutFloat64(TorchFunctionMode):
    """Apple's GPUs have none."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        output = function(*args, **kwargs or {})
        assert not (isinstance(output, torch.Tensor) and output.is_cuda and output.dtype == torch.float64), function
        return output


@pytest.fixture
def pretend_gpu(monkeypatch):
    """torch says that it has a GPU, and an encoder that is moved there stays where it is."""
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available=False: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_index", nullcontext)
    monkeypatch.setattr(Encoder, "to", lambda self, to: self if to == "cuda" else torch.nn.Module.to(self, to))


@pytest.mark.parametrize("family", [*CONFIGS, "data2vec"])
def test_a_batch_stays_on_the_gpu_and_needs_no_float64(family, tmp_path):
    """Fake tensors have a device and a shape but no values, and refuse to meet tensors of another device."""
    save_tiny_model(family, tmp_path)
    encoder = load_encoder(pb.Runtime().checkpoint(str(tmp_path)), "cpu", torch.bfloat16)
    encoder.can_be_packed = False
    freeze(encoder)
    pools = {(layer, speech): ["kurtosis", "p25"] for layer in (0, encoder.depth) for speech in (False, True)}
    waveforms = noise(9_920, 4_000)
    if family == "ast":
        # Its filter bank runs on the CPU, and needs values.
        features = encoder.filter_bank(waveforms, sampling_rate=16_000)["input_values"]
        encoder.filter_bank = lambda *arguments, **settings: {"input_values": torch.from_numpy(np.array(features))}
    with FakeTensorMode(allow_non_fake_inputs=True) as mode, WithoutFloat64():
        for module in encoder.modules():
            for tensors in (module._parameters, module._buffers):
                tensors |= {
                    name: mode.from_tensor(each).to("cuda") for name, each in tensors.items() if each is not None
                }
        batches = Batches(encoder, pools)
        pooled = batches.encode(waveforms)
    assert batches.batch_samples > 0
    assert {(each.moments.device.type, each.moments.dtype) for each in pooled.values()} == {("cuda", torch.float32)}
    assert {each.frames.device.type for each in pooled.values()} == {"cuda"}


def test_tf32_is_off_for_the_work_and_as_before_afterwards(pretend_gpu):
    before = [each.fp32_precision for each in TF32_SETTINGS]

    def failing_work():
        with on_device(pb.Runtime("cuda")):
            assert [each.fp32_precision for each in TF32_SETTINGS] == ["ieee"] * 3
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        failing_work()
    assert [each.fp32_precision for each in TF32_SETTINGS] == before != ["ieee"] * 3
    assert torch.backends.cudnn.allow_tf32


def test_a_device_that_torch_lacks_is_refused(pretend_gpu):
    with pytest.raises(pb.ParabenchError, match="cannot use the device mps"), on_device(pb.Runtime("mps")):
        pass


def test_the_check_costs_no_clip_and_stops_a_faulty_device(pretend_gpu, monkeypatch, tmp_path):
    save_tiny_model("wavlm", tmp_path)
    waveforms = noise(9_920, 4_000)
    for found, expected in zip(*(extract(waveforms, where, model=tmp_path) for where in ("cuda", "cpu")), strict=True):
        np.testing.assert_array_equal(found["3.mean"], expected["3.mean"])

    def spoil(encoder, to):
        if to == "cuda":
            encoder.projection.weight.data.neg_()
        return encoder

    monkeypatch.setattr(Encoder, "to", spoil)
    with pytest.raises(pb.ParabenchError, match=r"cuda and the CPU disagree on a clip's features.*--device cpu"):
        extract(waveforms, "cuda", model=tmp_path)


@pytest.mark.parametrize(("precision", "rounding", "fault"), [("fp32", 1.001, 1.05), ("bf16", 1.05, np.nan)])
def test_rounding_passes_the_check_and_a_fault_does_not(precision, rounding, fault):
    runtime, exact = pb.Runtime("cuda", precision), np.arange(5.0)
    require_agreement("a step", runtime, exact * rounding, exact)
    with pytest.raises(pb.ParabenchError, match="disagree on a step"):
        require_agreement("a step", runtime, exact * fault, exact)
