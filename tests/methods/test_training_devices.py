"""What training does on an accelerator, as far as a machine without one can tell."""

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import parabench as pb
from network_runs import image_learner_of, one_thread, tiny, training_set  # noqa: F401
from parabench_methods.networks.attention import FrameLearner
from parabench_methods.networks.device_check import check_device
from parabench_methods.networks.image_learner import ImageLearner, read_images, row_statistics
from parabench_methods.networks.objective import Objective
from toys import Bands


def wrong_output(module, inputs, output):
    return -output


def wrong_gradient(module, inputs, output):
    return 2 * output - output.detach()


def wrong_in_bf16(module, inputs, output):
    return -output if output.dtype == torch.bfloat16 else output


@pytest.mark.parametrize(
    ("fault", "work"), [(wrong_output, "training step"), (wrong_gradient, "training step"), (wrong_in_bf16, "features")]
)
def test_a_device_that_disagrees_with_the_cpu_is_refused(fault, work):
    train = training_set(precision="bf16")
    learner, rows = image_learner_of(tiny(), train), np.arange(2)
    network, objective = learner.build(), Objective(train.task, train.labels, np.arange(len(train)), learner.device)
    before = network.weights()
    check_device(learner, network, objective, rows)
    np.testing.assert_equal(network.weights(), before)
    # Only the network itself is faulty, and not the copy that stands for the CPU.
    faulty = network.body.conv1
    faulty.register_forward_hook(lambda module, *rest: fault(module, *rest) if module is faulty else None)
    with pytest.raises(pb.ParabenchError, match=f"disagree on .*{work}"):
        check_device(learner, network, objective, rows)


def replace_tensors(network, convert):
    """Stands in for the way that Module.to swaps tensors, which fake ones do not allow."""
    for module in network.modules():
        for tensors in (module._parameters, module._buffers):
            tensors |= {name: convert(each) for name, each in tensors.items() if each is not None}
    return network


def on_fake_gpu(train, monkeypatch, free_bytes):
    """Fake tensors have a device and no values, and torch refuses to mix their devices as it would real ones."""
    monkeypatch.setattr(train.runtime, "device", "cuda")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free_bytes, free_bytes))
    monkeypatch.setattr(torch.nn.Module, "_apply", replace_tensors)
    return FakeTensorMode(allow_non_fake_inputs=True)


@pytest.mark.parametrize(("kind", "free_bytes"), [("images", 0), ("images", 1 << 30), ("frames", 0)])
def test_all_that_a_step_touches_lies_on_the_gpu(kind, free_bytes, monkeypatch):
    train, method, rows = training_set(), tiny(augment="masks"), np.arange(4)
    images, frames = read_images(train, method.extractors()), train.frames(Bands())
    with on_fake_gpu(train, monkeypatch, free_bytes), torch.no_grad():
        if kind == "images":
            learner = ImageLearner(method.design(), train, images, row_statistics(images, rows))
        else:
            learner = FrameLearner(train, frames, np.ones((2, frames.dimensions), "f4"), heads=2)
        network, objective = learner.build(), Objective(train.task, train.labels, rows, learner.device)
        [draws] = learner.draw(rows[None], np.random.default_rng(0))
        # Frames are looked up on the CPU, which needs values.
        inputs = learner.inputs(draws if kind == "images" else np.column_stack([rows, rows]))
        loss = objective.loss(network(inputs), draws[:, 0])
        outputs = learner.infer(network.eval(), rows)
    assert {each.device.type for each in (loss, outputs, *network.state_dict().values())} == {"cuda"}
    assert learner.capturable == draws.is_cuda == bool(free_bytes)
