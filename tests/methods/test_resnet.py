import copy
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
import transformers
from sklearn.utils.class_weight import compute_class_weight

import parabench as pb
from network_runs import DEVICES, count_steps, image_learner_of, one_thread, tiny, tone_task, training_set  # noqa: F401
from parabench_methods.features.spectrogram import Spectrogram
from parabench_methods.networks import loop
from parabench_methods.networks.images import SpectrogramImage
from parabench_methods.networks.learner import Network
from parabench_methods.networks.methods import ResNet34, ResNet101
from parabench_methods.networks.objective import Objective
from parabench_methods.networks.process import reproducible
from parabench_methods.networks.recipe import Recipe
from parabench_methods.networks.resnet import Block
from parabench_methods.networks.stepper import Stepper
from toys import tone_clips, toy_task, write_tone


def curves(model):
    """The held-out scores and the training losses of a model with one recipe."""
    return [values for figure in model.figures for values in figure.series.values()]


@pytest.mark.parametrize("input", ["spectrogram", "mel", "mfcc"])
@pytest.mark.parametrize("samples", [1_600, 50_001])
def test_an_image_is_the_spectrogram_resized(input, samples):
    waveform = (np.random.default_rng(0).normal(size=samples) * np.linspace(0.01, 1, samples)).astype("f4")
    frames = torch.from_numpy(Spectrogram(input=input, hop=5).extract(waveform).T.copy())
    expected = torch.nn.functional.interpolate(frames[None, None], 64, mode="bilinear", antialias=True)[0, 0].numpy()
    pixels, scales = SpectrogramImage(input=input, size=64).extract_parts(waveform, ()).values()
    error = np.abs(pixels * scales[:, 1:] + scales[:, :1] - expected)
    assert (error <= np.ptp(expected, axis=1, keepdims=True) / 510 + 2e-3).all()


def test_each_row_of_pixels_is_standardised():
    train = training_set()
    images = image_learner_of(tiny(), train).inputs(torch.tensor([[row, 0] for row in range(len(train))]))
    np.testing.assert_allclose(images.mean((0, 1, 3)), 0, atol=1e-4)
    np.testing.assert_allclose(images.std((0, 1, 3), correction=0), 1, atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("method", "precision"), [("resnet34", "fp32"), ("resnet34", "bf16"), ("resnet101", "fp32")])
def test_it_tells_tones_apart(method, precision, device, capsys, monkeypatch):
    monkeypatch.setattr(loop, "_TIMED_SECONDS", 0)
    options = {"preset": "demo", "width": 4, "epochs": 6, "lr": 0.02}
    result = pb.run(tone_task(), method, options=options, device=device, precision=precision)
    assert result.score >= 87.5
    assert re.search(r"Training will take about 0:\d\d:\d\d", capsys.readouterr().err)


@pytest.mark.parametrize("device", DEVICES)
def test_it_learns_values_in_the_tasks_unit(device, tmp_path):
    clips = [replace(clip, label={"low": 300.0, "high": 1500.0}[clip.label]) for clip in tone_clips(tmp_path)]
    result = pb.run(tone_task(clips, classes=(), metric="rmse"), tiny(epochs=15, lr=0.02), device=device)
    assert result.score < 400  # The mean would be 600 off.


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("pieces", [1, 2])
def test_steps_equal_a_plain_loop(pieces, device):
    train = training_set(device=device)
    learner, rows = image_learner_of(tiny(), train), np.arange(13)
    weights = torch.tensor(compute_class_weight("balanced", classes=np.arange(2), y=train.labels[rows])).float()
    with reproducible(learner), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        torch.manual_seed(0)
        network = learner.build()
        plain, first = copy.deepcopy(network), copy.deepcopy(network.state_dict())
        optimizer = torch.optim.SGD(plain.parameters(), 0.001, momentum=0.9, weight_decay=0.5)
        objective = Objective(train.task, train.labels, rows, learner.device)
        stepper = Stepper(learner, network, objective, Recipe(1, "sgd", 0.5, weight_decay=0.5), 8)
        stepper.pieces = pieces
        network.train()
        for draws in learner.draw(np.array([rows[:8], rows[5:], rows[2:10]]), np.random.default_rng(0)):
            outputs = torch.cat([plain(learner.inputs(piece)) for piece in draws.chunk(pieces)]).cpu()
            labels = torch.from_numpy(train.labels)[draws[:, 0].cpu()]
            loss = torch.nn.functional.cross_entropy(outputs, labels, weights, reduction="sum") / 8
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            assert stepper.step(draws, 0.001).item() == pytest.approx(loss.item(), rel=1e-3)
    # Three steps hardly move a weight, so it is the moves that must agree.
    for name, start in first.items():
        move, expected = ((each.state_dict()[name] - start).float() for each in (network, plain))
        assert (move - expected).norm() <= 0.01 * expected.norm(), name


