import json
import re

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers

import parabench as pb
from network_runs import DEVICES, one_thread, tone_task, training_set  # noqa: F401
from parabench_methods.networks.backbones import load_backbone
from parabench_methods.networks.methods import ResNet34
from parabench_methods.networks.resnet import ResNet

IMAGES = torch.randn(4, 1, 64, 64, generator=torch.Generator().manual_seed(0))


def timm_name(name):
    """timm's name for a tensor of transformers' ResNet."""
    name = name.replace("embedder.embedder.convolution", "conv1").replace("embedder.embedder.normalization", "bn1")
    name = re.sub(r"encoder\.stages\.(\d)\.layers", lambda found: f"layer{int(found[1]) + 1}", name)
    name = re.sub(r"layer\.(\d)\.convolution", lambda found: f"conv{int(found[1]) + 1}", name)
    name = re.sub(r"layer\.(\d)\.normalization", lambda found: f"bn{int(found[1]) + 1}", name)
    return name.replace("shortcut.convolution", "downsample.0").replace("shortcut.normalization", "downsample.1")


def save_timm(folder, architecture, tensors):
    (folder / "config.json").write_text(json.dumps({"architecture": architecture}))
    safetensors.torch.save_file(tensors, folder / "model.safetensors")
    return pb.Runtime().checkpoint(str(folder))


@torch.no_grad()
def assert_same_features(ours, reference, device="cpu"):
    for training in (False, True):
        expected = reference.train(training)(IMAGES.expand(-1, 3, -1, -1)).pooler_output.flatten(1)
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            found = ours.to(device).train(training)(IMAGES.to(device)).cpu()
        assert expected.std() > 0.01
        assert (found - expected).norm() < 1e-3 * expected.norm()


def test_resnet34_with_imagenet_weights_equals_transformers_resnet():
    checkpoint = pb.Runtime().checkpoint(*ResNet34().models())
    tensors = safetensors.torch.load_file(checkpoint.file("model.safetensors"))
    config = transformers.ResNetConfig(layer_type="basic", hidden_sizes=[64, 128, 256, 512], depths=[3, 4, 6, 3])
    reference = transformers.ResNetModel(config)
    reference.load_state_dict({name: tensors[timm_name(name)] for name in reference.state_dict()})
    ours = load_backbone(checkpoint, 64, pretrained=True)
    assert_same_features(ours, reference)
    assert tensors["layer4.0.conv2.weight"].flatten(1).norm(dim=1).mean() > 10
    assert 0.4 < ours.layer4[0].conv2.weight.flatten(1).norm(dim=1).mean() < 1


@pytest.mark.parametrize("device", DEVICES)
def test_resnet101_equals_transformers_resnet(device, tmp_path):
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[16, 32, 64, 128], depths=[3, 4, 23, 3])
    reference = transformers.ResNetModel(config)
    tensors = reference.state_dict()
    for name, tensor in tensors.items():
        if tensor.ndim == 1:
            tensor.uniform_(0.1, 0.3) if "layer.2" in name else tensor.uniform_(0.5, 1.5)
    ours = ResNet("resnet101", width=4)
    ours.load_timm(save_timm(tmp_path, "resnet101", {timm_name(name): tensor for name, tensor in tensors.items()}))
    assert_same_features(ours, reference, device)


def save_tiny_backbone(kind, folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = {
        "vit": transformers.ViTConfig(**sizes, image_size=48, patch_size=8),
        "resnet": transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 16], depths=[1, 1]),
        "convnext": transformers.ConvNextConfig(num_stages=2, hidden_sizes=[8, 16], depths=[1, 1]),
    }[kind]
    model = transformers.AutoModelForImageClassification.from_config(config).eval()
    model.save_pretrained(folder)
    return model.base_model


@torch.no_grad()
def test_a_vit_equals_transformers_at_another_image_size(tmp_path):
    reference = save_tiny_backbone("vit", tmp_path)
    expected = reference(IMAGES.expand(-1, 3, -1, -1), interpolate_pos_encoding=True).last_hidden_state.mean(1)
    torch.testing.assert_close(load_backbone(pb.Runtime().checkpoint(str(tmp_path)), 64, True)(IMAGES), expected)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("kind", "pretrained"), [("vit", True), ("vit", False), ("resnet", True), ("convnext", True)])
def test_other_backbones_learn(kind, pretrained, device, tmp_path):
    save_tiny_backbone(kind, tmp_path / kind)
    method = ResNet34(preset="demo", backbone=str(tmp_path / kind), pretrained=pretrained, epochs=15)
    train = training_set(device=device)
    assert np.mean(method.predict(method.fit(train).state, train).argmax(1) == train.labels) > 0.8


def test_unusable_backbones_are_refused(tmp_path):
    with pytest.raises(pb.ParabenchError, match="is a efficientnet_b0 in timm's format"):
        load_backbone(save_timm(tmp_path, "efficientnet_b0", {}), 32, True)
    with pytest.raises(pb.ParabenchError, match=r"lacks these tensors(?s:.*)bn1\.weight"):
        load_backbone(save_timm(tmp_path, "resnet18", {"conv1.weight": torch.zeros(64, 3, 7, 7)}), 32, True)
    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(pb.ParabenchError, match="is a bert, not an image backbone"):
        pb.run(tone_task(), ResNet34(preset="demo", backbone=str(tmp_path / "bert")))
    save_tiny_backbone("vit", tmp_path / "vit")
    tensors = safetensors.torch.load((tmp_path / "vit/model.safetensors").read_bytes())
    del tensors["vit.embeddings.cls_token"]
    safetensors.torch.save_file(tensors, tmp_path / "vit/model.safetensors", {"format": "pt"})
    with pytest.raises(pb.ParabenchError, match=r"lacks these tensors(?s:.*)cls_token"):
        load_backbone(pb.Runtime().checkpoint(str(tmp_path / "vit")), 32, True)
