"""Methods that train a neural network. Importing this package does not import torch."""

import parabench as pb
from parabench_methods.networks.attention_pooling import AttentionPooling
from parabench_methods.networks.methods import ResNet34, ResNet101


@pb.hookimpl
def parabench_methods() -> list[type[pb.Method]]:
    return [AttentionPooling, ResNet34, ResNet101]