def test_held_out_speakers_choose_the_epoch_and_teach_nothing():
    train, method = training_set(), tiny(epochs=6)
    dev = train.tuning[0].dev
    flipped = train.labels.copy()
    flipped[dev] = 1 - flipped[dev]
    misled = replace(train, labels=flipped, scratch=train.scratch / "misled")
    model, other = method.fit(train), method.fit(misled)
    assert curves(model)[1] == curves(other)[1]
    assert model.choices["epoch"] != other.choices["epoch"]
    for side, fitted in ((train, model), (misled, other)):
        scores = curves(fitted)[0]
        assert fitted.choices["epoch"] == max(zip(scores, range(1, 7), strict=True))[1]
        kept = side.tuning_score(method.predict(fitted.state, side.subset(dev)), side.tuning[:1])
        assert kept == fitted.tuning_score == max(scores)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_an_interrupted_run_resumes_to_the_same_predictions(optimizer, device, monkeypatch):
    method = tiny(optimizer=optimizer, augment="masks", refit=True)
    whole = training_set(device=device)
    broken = replace(whole, scratch=whole.scratch / "broken")
    expected = method.fit(whole)
    steps = count_steps(monkeypatch, interrupt_at=3)
    with pytest.raises(KeyboardInterrupt):
        method.fit(broken)
    resumed = method.fit(broken)
    assert len(steps) == 1 + method.epochs + resumed.choices["epoch"]
    assert curves(resumed) == curves(expected)
    np.testing.assert_array_equal(method.predict(resumed.state, whole), method.predict(expected.state, whole))


def test_the_seed_alone_decides_and_torchs_generator_is_left_alone():
    train, before = training_set(), torch.get_rng_state()
    sides = [replace(train, seed=seed, scratch=train.scratch / str(run)) for run, seed in enumerate([0, 0, 1])]
    losses = [curves(tiny(epochs=1).fit(side))[1] for side in sides]
    assert losses[0] == losses[1] != losses[2]
    assert torch.equal(before, torch.get_rng_state())


def test_a_saved_model_labels_each_clip_by_itself(tmp_path):
    pb.train(tone_task(), "resnet34", options={"preset": "demo", "width": 4}, out="tones.model", device="cpu")
    files = [write_tone(tmp_path / "new" / f"{hertz}.wav", hertz, seed=99) for hertz in (330, 1530)]
    silence = tmp_path / "silence.wav"
    soundfile.write(silence, np.zeros(160), 16_000)
    model = pb.load_model("tones.model")
    together, alone = (model.predict(some, device="cpu").outputs for some in ([*files, silence], files[1]))
    assert together[:2].argmax(1).tolist() == [0, 1]
    np.testing.assert_allclose(together[1], alone[0], atol=1e-6)


def test_the_grid_keeps_its_best_pair():
    model = tiny(grid=True, epochs=2).fit(training_set())
    best = {name: max(scores) for name, scores in model.figures[0].series.items()}
    assert list(best) == [f"{name} {lr}" for name in ("sgd", "adam") for lr in (0.001, 0.01, 0.02)]
    assert "{optimizer} {lr}".format(**model.choices) == max(best, key=best.get)


def test_refitting_trains_on_the_held_out_speakers_too(monkeypatch):
    train, steps = training_set(), count_steps(monkeypatch)
    tiny(epochs=1, refit=True).fit(train)
    first, second = (sorted(draws[:, 0].tolist()) for draws in steps)
    assert (first, second) == (train.tuning[0].train.tolist(), list(range(len(train))))


@pytest.mark.parametrize(("dev", "refit", "trials"), [("s3", "auto", 2), ("s3", False, 1), (None, "auto", 1)])
def test_a_dev_split_is_trained_on_in_the_end(dev, refit, trials, tmp_path, monkeypatch):
    sides = {dev: "dev", "s4": "test", "s5": "test"}
    clips = [replace(clip, split=sides.get(clip.speaker, "train")) for clip in tone_clips(tmp_path / "audio")]
    train, steps = training_set(toy_task(clips, pb.TrainTest())), count_steps(monkeypatch)
    tiny(epochs=1, refit=refit).fit(train)
    assert [len(draws) for draws in steps] == [12, 16][:trials]


def test_trimming_gives_the_image_of_the_sound_alone():
    sound = np.random.default_rng(0).normal(size=9600).astype("f4")
    [whole], [trimmed] = tiny().extractors(), tiny(trim=True).extractors()
    np.testing.assert_array_equal(trimmed.extract(np.pad(sound, 6400)), whole.extract(sound))
    assert np.abs(whole.extract(np.pad(sound, 6400)) - whole.extract(sound)).max() > 50


