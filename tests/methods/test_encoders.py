import warnings

import numpy as np
import pytest
import safetensors.torch
import scipy.stats
import torch
import transformers

import parabench as pb
from parabench_methods.encoders import load_encoder
from parabench_methods.encoders.pooling import PoolingPass
from parabench_methods.features.transformer import Part, Transformer
from tiny_models import CONFIGS, save_tiny_model

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


def noise(*lengths):
    random = np.random.default_rng(0)
    return [
        (random.normal(0.01, 0.1, n) * np.linspace(0.1, 10.0**-row, n)).astype("f4") for row, n in enumerate(lengths)
    ]


def extract(waveforms, device="cpu", precision="fp32", **options):
    extractor, runtime = Transformer(**options), pb.Runtime(device, precision)
    return list(extractor.extract_all(waveforms, extractor.parts(runtime), runtime))


@torch.no_grad()
def reference_layers(model, waveform, padded=False):
    """Each layer's real frames, from transformers' own preprocessing and forward pass."""
    kind, settings = model.config.model_type, {"sampling_rate": 16_000, "return_tensors": "pt"}
    if kind == "whisper":
        real = (len(waveform) // 160 + 1) // 2
        mel = transformers.WhisperFeatureExtractor()(
            waveform, padding="max_length" if padded else "longest", **settings
        )
        encoder, table = model.encoder, model.encoder.embed_positions
        if not padded:
            encoder.config.max_source_positions = real
            encoder.embed_positions = torch.nn.Embedding.from_pretrained(table.weight[:real])
        output = encoder(mel.input_features, output_hidden_states=True)
        encoder.config.max_source_positions, encoder.embed_positions = 1500, table
        frames = [layer[0, :real] for layer in (*output.hidden_states[:-1], output.last_hidden_state)]
    elif kind == "audio-spectrogram-transformer":
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            inputs = transformers.ASTFeatureExtractor(max_length=256)(waveform, **settings)
        output, real = model(**inputs, output_hidden_states=True), (len(waveform) - 400) // 1600 + 1
        layers = (*output.hidden_states[:-1], output.last_hidden_state)
        frames = [layer[0, 2:].reshape(12, 25, -1).mean(0)[:real] for layer in layers]
    else:
        output = model(**transformers.Wav2Vec2FeatureExtractor()(waveform, **settings), output_hidden_states=True)
        frames = [layer[0] for layer in (*output.hidden_states[:-1], output.last_hidden_state)]
    layers = dict(enumerate(frames))
    if getattr(output, "extract_features", None) is not None:
        layers["conv"] = output.extract_features[0]
    return {name: values.numpy() for name, values in layers.items()}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", CONFIGS)
def test_every_layer_equals_transformers(family, device, tmp_path):
    model, waveforms = save_tiny_model(family, tmp_path), noise(24_000, 9_920, 1_600)
    found = extract(waveforms, device, model=tmp_path, layers="conv,all", aggregations="mean,std,max")
    for waveform, parts in zip(waveforms, found, strict=True):
        for layer, frames in reference_layers(model, waveform).items():
            for name, expected in {"mean": frames.mean(0), "std": frames.std(0), "max": frames.max(0)}.items():
                np.testing.assert_allclose(parts[f"{layer}.{name}"], expected, atol=1e-4)


@pytest.mark.parametrize("family", CONFIGS)
def test_a_padded_batch_gives_each_clips_own_features(family, tmp_path):
    save_tiny_model(family, tmp_path)
    encoder = load_encoder(pb.Runtime().checkpoint(str(tmp_path)), "cpu", torch.float32)
    parts = [Part(layer, name, speech) for layer in (0, 3) for name in ("mean", "p75") for speech in (False, True)]
    waveforms, together = noise(30_001, 16_161, 1_600), PoolingPass(encoder, parts)
    together.batch_samples = 10**9
    for batched, alone in zip(together(waveforms), PoolingPass(encoder, parts)(waveforms), strict=True):
        for part in parts:
            np.testing.assert_allclose(batched[part], alone[part], atol=1e-4)


def test_running_out_of_memory_shrinks_the_batch(tmp_path, monkeypatch):
    save_tiny_model("wav2vec2", tmp_path)
    encoder = load_encoder(pb.Runtime().checkpoint(str(tmp_path)), "cpu", torch.float32)
    part, waveforms, layers_of = Part(3, "mean"), noise(*[4_000] * 5), encoder.layers_of
    expected = [each[part] for each in PoolingPass(encoder, [part])(waveforms)]

    def small_memory(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return layers_of(batch)

    monkeypatch.setattr(encoder, "layers_of", small_memory)
    pooling = PoolingPass(encoder, [part])
    pooling.batch_samples = 10**9
    np.testing.assert_allclose([each[part] for each in pooling(waveforms)], expected, atol=1e-4)
    assert pooling.batch_samples <= 8_000


@pytest.mark.parametrize("family", ["xlsr", "whisper", "ast"])
def test_stopping_early_changes_no_layer(family, tmp_path):
    save_tiny_model(family, tmp_path)
    [early], [whole] = (extract(noise(8_000), model=tmp_path, layers=layers) for layers in ("2", "all"))
    np.testing.assert_array_equal(early["2.mean"], whole["2.mean"])


def test_padded_whisper_pools_only_real_frames(tmp_path):
    model, [waveform] = save_tiny_model("whisper", tmp_path), noise(16_000)
    [parts] = extract([waveform], model=tmp_path, padded=True)
    np.testing.assert_allclose(parts["3.mean"], reference_layers(model, waveform, padded=True)[3].mean(0), atol=1e-4)


def test_a_long_clip_pools_the_frames_of_all_its_windows(tmp_path):
    model, [waveform] = save_tiny_model("wav2vec2", tmp_path), noise(45 * 16_000)
    frames = np.concatenate([reference_layers(model, half)[3] for half in np.split(waveform, 2)])
    [parts] = extract([waveform], model=tmp_path, aggregations="mean,std,skew,kurtosis,median")
    expected = {"mean": np.mean, "std": np.std, "median": np.median}
    for name, function in (expected | {"skew": scipy.stats.skew, "kurtosis": scipy.stats.kurtosis}).items():
        np.testing.assert_allclose(parts[f"3.{name}"], function(frames.astype(float), axis=0), atol=1e-3)


def test_speech_frames_leave_out_the_silence(tmp_path):
    model = save_tiny_model("whisper", tmp_path)
    waveform = np.concatenate([np.zeros(16_000), np.sin(np.arange(16_000) / 5)]).astype("f4")
    [parts] = extract([waveform], model=tmp_path, frames="speech")
    np.testing.assert_allclose(parts["3.mean.speech"], reference_layers(model, waveform)[3][50:].mean(0), atol=1e-4)


@pytest.mark.parametrize("name", ["facebook/wav2vec2-base-960h", "openai/whisper-tiny"])
def test_real_models_on_real_speech(name, corpora):
    waveform = pb.read_waveform(corpora / "emodb/wav/03a01Fa.wav")[:25_600]
    expected = reference_layers(transformers.AutoModel.from_pretrained(name).eval(), waveform)
    [exact], [rounded] = (extract([waveform], "cpu", p, model=name, layers="conv,all") for p in ("fp32", "bf16"))
    for layer, frames in expected.items():
        mean = frames.mean(0)
        np.testing.assert_allclose(exact[f"{layer}.mean"], mean, atol=1e-4)
        assert np.linalg.norm(rounded[f"{layer}.mean"] - mean) < 0.1 * np.linalg.norm(mean)


def test_bf16_noise_is_small_beside_the_differences_between_clips(corpora):
    waveforms = [pb.read_waveform(path)[:16_000] for path in sorted(corpora.glob("emodb/wav/*"))[::60]]
    exact, rounded = (extract(waveforms, "cpu", p, layers="conv,all", aggregations="mean") for p in ("fp32", "bf16"))
    for part in exact[0]:
        signal, noisy = (np.array([clip[part] for clip in clips]) for clips in (exact, rounded))
        assert np.median((noisy - signal).std(0) / signal.std(0)) < 0.2, part


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", CONFIGS)
def test_every_family_runs_in_bf16(family, device, tmp_path):
    save_tiny_model(family, tmp_path)
    exact, rounded = (extract(noise(24_000, 9_920), device, p, model=tmp_path) for p in ("fp32", "bf16"))
    for expected, found in zip(exact, rounded, strict=True):
        assert np.linalg.norm(found["3.mean"] - expected["3.mean"]) < 0.05 * np.linalg.norm(expected["3.mean"])


def test_a_checkpoint_that_lacks_a_tensor_is_refused(tmp_path):
    save_tiny_model("wav2vec2", tmp_path)
    tensors = safetensors.torch.load((tmp_path / "model.safetensors").read_bytes())
    del tensors["encoder.layers.1.attention.k_proj.weight"]
    safetensors.torch.save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(pb.ParabenchError, match=r"lacks these tensors(?s:.*)layers\.1\.attention\.k_proj"):
        extract(noise(4_000), model=tmp_path)


def test_other_models_and_missing_layers_are_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(pb.ParabenchError, match=r"no speech encoder.*its type is bert"):
        extract(noise(4_000), model=tmp_path / "bert")
    save_tiny_model("wav2vec2", tmp_path / "small")
    with pytest.raises(pb.ParabenchError, match="layers 0 to 3, and no layer 7"):
        extract(noise(4_000), model=tmp_path / "small", layers="7")
