"""Before training on an accelerator, take one step's gradient there and on the CPU."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from parabench_methods.encoders.devices import require_agreement
from parabench_methods.networks.learner import Learner, Network, to_numpy
from parabench_methods.networks.objective import Objective


def check_device(learner: Learner, network: Network, objective: Objective, rows: np.ndarray) -> None:
    """Stop if the two disagree on these clips. The network stays as it was, since it is only evaluated."""
    runtime = learner.clips.runtime
    [draws] = learner.draw(rows[None], np.random.default_rng(0))
    inputs = learner.inputs(draws)
    twin = copy.deepcopy(network.eval()).cpu()
    features, gradient = _step(twin, _on_cpu(inputs), objective, draws[:, 0])
    # In bf16 a deep network's gradient is largely rounding, so that is compared in fp32.
    _, found = _step(network, inputs, objective, draws[:, 0])
    require_agreement("a training step", replace(runtime, precision="fp32"), found, gradient)
    with torch.no_grad(), learner.autocast():
        require_agreement("a network's features", runtime, to_numpy(network.body(inputs).float()), features)


def _step(network: Network, inputs: Any, objective: Objective, rows: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """The body's features, and the gradient of all that is trained."""
    features = network.body(inputs)
    loss = objective.loss(network.read_out(features).to(objective.device), rows)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    gradients = torch.autograd.grad(loss, trained, materialize_grads=True)
    return to_numpy(features), to_numpy(torch.cat([each.flatten() for each in gradients]))


def _on_cpu(inputs: Any) -> Any:
    if isinstance(inputs, list | tuple):
        return [_on_cpu(each) for each in inputs]
    return inputs.cpu() if isinstance(inputs, torch.Tensor) else inputs