def test_a_result_says_what_this_network_is():
    assert ResNet34().describe().startswith("The pretrained timm/resnet34.a1_in1k is trained for up to 30 epochs")
    assert "width 16, from random weights" in ResNet34(preset="quick").describe()
    seen = [ResNet34(**options).seen_corpora() for options in ({}, {"preset": "quick"}, {"backbone": "own/model"})]
    assert seen == [("ImageNet",), (), None]
    spelled_out = ResNet34(preset="quick", size=96, epochs=3, refit="auto")
    assert spelled_out.effective_options() == {"preset": "quick", "epochs": 3}


def test_augmentation_changes_training_images_only():
    train = training_set()
    plain, augmented = (image_learner_of(tiny(augment=kinds), train) for kinds in ("none", "noise,pitch,masks"))
    [draws] = augmented.draw(np.zeros((1, 40), int), np.random.default_rng(0))
    versions = augmented.inputs(torch.tensor([[0, 0], [0, 1], [0, 2]]))
    assert set(draws[:, 1].tolist()) == {0, 1, 2}
    assert len(versions.unique(dim=0)) == 3
    for (_, version, low, high, start, end), image in zip(draws, augmented.inputs(draws), strict=True):
        expected = versions[version].clone()
        expected[0, low:high] = expected[0, :, start:end] = 0
        assert torch.equal(image, expected)
    assert (draws[:, 3::2] - draws[:, 2::2]).max() == 4
    network, rows = plain.build(), np.arange(len(train))
    np.testing.assert_array_equal(plain.outputs(network, rows), augmented.outputs(network, rows))


@pytest.mark.parametrize("schedule", ["constant", "step", "linear", "cosine"])
def test_schedules_equal_those_of_torch_and_transformers(schedule):
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.1)
    if schedule == "step":
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 20)
    else:
        scheduler = transformers.get_scheduler(schedule, optimizer, 6, 60)
    expected = []
    for _ in range(60):
        expected += scheduler.get_last_lr()
        optimizer.step()
        scheduler.step()
    if schedule in ("linear", "cosine"):
        expected[:6] = expected[1:7]  # No step is wasted on a rate of 0.
    assert [Recipe(1, "sgd", 0.1, schedule).rate(step, 60) for step in range(60)] == pytest.approx(expected)


def test_divergence_is_an_error_that_names_the_rate():
    with pytest.raises(pb.ParabenchError, match=r"diverged in epoch \d.*lr=1e\+30.*lower lr"):
        tiny(optimizer="sgd", lr=1e30).fit(training_set())


def test_running_out_of_memory_splits_the_batch(monkeypatch, capsys):
    train, forward, most = training_set(), Network.forward, 3

    def small_memory(self, images):
        if self.training and len(images) > most:
            raise torch.OutOfMemoryError
        return forward(self, images)

    monkeypatch.setattr(Network, "forward", small_memory)
    assert len(curves(tiny(epochs=1).fit(train))[1]) == 1
    assert "in 4 parts" in capsys.readouterr().err
    most = 1
    with pytest.raises(pb.ParabenchError, match="too little free memory"):
        tiny().fit(replace(train, scratch=train.scratch / "again"))


def test_only_large_networks_split_their_batch_on_a_cpu():
    train = training_set()
    learners = [image_learner_of(kind(pretrained=False), train) for kind in (ResNet34, ResNet101)]
    assert [learner.pieces(learner.build(), 32) for learner in learners] == [1, 4]


def test_defaults_are_the_thesis_and_presets_yield_to_options():
    thesis = {"input": "mel", "hop": 5, "window": 25, "size": 224, "epochs": 30, "optimizer": "sgd", "lr": 0.001}
    assert ResNet34().model_dump(include=set(thesis)) == thesis
    assert ResNet101().models() == ("timm/resnet101.a1_in1k",)
    quick = ResNet34(preset="quick", epochs=2)
    assert (quick.size, quick.epochs, quick.chosen_options()) == (96, 2, {"preset": "quick", "epochs": 2})
    assert ResNet34(preset="demo").models() == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 8}, "width needs pretrained=false"),
        ({"grid": True, "lr": 0.5}, "grid=true chooses lr itself"),
        ({"augment": "echo"}, "'noise', 'pitch' or 'masks'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pb.ParabenchError, match=message):
        ResNet34(**options)


@pytest.mark.parametrize("channels", [4, 6, 8])
def test_a_narrow_shortcut_trains_and_equals_torchs_convolution(channels):
    conv = Block(channels, 2 * channels, 2, bottleneck=False).downsample[0].to(memory_format=torch.channels_last)
    maps = torch.randn(32, channels, 9, 8, generator=torch.Generator().manual_seed(0))
    found = conv(maps.to(memory_format=torch.channels_last))
    expected = torch.nn.functional.conv2d(maps.double(), conv.weight.double(), stride=2)
    torch.testing.assert_close(found, expected.float())
    gradients = [torch.autograd.grad(each.square().mean(), conv.weight)[0] for each in (found, expected)]
    torch.testing.assert_close(*gradients)
