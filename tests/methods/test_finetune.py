from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from transformers.models.wav2vec2.modeling_wav2vec2 import _compute_mask_indices

import parabench as pb
from network_runs import DEVICES, count_steps, one_thread, tone_task, training_set  # noqa: F401
from parabench_methods.encoders import load_encoder
from parabench_methods.features.transformer import Transformer
from parabench_methods.networks.finetune import EncoderLearner, embed, finetune
from parabench_methods.networks.masking import drop_layers, spec_augment
from parabench_methods.networks.objective import Objective
from parabench_methods.networks.recipe import Recipe
from parabench_methods.networks.stepper import Stepper
from tiny_models import CONFIGS, save_tiny_model
from toys import tone_clips, write_tone

PLAIN = {"trim": False, "padded": False}


def tiny_model(family, folder):
    save_tiny_model(family, folder / "model")
    return str(folder / "model")


def uneven_task(folder, longest=0.6):
    clips = tone_clips(folder / "audio")
    for number, clip in enumerate(clips):
        seconds = longest if number == 0 else 0.1 + 0.01 * number
        write_tone(clip.path, {"low": 300, "high": 1500}[clip.label], number, seconds)
    return tone_task(clips)


def frozen_means(clips, model, layer):
    return clips.features(Transformer(model=model, layers=layer, aggregations="mean", normalise=True))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", CONFIGS)
def test_all_but_the_front_end_is_trained(family, device, tmp_path):
    model, train = tiny_model(family, tmp_path), training_set(uneven_task(tmp_path), device)
    state = finetune(train, model, epochs=1, lr=1e-3, **PLAIN).state
    before = load_encoder(train.runtime.checkpoint(model), "cpu", torch.float32).state_dict()
    front_end = ("first_conv", "convs", "positions", "embeddings")
    assert set(state) == {name for name in before if not name.startswith(front_end)}
    matrices = [name for name, values in state.items() if values.ndim > 1]
    assert [name for name in matrices if np.abs(state[name] - before[name].numpy()).max() < 2e-4] == []
    few = train.subset(np.arange(2))
    early, late = (embed(state, few, model, layers, **PLAIN) for layers in ([1], [1, 3]))
    np.testing.assert_allclose(early[1], late[1], atol=1e-5)


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_without_learning_the_embeddings_are_the_frozen_encoders(family, tmp_path):
    model, train = tiny_model(family, tmp_path), training_set(uneven_task(tmp_path))
    state = finetune(train, model, epochs=1, lr=1e-12, **PLAIN).state
    for layer, means in embed(state, train, model, [0, 2, 3], **PLAIN).items():
        np.testing.assert_allclose(means, frozen_means(train, model, layer), atol=1e-5)


def test_embedding_uses_every_tensor_that_was_learnt(tmp_path):
    model, train = tiny_model("wav2vec2", tmp_path), training_set(uneven_task(tmp_path))
    state = finetune(train, model, epochs=1, lr=1e-2, **PLAIN).state
    learner = EncoderLearner(train, Transformer(model=model, normalise=True))
    network = learner.build().eval()
    network.set_weights({f"body.encoder.{name}": values for name, values in state.items()})
    with torch.no_grad():
        expected = network.body(learner.inputs(torch.tensor([[row, 0] for row in range(len(train))])))
    np.testing.assert_allclose(embed(state, train, model, [3], **PLAIN)[3], expected, atol=1e-4)


def test_a_padded_batch_gives_the_gradient_of_its_clips_one_by_one(tmp_path):
    train = training_set(uneven_task(tmp_path))
    learner = EncoderLearner(train, Transformer(model=tiny_model("whisper", tmp_path)))
    network, rows = learner.build(), np.arange(8)
    objective = Objective(train.task, train.labels, rows, learner.device)
    stepper, gradients = Stepper(learner, network, objective, Recipe(1, "sgd", 0.0), 8), []
    for stepper.pieces in (1, 8):
        stepper.step(learner.draw(rows, np.random.default_rng(0)), 0.0)
        gradients.append([parameter.grad.clone() for parameter in stepper.parameters])
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(("length", "share"), [(8, 0.05), (150, 0.05), (400, 0.3)])
def test_as_many_frames_are_masked_as_by_transformers(length, share):
    torch.manual_seed(0)
    np.random.seed(0)
    config = transformers.Wav2Vec2Config(mask_time_prob=share, mask_feature_prob=0.5)
    masked = spec_augment(torch.ones(200, 400, 40), [length] * 200, config, torch.full((40,), 2.0))
    spans = (masked == 2).any(2).float()
    expected = _compute_mask_indices((200, length), share, 10, min_masks=2).mean() if length > 10 else 0
    assert spans[:, :length].mean() == pytest.approx(expected, rel=0.03)
    assert not spans[:, length:].any()
    assert (masked == 0).float().mean() == pytest.approx(_compute_mask_indices((200, 40), 0.5, 10).mean(), rel=0.1)


