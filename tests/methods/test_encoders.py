import json

import numpy as np
import pytest
import safetensors.torch
import scipy.stats
import torch
import transformers

import parabench as pb
from parabench_methods.encoders import frozen, kernels, load_encoder
from parabench_methods.encoders.batches import Batches
from parabench_methods.features.transformer import Transformer
from tiny_models import CONFIGS, STOCK, extract, noise, reference_layers, save_tiny_model

COMPILED = ["wav2vec2", "xlsr", "hubert", "whisper"]
ACCELERATOR = torch.accelerator.current_accelerator(check_available=True)
PLACES = [
    *((family, "compiled") for family in COMPILED),
    *((family, "torch") for family in CONFIGS),
    *((family, ACCELERATOR.type) for family in CONFIGS if ACCELERATOR),
]
FORMS = ["compiled", "torch", *([ACCELERATOR.type] if ACCELERATOR else [])]


@pytest.fixture
def device(place, monkeypatch):
    """`compiled` and `torch` are the two ways in which a CPU runs a model."""
    if place == "torch":
        monkeypatch.setattr(frozen, "can_compile", lambda *arguments: False)
    return "cpu" if place in ("compiled", "torch") else place


@pytest.mark.parametrize(("family", "place"), PLACES)
def test_every_layer_equals_transformers(family, device, tmp_path):
    model, waveforms = save_tiny_model(family, tmp_path), noise(24_000, 9_920, 1_600)
    found = extract(waveforms, device, model=tmp_path, layers="conv,all", aggregations="mean,std,max")
    for waveform, parts in zip(waveforms, found, strict=True):
        for layer, frames in reference_layers(model, waveform).items():
            for name, expected in {"mean": frames.mean(0), "std": frames.std(0), "max": frames.max(0)}.items():
                np.testing.assert_allclose(parts[f"{layer}.{name}"], expected, atol=1e-4)


@pytest.mark.parametrize("family", STOCK)
def test_any_other_speech_encoder_runs_as_transformers_runs_it(family, tmp_path):
    model, waveforms = save_tiny_model(family, tmp_path), noise(9_920, 1_600)
    encoder = model.get_encoder() if family == "moonshine" else model
    preprocess = transformers.AutoFeatureExtractor.from_pretrained(tmp_path)
    found = extract(waveforms, model=tmp_path, layers="conv,all", aggregations="mean", frames="all,speech")
    for waveform, parts in zip(waveforms, found, strict=True):
        with torch.no_grad():
            output = encoder(
                **preprocess(waveform, sampling_rate=16_000, return_tensors="pt"), output_hidden_states=True
            )
        expected = dict(enumerate(output.hidden_states[:3]))
        expected[4 if "adapter" in family else 3] = output.last_hidden_state
        for layer, frames in expected.items():
            np.testing.assert_allclose(parts[f"{layer}.mean"], frames[0].mean(0), atol=1e-4)
        assert len(parts.get("conv.mean", ())) == (16 if hasattr(model.config, "conv_dim") else 0)
        if "adapter" in family:
            assert not np.allclose(parts["3.mean"], parts["4.mean"], atol=0.01)


def test_a_stock_encoder_trains_on_a_clip_shorter_than_its_masks(tmp_path):
    save_tiny_model("data2vec", tmp_path)
    encoder = load_encoder(pb.Runtime().checkpoint(str(tmp_path)), "cpu", torch.float32).train()
    [(layer, frames, lengths)] = encoder.layers_of(noise(3_200, 1_600))
    assert (layer, frames.requires_grad, lengths) == (3, True, [9, 4])


def test_an_adapter_is_the_last_layer(tmp_path):
    save_tiny_model("adapter", tmp_path)
    [parts] = extract(noise(8_000), model=tmp_path, aggregations="mean")
    assert {name: values.shape for name, values in parts.items()} == {"4.mean": (24,)}


def batches_of(folder, pools, samples=0):
    batches = Batches(load_encoder(pb.Runtime().checkpoint(str(folder)), "cpu", torch.float32), pools)
    batches.batch_samples = samples
    return batches


