"""Files as phones, browsers, cameras and pipes write them."""

import hashlib
import io
import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import soundfile

import parabench as pb
from encoded_audio import encode
from parabench.audio import ffmpeg_track
from parabench.audio.decoding import inspect
from parabench.corpus.audio_facts import inspect_clips, source_of

CONTAINERS = {
    "phone.m4a": {"codec": "aac", "movflags": "faststart"},
    "lossless.m4a": {"codec": "alac"},
    "browser.webm": {"codec": "libopus"},
    "a.mp3": {"codec": "mp3"},
    "mp3.wav": {"codec": "mp3"},
    "video.mp4": {"codec": "aac", "picture_seconds": 7},
    "video.mkv": {"codec": "flac", "picture_seconds": 7},
    "video.avi": {"codec": "pcm_s16le", "picture_seconds": 1},
}


def sweep(seconds=6):
    """No two stretches are alike, so that a shift shows."""
    time = np.arange(16_000 * seconds) / 16_000
    return (0.3 * np.sin(2 * np.pi * (200 + 60 * time) * time)).astype(np.float32)


def encoded(samples, container="WAV"):
    soundfile.write(content := io.BytesIO(), samples, 16_000, format=container)
    return content.getvalue()


def saved(content, name="a.wav"):
    Path(name).write_bytes(content)
    return Path(name)


