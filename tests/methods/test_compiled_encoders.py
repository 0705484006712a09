"""What only the OpenVINO form of an encoder does. test_encoders.py checks its values against transformers."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers

import parabench as pb
from parabench.compute import hardware
from parabench_methods.encoders.compiled import can_compile
from tiny_models import CONFIGS, extract, noise, save_tiny_model

needs_int8 = pytest.mark.skipif(not hardware.cpu_has_int8(), reason="this processor has no VNNI")

_WATCHED = """
import sys
def refuse(event, arguments):
    if event.startswith("socket.") or event in ("subprocess.Popen", "os.fork", "os.posix_spawn"):
        print(event)
        raise OSError(event)
import numpy as np, parabench as pb
from parabench_methods.features.transformer import Transformer
sys.addaudithook(refuse)
next(Transformer(model=sys.argv[1]).extract_all([np.ones(1600, "f")], ["3.mean"], pb.Runtime()))
print([name for name in ("openvino", "openvino_telemetry", "torch", "transformers") if name in sys.modules])
"""


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_a_cold_pass_loads_no_torch_and_no_telemetry(family, tmp_path):
    save_tiny_model(family, tmp_path)
    if not can_compile(pb.Runtime().checkpoint(str(tmp_path)), pb.Runtime()):
        pytest.skip("OpenVINO is not used here")
    finished = subprocess.run([sys.executable, "-c", _WATCHED, tmp_path], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("['openvino']\n", "")


@pytest.mark.parametrize("form", ["bin", "shards", "head", "bf16"])
def test_weights_are_read_in_every_form_that_transformers_saves(form, tmp_path):
    model = save_tiny_model("wav2vec2", tmp_path / "plain")
    folder = tmp_path / form
    model.config.save_pretrained(folder)
    if form == "bin":
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    elif form == "shards":
        model.save_pretrained(folder, max_shard_size="30KB")
        assert (folder / "model.safetensors.index.json").exists()
    elif form == "head":
        with_head = transformers.Wav2Vec2ForCTC(CONFIGS["wav2vec2"]())
        with_head.wav2vec2 = model
        with_head.save_pretrained(folder)
    else:
        safetensors.torch.save_file(model.bfloat16().state_dict(), folder / "model.safetensors")
    [expected], [found] = (extract(noise(8_000), model=each) for each in (tmp_path / "plain", folder))
    np.testing.assert_allclose(found["3.mean"], expected["3.mean"], atol=0.03 if form == "bf16" else 0)


@needs_int8
@pytest.mark.parametrize("family", ["wav2vec2", "xlsr", "whisper"])
def test_int8_is_near_fp32_and_is_not_bf16(family, tmp_path):
    save_tiny_model(family, tmp_path)
    exact, half, rounded = (extract(noise(9_920), "cpu", p, model=tmp_path)[0] for p in ("fp32", "bf16", "int8"))
    assert np.linalg.norm(rounded["3.mean"] - exact["3.mean"]) < 0.03 * np.linalg.norm(exact["3.mean"])
    assert not np.array_equal(rounded["3.mean"], half["3.mean"])


@pytest.mark.parametrize("precision", ["fp32", "bf16", pytest.param("int8", marks=needs_int8)])
@pytest.mark.parametrize("name", ["tiny", "openai/whisper-tiny"])
def test_a_clips_features_never_depend_on_the_other_clips(name, precision, tmp_path):
    if name == "tiny":
        save_tiny_model("wav2vec2", name := tmp_path)
    waveforms = [*noise(24_000, 9_920, 1_600), np.zeros(1_600, np.float32)]
    together = extract(waveforms, "cpu", precision, model=name, aggregations="mean,p25")
    reversed_order = extract(waveforms[:0:-1], "cpu", precision, model=name, aggregations="mean,p25")
    for found, expected in zip(reversed_order, together[:0:-1], strict=True):
        assert np.isfinite([*found.values()]).all()
        np.testing.assert_array_equal([*found.values()], [*expected.values()])
