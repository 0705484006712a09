"""Tiny random checkpoints of each encoder family."""

import warnings

import numpy as np
import torch
import transformers

import parabench as pb
from parabench_methods.features.transformer import Transformer

_WAV2VEC2 = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "conv_dim": (16,) * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 2,
}
_LAYER_NORM = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
CONFIGS = {
    "wav2vec2": lambda: transformers.Wav2Vec2Config(**_WAV2VEC2),
    "xlsr": lambda: transformers.Wav2Vec2Config(**_WAV2VEC2, **_LAYER_NORM),
    "hubert": lambda: transformers.HubertConfig(**_WAV2VEC2),
    "hubert-large": lambda: transformers.HubertConfig(**_WAV2VEC2, **_LAYER_NORM, conv_pos_batch_norm=True),
    "wavlm": lambda: transformers.WavLMConfig(**_WAV2VEC2),
    "wavlm-large": lambda: transformers.WavLMConfig(**_WAV2VEC2, **_LAYER_NORM),
    "adapter": lambda: transformers.Wav2Vec2Config(**_WAV2VEC2, **_LAYER_NORM, add_adapter=True, output_hidden_size=24),
    "whisper": lambda: transformers.WhisperConfig(
        d_model=32,
        encoder_layers=3,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=48,
        decoder_ffn_dim=8,
        vocab_size=8,
        pad_token_id=0,
    ),
    "ast": lambda: transformers.ASTConfig(
        hidden_size=32, num_hidden_layers=3, num_attention_heads=2, intermediate_size=48, max_length=256
    ),
}
_BLOCKS = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
STOCK = {
    "data2vec": (lambda: transformers.Data2VecAudioConfig(**_WAV2VEC2), "Wav2Vec2FeatureExtractor"),
    "unispeech": (lambda: transformers.UniSpeechConfig(**_WAV2VEC2), "Wav2Vec2FeatureExtractor"),
    "sew": (lambda: transformers.SEWConfig(**_WAV2VEC2 | {"conv_dim": (16,) * 13}), "Wav2Vec2FeatureExtractor"),
    "w2v-bert": (lambda: transformers.Wav2Vec2BertConfig(**_BLOCKS), "SeamlessM4TFeatureExtractor"),
    "w2v-bert-adapter": (
        lambda: transformers.Wav2Vec2BertConfig(**_BLOCKS, add_adapter=True),
        "SeamlessM4TFeatureExtractor",
    ),
    "moonshine": (
        lambda: transformers.MoonshineConfig(
            vocab_size=8, hidden_size=32, intermediate_size=48, encoder_num_hidden_layers=3, decoder_num_hidden_layers=1
        ),
        "Wav2Vec2FeatureExtractor",
    ),
}
"""Encoders that only transformers' own forward pass runs, and the class that preprocesses for each."""


def save_tiny_model(family, folder):
    """Norms and biases are random too, so that a test notices one that is left out."""
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    config, preprocessor = STOCK.get(family) or (CONFIGS[family], None)
    if preprocessor:
        getattr(transformers, preprocessor)().save_pretrained(folder)
    model = transformers.AutoModel.from_config(config()).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += torch.randn_like(parameter) * (0.2 if parameter.ndim == 1 else 0.05)
    model.save_pretrained(folder)
    return model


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
        inputs = transformers.Wav2Vec2FeatureExtractor()(waveform, **settings)
        output = model(**inputs, output_hidden_states=True)
        below = list(output.hidden_states[:-1])
        if getattr(model, "adapter", None):
            below.append(model.encoder(model.feature_projection(model.feature_extractor(inputs.input_values).mT)[0])[0])
        frames = [layer[0] for layer in (*below, output.last_hidden_state)]
    layers = dict(enumerate(frames))
    if getattr(output, "extract_features", None) is not None:
        layers["conv"] = output.extract_features[0]
    return {name: values.numpy() for name, values in layers.items()}