@pytest.mark.parametrize("name", CONTAINERS)
def test_the_whole_sound_is_read_and_a_cut_file_is_named(name):
    path = encode(Path(name), sweep(), **CONTAINERS[name])
    waveform = pb.read_waveform(path)
    assert len(waveform) == pytest.approx(96_000, abs=2000)
    # These MP3s do not state their encoder's delay.
    delay = {"mp3.wav": 1105, "a.mp3": 529}.get(name, 0)
    assert np.corrcoef(waveform[delay:][:95_000], sweep()[:95_000])[0, 1] > 0.98
    with pytest.raises(pb.ParabenchError, match="truncated"):
        inspect(saved(path.read_bytes()[: path.stat().st_size * 3 // 5], f"cut-{name}"))


@pytest.mark.parametrize("name", [*CONTAINERS, "thin.mp3"])
def test_a_segment_has_the_samples_of_the_whole_file(name, capfd):
    settings = CONTAINERS.get(name, {"codec": "mp3", "bit_rate": 8000, "write_xing": "0"})
    path = encode(Path(name), sweep(), **settings)
    whole = pb.read_waveform(path)
    # AAC fills some bands with random noise, and Opus is resampled from 48 kHz.
    tolerance = {"aac": 2e-3, "libopus": 2e-3}.get(settings["codec"], 0)
    for start in (0, 0.25, 1.5, 2.016, 3.7, 5.5):
        part, first = pb.read_waveform(path, start, start + 0.5), round(start * 16_000)
        assert len(part) == 8000
        np.testing.assert_allclose(part[200:-200], whole[first + 200 : first + 7800], atol=tolerance, rtol=0)
    assert capfd.readouterr().err == ""


def test_a_segment_of_an_mp3_decodes_only_its_own_surroundings(monkeypatch):
    path = encode(Path("a.mp3"), np.tile(sweep(), 10), "mp3")
    pb.read_waveform(path, 1, 2)
    packets, decoded = [], ffmpeg_track._FfmpegTrack._decoded

    def counted(track, packet, **settings):
        packets.append(packet)
        return decoded(track, packet, **settings)

    monkeypatch.setattr(ffmpeg_track._FfmpegTrack, "_decoded", counted)
    pb.read_waveform(path, 55, 56)
    assert 1 < len(packets) * 576 / 16_000 < 3


def test_lossless_files_have_the_hash_of_their_samples():
    samples = (sweep(1) * 32_768).astype(np.int16)
    wanted = hashlib.sha256(b"16000" + (samples / np.float32(32_768)).tobytes()).hexdigest()[:32]
    paths = [saved(encoded(samples)), saved(encoded(samples, "FLAC"), "a.flac")]
    paths += [encode(Path(name), samples / 32_768, codec) for name, codec in [("a.mka", "flac"), ("a.m4a", "alac")]]
    assert [inspect(path).content for path in paths] == [wanted] * 4
    assert [inspect(path).codec for path in paths] == ["pcm_16", "flac", "flac", "alac"]


def test_mp3s_with_a_picture_or_joined_end_to_end_are_read_whole():
    plain = encode(Path("a.mp3"), sweep(1), "mp3", write_xing="0", id3v2_version="0")
    picture = b"\0image/png\0\3\0".ljust(2**14 - 10, b"\1")
    tag = b"ID3\3\0\0\0\1\0\0APIC" + len(picture).to_bytes(4) + bytes(2) + picture
    assert inspect(saved(tag + plain.read_bytes(), "b.mp3")).content == inspect(plain).content
    tagged = encode(Path("c.mp3"), sweep(1), "mp3").read_bytes()
    assert inspect(saved(tagged * 2, "d.mp3")).seconds == pytest.approx(2, abs=0.15)


def test_a_chained_ogg_is_read_to_its_end():
    path = saved(encoded(sweep()[:48_000], "OGG") + encoded(sweep()[48_000:], "OGG"), "a.ogg")
    whole = pb.read_waveform(path)
    assert len(whole) == pytest.approx(96_000, abs=800)
    np.testing.assert_array_equal(pb.read_waveform(path, 5, 5.5), whole[80_000:88_000])


@pytest.mark.parametrize("stated", [0, 2000, 2001, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
@pytest.mark.parametrize("outer_size_too", [False, True])
def test_a_wav_with_a_stale_header_is_read_whole(stated, outer_size_too):
    content = bytearray(encoded(sweep()))
    wanted = inspect(saved(content, "sound.wav")).content
    content[40:44] = struct.pack("<I", stated)
    if outer_size_too:
        content[4:8] = struct.pack("<I", min(stated + 36, 0xFFFFFFFF))
    assert inspect(saved(content)).content == wanted
    np.testing.assert_array_equal(pb.read_waveform("a.wav", 4, 5), pb.read_waveform("sound.wav", 4, 5))


@pytest.mark.parametrize(
    "tail", [b"LIST" + struct.pack("<I", 900) + b"x" * 900, b"ID3\3" + b"\1" * 900, bytes(4096)], ids=lambda t: t[:3]
)
def test_what_follows_the_audio_of_a_wav_is_not_taken_for_audio(tail):
    assert inspect(saved(encoded(sweep(1)) + tail)).seconds == 1


def test_wavs_joined_end_to_end_are_not_cut_to_the_first():
    with pytest.raises(pb.ParabenchError, match="several WAV files"):
        inspect(saved(encoded(sweep(1)) * 2))


def test_an_aiff_from_a_pipe_and_an_rf64_with_a_wrong_count_are_read():
    content = bytearray(encoded(sweep(1), "AIFF"))
    for mark, size in ((b"FORM", 0x7F000050), (b"SSND", 0x7F000008)):
        struct.pack_into(">I", content, content.index(mark) + 4, size)
    assert inspect(saved(content, "a.aiff")).seconds == 1
    content = bytearray(encoded(sweep(1), "RF64"))
    struct.pack_into("<Q", content, content.index(b"ds64") + 24, 99_999)
    assert inspect(saved(content)).seconds == len(scipy.io.wavfile.read("a.wav")[1]) / 16_000


def test_a_playlist_is_not_followed():
    saved(encoded(sweep(1)))
    with pytest.raises(pb.ParabenchError, match="no known audio format"):
        inspect(saved(b"ffconcat version 1.0\nfile a.wav\n", "list.wav"))


def test_a_channel_is_heard_alone(monkeypatch):
    monkeypatch.setattr("parabench.corpus.audio_facts._SETTLED_NS", 0)
    left, right = sweep(1), sweep(1)[::-1]
    call, alone = saved(encoded(np.column_stack([left, right]))), saved(encoded(right), "right.wav")
    clips = [pb.Clip("a", call, channel=channel) for channel in (None, 0, 1, 2)]
    facts = inspect_clips(clips)
    assert facts == inspect_clips(clips)
    assert len({fact.content for fact in facts[:3]}) == 3
    assert facts[2].content == inspect(alone).content == inspect(alone, channel=0).content
    assert facts[3] == "it has no channel 2, only channels 0 to 1"
    np.testing.assert_array_equal(source_of(clips[2], facts[2], normalise=False).load(), pb.read_waveform(alone))


def test_of_channels_that_cancel_the_first_is_heard():
    samples = (sweep(1) * 32_768).astype(np.int16)
    inverted, alone = saved(encoded(np.column_stack([samples, -samples]))), saved(encoded(samples), "alone.wav")
    facts = inspect(inverted)
    assert (facts.channels_cancel, facts.channel, facts.content) == (True, 0, inspect(alone).content)
    np.testing.assert_array_equal(pb.read_waveform(inverted), pb.read_waveform(alone))
    assert not inspect(saved(encoded(np.column_stack([samples, samples[::-1]])))).channels_cancel


def test_sound_is_preferred_to_the_video_that_it_came_from(tmp_path):
    for name in ("video/a.mp4", "video/b.mp4", "sound/a.mp3", "sound/a.flac"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert pb.find_audio(tmp_path, ".") == {"a": tmp_path / "sound/a.flac", "b": tmp_path / "video/b.mp4"}
