import ctypes
from types import SimpleNamespace

import pytest
import torch

import parabench as pb
from parabench.compute import hardware

HOPPER, VOLTA = (9, 0), (7, 0)


@pytest.fixture
def machine(monkeypatch):
    """Stands in for NVIDIA's driver, with a card of each capability, and for torch's build."""

    def answer(pointer, value):
        pointer._obj.value = value

    def set_up(*capabilities, driver_cuda=13020, error=0, **build):
        driver = SimpleNamespace(
            cuInit=lambda flags: error,
            cuDriverGetVersion=lambda pointer: answer(pointer, driver_cuda),
            cuDeviceGetCount=lambda pointer: answer(pointer, len(capabilities)),
            cuDeviceGet=answer,
            cuDeviceGetName=lambda name, size, device: setattr(name, "value", b"Card %d" % device.value),
            cuDeviceGetAttribute=lambda pointer, key, device: answer(pointer, capabilities[device.value][key - 75]),
        )
        monkeypatch.setattr(hardware, "ctypes", SimpleNamespace(**vars(ctypes) | {"CDLL": lambda name: driver}))
        monkeypatch.setattr(hardware, "torch_build", lambda: {"cuda": "13.2"} | build)
        monkeypatch.setattr(hardware, "nvidia_gpus", hardware.nvidia_gpus.__wrapped__)

    return set_up


@pytest.mark.parametrize(
    ("cards", "cuda", "expected"),
    [
        ([HOPPER], "13.2", ("cuda", "bf16", "Card 0")),
        ([VOLTA], "12.8", ("cuda", "fp32", "Card 0")),
        ([VOLTA, HOPPER], "13.2", ("cuda:1", "bf16", "Card 1")),
    ],
)
def test_the_first_usable_gpu_is_taken(machine, capsys, cards, cuda, expected):
    machine(*cards, cuda=cuda)
    runtime = pb.Runtime.detect()
    assert (runtime.device, runtime.precision, runtime.hardware.partition(";")[0]) == expected
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("card", "settings", "reason"),
    [
        (
            HOPPER,
            {"driver_cuda": 12080},
            "Card 0 cannot be used: its driver knows CUDA 12, and this torch needs CUDA 13",
        ),
        (VOLTA, {}, "Card 0 cannot be used: this torch was built for CUDA 13, which dropped"),
        (HOPPER, {"cuda": None}, "Card 0 cannot be used: this torch was built without CUDA"),
        (HOPPER, {"error": 803}, "NVIDIA GPU cannot be used: its driver fails with CUDA error 803"),
    ],
)
def test_an_unusable_gpu_is_named(machine, capsys, card, settings, reason):
    machine(card, **settings)
    assert pb.Runtime.detect().device == "cpu"
    assert reason in " ".join(capsys.readouterr().err.split())
    with pytest.raises(pb.ParabenchError, match=reason):
        pb.Runtime.detect("cuda")
    pb.Runtime.detect("cpu")
    assert capsys.readouterr().err == ""


def test_a_driver_without_a_card_is_no_gpu(machine, capsys):
    machine(error=100)
    assert (pb.Runtime.detect().device, capsys.readouterr().err) == ("cpu", "")
    with pytest.raises(pb.ParabenchError, match="no device cuda:1: 0 NVIDIA GPUs"):
        pb.Runtime.detect("cuda:1")


@pytest.mark.parametrize(("device", "build"), [("xpu:1", "xpu"), ("cuda", "hip")])
def test_another_makers_gpu_needs_a_torch_built_for_it(machine, device, build):
    machine(error=100, **{build: "7"})
    assert pb.Runtime.detect(device).on_gpu


def test_mps_needs_apple_silicon(monkeypatch):
    monkeypatch.setattr(hardware, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(hardware, "platform", SimpleNamespace(machine=lambda: "x86_64"))
    with pytest.raises(pb.ParabenchError, match="needs a Mac with Apple silicon"):
        pb.Runtime.detect("mps")
    hardware.platform.machine = lambda: "arm64"
    runtime = pb.Runtime.detect("mps")
    assert (runtime.on_gpu, runtime.precision) == (True, "fp32")


@pytest.mark.parametrize(
    ("flags", "auto", "has_int8"),
    [("avx2", "fp32", False), ("avx512_vnni", "fp32", True), ("avx512_vnni avx512_bf16", "bf16", True)],
)
def test_precision_follows_the_processor(machine, monkeypatch, flags, auto, has_int8):
    machine(HOPPER)
    monkeypatch.setattr(hardware, "_cpu_info", lambda: f"flags : fpu {flags}")
    assert pb.Runtime.detect("cpu").precision == auto
    if has_int8:
        runtime = pb.Runtime.detect("auto", "int8")
        assert (runtime.device, runtime.in_bf16) == ("cpu", auto == "bf16")
    with pytest.raises(pb.ParabenchError, match="int8 needs"):
        pb.Runtime.detect("cuda" if has_int8 else "cpu", "int8")


def test_what_is_found_without_torch_agrees_with_torch():
    build = hardware.torch_build()
    assert (build["__version__"], build["cuda"]) == (torch.__version__, torch.version.cuda)
    assert any(not gpu.problem for gpu in hardware.nvidia_gpus()) == (torch.cuda.is_available() and not build["hip"])