def test_layers_are_dropped_at_the_configured_rate_and_only_meanwhile():
    torch.manual_seed(0)
    blocks = torch.nn.Sequential(*(torch.nn.Linear(1, 1) for _ in range(200))).requires_grad_(False)
    for block in blocks:
        block.weight[:] = block.bias[:] = 1
    with drop_layers(blocks, transformers.Wav2Vec2Config(layerdrop=0.25)):
        assert 135 < blocks(torch.zeros(1)) < 165
    assert blocks(torch.zeros(1)) == 200


@pytest.mark.parametrize("setting", [{}, {"apply_spec_augment": True}, {"layerdrop": 1.0}])
def test_training_masks_and_drops_as_the_model_says_and_evaluation_does_not(setting, tmp_path):
    model = tiny_model("wav2vec2", tmp_path)
    config = transformers.AutoConfig.from_pretrained(model)
    config.update({name: 0.0 for name in config.to_dict() if name.endswith("dropout")})
    config.update({"apply_spec_augment": False, "layerdrop": 0.0} | setting)
    config.save_pretrained(model)
    body = EncoderLearner(training_set(), Transformer(model=model)).build().body
    waveforms = [np.random.default_rng(0).normal(size=8000).astype("f4")]
    before, trained, after = (body.train(mode)(waveforms) for mode in (False, True, False))
    assert torch.equal(before, after)
    assert torch.allclose(before, trained, atol=1e-5) == (not setting)


def test_a_fold_never_starts_from_what_another_learnt(tmp_path):
    model, train = tiny_model("whisper", tmp_path), training_set()
    other = replace(train, labels=1 - train.labels)
    first, _, again = (
        finetune(replace(side, scratch=tmp_path / str(number)), model, epochs=1, lr=1e-2, **PLAIN).state
        for number, side in enumerate([train, other, train])
    )
    np.testing.assert_equal(again, first)


def test_a_long_clip_trains_on_stretches_from_all_over_it(tmp_path):
    train = training_set(uneven_task(tmp_path, longest=40))
    learner = EncoderLearner(train, Transformer(model=tiny_model("whisper", tmp_path)))
    learner.build()
    row = train.seconds.argmax()
    stretches, whole = learner.inputs(learner.draw(np.full(12, row), np.random.default_rng(0))), train.waveform(row)
    starts = [whole.tobytes().index(stretch.tobytes()) / 4 / pb.SAMPLE_RATE for stretch in stretches]
    assert {len(stretch) for stretch in stretches} == {10 * pb.SAMPLE_RATE}
    assert min(starts) < 10 < 20 < max(starts)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_an_interrupted_run_resumes_to_the_same_encoder(precision, device, tmp_path, monkeypatch):
    model, settings = tiny_model("wav2vec2", tmp_path), {"epochs": 3, "lr": 1e-3, **PLAIN}
    whole = training_set(None, device, precision)
    broken = replace(whole, scratch=whole.scratch / "broken")
    expected = finetune(whole, model, **settings)
    steps = count_steps(monkeypatch, interrupt_at=4)
    with pytest.raises(KeyboardInterrupt):
        finetune(broken, model, **settings)
    resumed = finetune(broken, model, **settings)
    assert len(steps) == 4 + 4
    assert resumed.figures == expected.figures
    [losses] = resumed.figures[1].series.values()
    assert losses[-1] < losses[0]
    np.testing.assert_equal(resumed.state, expected.state)


@pytest.mark.parametrize("device", DEVICES)
def test_transformer_svm_fine_tunes_and_can_be_saved(device, tmp_path):
    options = {"model": tiny_model("whisper", tmp_path), "finetune": True, "epochs": 2, "lr": 1e-3, "layer": "best"}
    trained = pb.train(tone_task(), "transformer-svm", options=options, out="tones.model", device=device)
    assert {"epoch", "layer", "C"} <= set(trained.info.choices)
    files = [write_tone(tmp_path / "new" / f"{hertz}.wav", hertz, seed=99) for hertz in (330, 1530)]
    assert pb.load_model("tones.model").predict(files, device=device).outputs.argmax(1).tolist() == [0, 1]


def test_transformer_svm_fine_tunes_for_regression(tmp_path):
    clips = [replace(clip, label={"low": 300.0, "high": 1500.0}[clip.label]) for clip in tone_clips(tmp_path / "audio")]
    options = {"model": tiny_model("whisper", tmp_path), "finetune": True, "epochs": 8, "lr": 1e-3, "trim": True}
    result = pb.run(tone_task(clips, classes=(), metric="rmse"), "transformer-svm", options=options, device="cpu")
    assert result.score < 400  # The mean would be 600 off.