@pytest.mark.parametrize("family", [*CONFIGS, "data2vec"])
def test_a_padded_batch_gives_each_clips_own_features(family, tmp_path):
    save_tiny_model(family, tmp_path)
    layers, names = (0, 4 if family == "adapter" else 3), ["mean", "p75"]
    pools = {(layer, speech): names for layer in layers for speech in (False, True)}
    waveforms, batches = noise(30_001, 16_161, 1_600), batches_of(tmp_path, pools)
    alone = list(batches(waveforms))
    batches.batch_samples = 10**9
    for batched, own in zip(batches(waveforms), alone, strict=True):
        for pool in pools:
            found, expected = (list(each[pool].aggregate(names).values()) for each in (batched, own))
            np.testing.assert_allclose(found, expected, atol=1e-4)


def test_running_out_of_memory_shrinks_the_batch(tmp_path, monkeypatch):
    save_tiny_model("wav2vec2", tmp_path)
    batches, waveforms = batches_of(tmp_path, {(3, False): ["mean"]}), noise(*[4_000] * 5)
    expected, layers_of = [each[3, False].mean for each in batches(waveforms)], batches.encoder.layers_of

    def small_memory(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return layers_of(batch)

    monkeypatch.setattr(batches.encoder, "layers_of", small_memory)
    batches.batch_samples = 10**9
    np.testing.assert_allclose([each[3, False].mean for each in batches(waveforms)], expected, atol=1e-4)
    assert batches.batch_samples <= 8_000


@pytest.mark.parametrize("lacking", ["_linear_pointwise", "_reorder_linear_weight", "_is_mkldnn_bf16_supported"])
def test_a_torch_without_a_private_operator_runs_the_plain_layers(lacking, tmp_path, monkeypatch):
    class Without:
        def __getattr__(self, name):
            if name == lacking:
                raise AttributeError(name)
            return getattr(operators, name)

    save_tiny_model("wavlm", tmp_path)
    operators, [packed] = torch.ops.mkldnn, extract(noise(8_000), "cpu", "bf16", model=tmp_path)
    monkeypatch.setattr(torch.ops, "mkldnn", Without())
    assert not kernels.can_pack(torch.zeros(1, dtype=torch.bfloat16))
    [plain] = extract(noise(8_000), "cpu", "bf16", model=tmp_path)
    np.testing.assert_allclose(plain["3.mean"], packed["3.mean"], atol=0.05)


@pytest.mark.parametrize("family", ["xlsr", "whisper", "ast"])
def test_stopping_early_changes_no_layer(family, tmp_path):
    save_tiny_model(family, tmp_path)
    [early], [whole] = (extract(noise(8_000), model=tmp_path, layers=layers) for layers in ("2", "all"))
    np.testing.assert_array_equal(early["2.mean"], whole["2.mean"])


@pytest.mark.parametrize("place", FORMS)
def test_padded_whisper_pools_only_real_frames(device, tmp_path):
    model, [waveform] = save_tiny_model("whisper", tmp_path), noise(16_000)
    [parts] = extract([waveform], device, model=tmp_path, padded=True)
    np.testing.assert_allclose(parts["3.mean"], reference_layers(model, waveform, padded=True)[3].mean(0), atol=1e-4)


@pytest.mark.parametrize("place", FORMS)
def test_sparse_padding_is_exact_where_silent_frames_have_one_position(device, tmp_path):
    model = save_tiny_model("whisper", tmp_path)
    model.encoder.embed_positions.weight.data[40:-1] = model.encoder.embed_positions.weight.data[700]
    model.save_pretrained(tmp_path)
    # The last two leave little or no room for silence.
    waveforms = noise(16_000, 12_345, 474_000, 479_000)
    for waveform, parts in zip(waveforms, extract(waveforms, device, model=tmp_path, padded="sparse"), strict=True):
        np.testing.assert_allclose(parts["3.std"], reference_layers(model, waveform, padded=True)[3].std(0), atol=1e-4)
    [sparse], [unpadded] = (extract(waveforms[:1], model=tmp_path, padded=padded) for padded in ("sparse", False))
    assert not np.allclose(sparse["3.mean"], unpadded["3.mean"], atol=0.01)


def test_sparse_padding_of_a_batch_gives_the_compiled_features(tmp_path):
    save_tiny_model("whisper", tmp_path)
    encoder = load_encoder(pb.Runtime().checkpoint(str(tmp_path)), "cpu", torch.float32, padded="sparse")
    batches, waveforms = Batches(encoder, {(3, False): ["mean"]}), noise(30_001, 16_161, 1_600)
    batches.batch_samples = 10**9
    alone = [parts["3.mean"] for parts in extract(waveforms, model=tmp_path, padded="sparse")]
    np.testing.assert_allclose([each[3, False].mean for each in batches(waveforms)], alone, atol=1e-4)


@pytest.mark.parametrize("place", FORMS)
def test_bf16_hears_a_faint_high_note_above_a_loud_low_one(device, tmp_path):
    model, time = save_tiny_model("wav2vec2", tmp_path), np.arange(8_000) / pb.SAMPLE_RATE
    filters = model.feature_extractor.conv_layers[0].conv.weight.data
    filters[:] = 100 * torch.diff(torch.nn.functional.pad(filters[..., :7], (3, 3)), n=3)  # Deaf to low notes.
    model.save_pretrained(tmp_path)
    notes = np.sin(2 * np.pi * 110 * time) + 1e-3 * np.sin(2 * np.pi * 5_003 * time)
    options = {"model": tmp_path, "layers": "conv", "aggregations": "mean"}
    [exact], [rounded] = (extract([notes.astype(np.float32)], device, each, **options) for each in ("fp32", "bf16"))
    np.testing.assert_allclose(rounded["conv.mean"], exact["conv.mean"], atol=0.03)


def test_a_long_clip_pools_the_frames_of_all_its_windows(tmp_path):
    model, [waveform] = save_tiny_model("wav2vec2", tmp_path), noise(45 * 16_000)
    frames = np.concatenate([reference_layers(model, half)[3] for half in np.split(waveform, 2)])
    [parts] = extract([waveform], model=tmp_path, aggregations="mean,std,skew,kurtosis,median")
    expected = {"mean": np.mean, "std": np.std, "median": np.median}
    for name, function in (expected | {"skew": scipy.stats.skew, "kurtosis": scipy.stats.kurtosis}).items():
        np.testing.assert_allclose(parts[f"3.{name}"], function(frames.astype(float), axis=0), atol=1e-3)


def test_a_longer_window_hears_a_long_clip_whole(tmp_path):
    model, [waveform] = save_tiny_model("wav2vec2", tmp_path), noise(35 * 16_000)
    [parts] = extract([waveform], model=tmp_path, window=40)
    np.testing.assert_allclose(parts["3.mean"], reference_layers(model, waveform)[3].mean(0), atol=1e-4)
    save_tiny_model("wavlm", tmp_path / "wavlm")
    with pytest.raises(pb.ParabenchError, match="window of at most 60 seconds"):
        extract([waveform], model=tmp_path / "wavlm", window=61)


@pytest.mark.parametrize("place", FORMS)
def test_frames_are_one_layers_over_all_windows(device, tmp_path):
    model, waveforms = save_tiny_model("wav2vec2", tmp_path), noise(24_000, 8_000, 8_000)
    extractor, runtime = Transformer(model=tmp_path, layers=2, window=1), pb.Runtime(device)
    for waveform, frames in zip(waveforms, list(extractor.extract_frames(waveforms, runtime)), strict=True):
        windows = np.split(waveform, 2 if len(waveform) > 16_000 else 1)
        expected = np.concatenate([reference_layers(model, window)[2] for window in windows])
        np.testing.assert_allclose(frames, expected, atol=1e-3, rtol=1e-3)
    layers = Transformer(model=tmp_path, layers="conv,all")
    assert len({each.frames_name(runtime) for each in layers.by_layer(runtime).values()}) == 5
    with pytest.raises(pb.ParabenchError, match="Frames come from one layer"):
        layers.frames_name(runtime)


@pytest.mark.parametrize("place", FORMS)
def test_speech_frames_leave_out_the_silence(device, tmp_path):
    model = save_tiny_model("whisper", tmp_path)
    waveform = np.concatenate([np.zeros(16_000), np.sin(np.arange(16_000) / 5)]).astype("f4")
    [parts] = extract([waveform], device, model=tmp_path, frames="speech")
    np.testing.assert_allclose(parts["3.mean.speech"], reference_layers(model, waveform)[3][50:].mean(0), atol=1e-4)


@pytest.mark.parametrize("name", ["facebook/wav2vec2-base-960h", "openai/whisper-tiny"])
def test_real_models_on_real_speech(name, corpora):
    waveform = pb.read_waveform(corpora / "emodb/wav/03a01Fa.wav")[:25_600]
    expected = reference_layers(transformers.AutoModel.from_pretrained(name).eval(), waveform)
    [exact] = extract([waveform], model=name, layers="conv,all")
    for layer, frames in expected.items():
        np.testing.assert_allclose(exact[f"{layer}.mean"], frames.mean(0), atol=1e-4)


def test_bf16_noise_is_small_beside_the_differences_between_clips(corpora):
    waveforms = [pb.read_waveform(path)[:16_000] for path in sorted(corpora.glob("emodb/wav/*"))[::70]]
    exact, rounded = (extract(waveforms, "cpu", p, layers="conv,all", aggregations="mean") for p in ("fp32", "bf16"))
    for part in exact[0]:
        signal, noisy = (np.array([clip[part] for clip in clips]) for clips in (exact, rounded))
        assert np.median((noisy - signal).std(0) / signal.std(0)) < 0.2, part


@pytest.mark.parametrize(("family", "place"), PLACES)
def test_every_family_runs_in_bf16(family, device, tmp_path):
    save_tiny_model(family, tmp_path)
    exact, rounded = (extract(noise(24_000, 9_920), device, p, model=tmp_path) for p in ("fp32", "bf16"))
    for expected, found in zip(exact, rounded, strict=True):
        mean = next(iter(expected))
        assert np.linalg.norm(found[mean] - expected[mean]) < 0.05 * np.linalg.norm(expected[mean])


@pytest.mark.parametrize("place", ["compiled", "torch"])
def test_a_checkpoint_that_lacks_a_tensor_is_refused(device, tmp_path):
    save_tiny_model("wav2vec2", tmp_path)
    tensors = safetensors.torch.load((tmp_path / "model.safetensors").read_bytes())
    del tensors["encoder.layers.1.attention.k_proj.weight"]
    safetensors.torch.save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(pb.ParabenchError, match=r"lacks the(?s:.*)layers\.1\.attention\.k_proj"):
        extract(noise(4_000), model=tmp_path)


@pytest.mark.parametrize("place", ["compiled", "torch"])
@pytest.mark.parametrize("fault", ["cut", "sizes", "heads"])
def test_a_damaged_model_is_refused(device, fault, tmp_path):
    save_tiny_model("wav2vec2", tmp_path)
    weights, config = tmp_path / "model.safetensors", tmp_path / "config.json"
    if fault == "cut":
        weights.write_bytes(weights.read_bytes()[:-100])
    else:
        change = {"hidden_size": 64} if fault == "sizes" else {"num_attention_heads": 5}
        config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(pb.ParabenchError, match=tmp_path.name):
        extract(noise(4_000), model=tmp_path)


def test_other_models_and_missing_layers_are_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(pb.ParabenchError, match=r"no speech encoder.*its type is bert"):
        extract(noise(4_000), model=tmp_path / "bert")
    save_tiny_model("wav2vec2", tmp_path / "small")
    with pytest.raises(pb.ParabenchError, match="layers 0 to 3, and no layer 7"):
        extract(noise(4_000), model=tmp_path / "small", layers="7")
