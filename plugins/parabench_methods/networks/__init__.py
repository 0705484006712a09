"""Methods that train a neural network. Importing this package does not import torch."""

import parabench as pb
from parabench_methods.networks.methods import ResNet34, ResNet101


@pb.hookimpl
def parabench_methods() -> list[type[pb.Method]]:
    return [ResNet34, ResNet101]
