import ctypes
from types import SimpleNamespace

import pytest
import torch

from parabench.compute import hardware


def driver_of(version, capability):
    def answer(pointer, value):
        pointer._obj.value = value

    return SimpleNamespace(
        cuInit=lambda flags: 0,
        cuDriverGetVersion=lambda pointer: answer(pointer, version),
        cuDeviceGetCount=lambda pointer: answer(pointer, 1),
        cuDeviceGet=answer,
        cuDeviceGetName=lambda name, size, device: setattr(name, "value", b"Card"),
        cuDeviceGetAttribute=lambda pointer, attribute, device: answer(pointer, capability[attribute - 75]),
    )


@pytest.mark.parametrize(
    ("built_for", "version", "capability", "expected"),
    [
        (13, 13000, (9, 0), (("Card", True),)),
        (12, 13000, (7, 0), (("Card", False),)),
        (13, 12080, (9, 0), ()),
        (13, 13000, (7, 0), ()),
        (0, 13000, (9, 0), ()),
    ],
)
def test_only_gpus_that_torch_can_use_are_offered(built_for, version, capability, expected, monkeypatch):
    monkeypatch.setattr(hardware, "_torch_cuda_major", lambda: built_for)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: driver_of(version, capability))
    assert hardware.gpus.__wrapped__() == expected


def test_what_is_found_without_torch_agrees_with_torch():
    assert hardware._torch_cuda_major() == int((torch.version.cuda or "0").partition(".")[0])
    assert len(hardware.gpus()) == torch.cuda.device_count()
