import numpy as np
import pytest
import soundfile

from toys import tone_clips


@pytest.fixture
def rows(tmp_path):
    """A row for each of 24 files in corpus/wav: six speakers, two pitches, two takes."""
    clips = tone_clips(tmp_path / "corpus" / "wav")
    return [{"file": f"wav/{clip.name}", "speaker": clip.speaker, "pitch": clip.label} for clip in clips]


@pytest.fixture
def segments(rows, tmp_path):
    """Rows for the same audio, as segments of one file for each speaker."""
    (tmp_path / "corpus" / "long").mkdir()
    for first in range(0, len(rows), 4):
        parts = [soundfile.read(f"corpus/{row['file']}", dtype="int16")[0] for row in rows[first : first + 4]]
        soundfile.write(f"corpus/long/{rows[first]['speaker']}.wav", np.concatenate(parts), 16_000)
    return [
        row | {"file": f"long/{row['speaker']}.wav", "start": number % 4 / 5, "end": (number % 4 + 1) / 5}
        for number, row in enumerate(rows)
    ]
