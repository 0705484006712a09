"""Corpora whose audio is as recorders and converters leave it."""

import io
from pathlib import Path

import numpy as np
import pytest
import soundfile

import parabench as pb
from encoded_audio import encode
from own_corpora import heard, load, remarks


def saved(samples, container="WAV"):
    soundfile.write(buffer := io.BytesIO(), samples, 16_000, format=container)
    return buffer.getvalue()


def compressed(samples, container, codec, **options):
    return encode(io.BytesIO(), samples / 32_768, codec, container=container, **options).getvalue()


def with_picture(samples):
    # An ID3 tag states its size in seven bits a byte: 2, 0, 0 is 32,768.
    frame = b"APIC" + (32_758).to_bytes(4) + b"\0\0" + b"\0image/jpeg\0\3\0".ljust(32_758, b"x")
    return b"ID3\3\0\0\0\2\0\0" + frame + compressed(samples, "mp3", "mp3", write_xing="0", id3v2_version="0")


def with_stale_header(samples):
    whole = saved(samples)
    return whole[:40] + (800).to_bytes(4, "little") + whole[44:]


def convert(rows, suffix, save):
    for file in {row["file"] for row in rows}:
        path = Path("corpus", file)
        content = save(soundfile.read(path, dtype="int16")[0])
        path.unlink()
        path.with_suffix(suffix).write_bytes(content)


@pytest.mark.parametrize("save", [with_stale_header, lambda samples: saved(np.stack([samples, -samples], axis=1))])
def test_a_stale_header_or_cancelling_channels_lose_nothing(save, rows):
    clean = heard(rows)
    convert(rows, ".wav", save)
    assert heard(rows) == clean


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".m4a", lambda samples: compressed(samples, "ipod", "aac")),
        (".mp3", with_picture),
        (".ogg", lambda samples: saved(samples[:1000], "OGG") + saved(samples[1000:], "OGG")),
    ],
)
def test_a_folder_of_compressed_audio_is_read_whole(suffix, save, rows):
    convert(rows, suffix, save)
    dataset = load("corpus", pattern="{speaker}_{pitch}_{}", repeats=1)
    assert (len(dataset.clips), remarks(dataset)) == (24, "")
    assert min(source.seconds for source in dataset.sources) >= 0.2


def test_segments_of_an_mp3_are_those_of_its_whole_decoding(segments, capfd):
    convert(segments, ".mp3", lambda samples: compressed(samples, "mp3", "mp3"))
    for clip in load(segments, repeats=1).clips:
        first = round((clip.start or 0) * 16_000)
        whole = pb.read_waveform(clip.path)[first : first + 3200]
        np.testing.assert_allclose(pb.read_waveform(clip.path, clip.start, clip.end), whole, atol=1e-5)
    assert "error" not in capfd.readouterr().err.lower()
