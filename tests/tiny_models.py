"""Tiny random checkpoints of each encoder family."""

import torch
import transformers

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
    "whisper": lambda: transformers.WhisperConfig(
        d_model=32,
        encoder_layers=3,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=48,
        decoder_ffn_dim=8,
    ),
    "ast": lambda: transformers.ASTConfig(
        hidden_size=32, num_hidden_layers=3, num_attention_heads=2, intermediate_size=48, max_length=256
    ),
}


def save_tiny_model(family, folder):
    """Norms and biases are random too, so that a test notices one that is left out."""
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_config(CONFIGS[family]()).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += torch.randn_like(parameter) * (0.2 if parameter.ndim == 1 else 0.05)
    model.save_pretrained(folder)
    return model
