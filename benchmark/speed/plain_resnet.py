"""ResNet34 training as it is usually written: three channels, torch's defaults, fp32, one batch at a time."""

import time

import torch
import transformers

BATCH = 32


def seconds_per_step(size: int, classes: int, steps: int, warm_up: int, device: str) -> float:
    """The images are ready in memory, so that no loading counts."""
    config = transformers.ResNetConfig(
        layer_type="basic", hidden_sizes=[64, 128, 256, 512], depths=[3, 4, 6, 3], num_labels=classes
    )
    model = transformers.ResNetForImageClassification(config).to(device).train()
    optimizer = torch.optim.SGD(model.parameters(), 0.001, momentum=0.9, weight_decay=5e-4)
    images, labels = torch.randn(BATCH, 3, size, size), torch.randint(classes, (BATCH,))
    losses = []
    for step in range(warm_up + steps):
        if step == warm_up:
            started = time.perf_counter()
        loss = torch.nn.functional.cross_entropy(model(images.to(device)).logits, labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return (time.perf_counter() - started) / steps
