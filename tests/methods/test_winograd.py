import pytest
import torch

from network_runs import one_thread  # noqa: F401
from parabench_methods.networks import winograd


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize(("channels", "height", "width"), [(64, 7, 7), (128, 14, 9), (64, 8, 12)])
def test_outputs_and_gradients_equal_torchs_convolution(dtype, tolerance, channels, height, width):
    torch.manual_seed(0)
    maps, gradient = torch.randn(2, 3, channels, height, width).to(dtype)
    weight = torch.randn(channels, channels, 3, 3)

    def both_ways(convolve, maps):
        inputs = maps.clone().requires_grad_(), weight.clone().requires_grad_()
        output = convolve(*inputs)
        return output, *torch.autograd.grad(output, inputs, gradient.to(output.dtype))

    expected = both_ways(lambda maps, weight: torch.conv2d(maps, weight.double(), padding=1), maps.double())
    for found, wanted in zip(both_ways(winograd.convolve, maps), expected, strict=True):
        assert (found - wanted).norm() < tolerance * wanted.norm()
    assert torch.get_num_threads() == 1


def test_only_the_training_of_large_layers_takes_it(monkeypatch):
    taken = []
    monkeypatch.setattr(winograd, "_pays", lambda dtype: True)
    monkeypatch.setattr(winograd, "convolve", lambda maps, weight: taken.append(maps.shape[1:3]))
    for channels, size, training in [(128, 7, True), (128, 8, False), (64, 7, True), (128, 6, True)]:
        winograd.Conv3x3(channels).train(training)(torch.zeros(32, channels, size, size))
    assert taken == [(128, 7)]
