"""What training does on an accelerator, as far as a machine without one can tell."""

import numpy as np
import pytest
import torch

import parabench as pb
from network_runs import image_learner_of, one_thread, tiny, training_set  # noqa: F401
from parabench_methods.networks.device_check import check_device
from parabench_methods.networks.objective import Objective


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
