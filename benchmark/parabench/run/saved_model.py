"""A fitted method that can be saved, loaded without running code, and applied to new recordings."""

import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import ValidationError

from parabench.audio.decoding import AudioFacts
from parabench.compute.runtime import Runtime
from parabench.contracts.clip import Clip
from parabench.contracts.code_hash import code_hash, comparable
from parabench.contracts.component import Record
from parabench.contracts.method import Method
from parabench.contracts.method_inputs import Clips
from parabench.contracts.predictions import Predictions
from parabench.contracts.task_card import TaskCard
from parabench.corpus.audio_facts import sound_facts, source_of
from parabench.corpus.speaker_ids import refuse_doubtful_ids
from parabench.features.store import FeatureStore
from parabench.plugins.registry import registry
from parabench.run import fitting
from parabench.run.method_lookup import rebuild
from parabench.run.new_audio import Recording, clips_of, has_sound, in_windows
from parabench.util.arrays import DAMAGE, load_state, save_state
from parabench.util.errors import ParabenchError
from parabench.util.terminal import say

FORMAT = "parabench model"
FORMAT_VERSION = 1
LARGEST_BYTES = 16 << 30


class ModelInfo(Record):
    """How a saved model was made."""

    task: str
    card: TaskCard
    method: str
    options: dict[str, Any]
    chosen_options: list[str]
    """The options that were set. The others are stored too, in case a default changes."""
    seed: int
    precision: str
    models: dict[str, str]
    """The revision of each pretrained model, which prediction keeps to."""
    folders: list[str]
    """Those of `models` that are folders, as they were given."""
    plugins: dict[str, str]
    """A hash of the code of each outside package or file that it needs."""
    n_clips: int
    choices: dict[str, str | float | int | bool]
    tuning_score: float | None
    created: str
    versions: dict[str, str]


@dataclass(frozen=True, repr=False)
class SavedModel:
    info: ModelInfo
    method: Method
    state: Any

    def __repr__(self) -> str:
        return f"<{self.info.method}, trained on {self.info.n_clips} clips of {self.info.task}>"

    def save(self, path: str | Path) -> None:
        """Write the model. The only file that it replaces is another model."""
        check_replaceable(Path(path))
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "info": self.info.model_dump(mode="json")}
        save_state(Path(path), {**header, "state": self.state})

    def predict(
        self,
        audio: Recording | Iterable[Recording],
        *,
        rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> Predictions:
        """Label audio files, folders, tables of files or segments, or arrays with their `rate`, in the order given.

        With `window`, label each stretch of that many seconds, one every `hop` seconds. A model that was scored per
        speaker gives a row per speaker, if a table names them. `auto` is the precision of training.
        """
        if hop is not None and window is None:
            raise ParabenchError("A hop needs a window: give the window's length in seconds too.")
        runtime = self._runtime(device, precision)
        with TemporaryDirectory() as scratch:
            clips = clips_of(audio, rate, Path(scratch))
            fused = self.info.card.unit == "speaker" and window is None and all(clip.speaker for clip in clips)
            if fused:
                refuse_doubtful_ids(clips, self.info.card)
            clips = clips if window is None else in_windows(clips, window, hop)
            facts = sound_facts(clips)
            outputs = self._outputs(clips, facts, runtime)
        predictions = Predictions(clips, self.info.card.classes, outputs)
        if fused:
            return predictions.per_speaker()
        if self.info.card.unit == "speaker" and window is None:
            say(
                "This model was tuned and scored per speaker. For such a row per speaker, give it a table with the "
                "columns file and speaker.",
                "yellow",
            )
        if all(clip.start is None and clip.end is None for clip in clips):
            return predictions
        timed = [
            replace(clip, start=clip.start or 0.0, end=clip.end or (clip.start or 0.0) + fact.seconds)
            for clip, fact in zip(clips, facts, strict=True)
        ]
        return replace(predictions, clips=timed, unit="segment")

    def _runtime(self, device: str, precision: str) -> Runtime:
        for folder in self.info.folders:
            if not (path := Path(folder).expanduser()).is_dir():
                raise ParabenchError(
                    f"This model needs the pretrained model {folder}, and {path.resolve()} is missing."
                )
        runtime = Runtime.detect(device, self.info.precision if precision == "auto" else precision)
        runtime.revisions.update(self.info.models)
        return runtime

    def _outputs(self, clips: Sequence[Clip], facts: Sequence[AudioFacts], runtime: Runtime) -> np.ndarray:
        """NaN for the clips with no sound to judge."""
        card = self.info.card
        sources = [source_of(*pair, normalise=card.normalise_amplitude) for pair in zip(clips, facts, strict=True)]
        # As in a run, the method gets the clips in an order that only their audio decides.
        rows = sorted(np.flatnonzero(has_sound(sources)).tolist(), key=lambda row: facts[row].content)
        if len(rows) < len(clips):
            say(f"{len(clips) - len(rows)} of {len(clips)} clips hold no sound to judge, and get no label.", "yellow")
        outputs = np.full((len(clips), len(card.classes)) if card.classes else len(clips), np.nan)
        if not rows:
            return outputs
        if self.method.uses_whole_test_set():
            say("This model looks at the recordings as a whole, so each label depends on the others given.", "yellow")
        store = FeatureStore([sources[row] for row in rows], runtime, self.method.extractors())
        columns = {name: np.array([clips[row].columns.get(name, "") for row in rows]) for name in card.public_columns}
        outputs[rows] = fitting.predict(self.method, self.state, Clips(store, np.arange(len(rows)), card, columns))
        return outputs


def predict(model: str | Path | SavedModel, audio: Recording | Iterable[Recording], **settings: Any) -> Predictions:
    """Do what `parabench predict` does. The settings are those of `SavedModel.predict`."""
    return (model if isinstance(model, SavedModel) else load_model(model)).predict(audio, **settings)


def load_model(path: str | Path) -> SavedModel:
    """Read what `train` saved. The method's plugin must be installed or loaded."""
    file = Path(path)
    if not file.is_file():
        raise ParabenchError(f"There is no model file {file.resolve()}.")
    version = _header(file).get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ParabenchError(
            f"{file} has the newer format {version}; this parabench reads up to {FORMAT_VERSION}. Upgrade it."
        )
    try:
        content: Any = load_state(file) if version else None
        info, state = ModelInfo.model_validate(content["info"]), content["state"]
    except ValidationError, TypeError, KeyError, MemoryError:
        raise ParabenchError(f"{file} is damaged, or is not a model that `parabench train` wrote.") from None
    try:
        method = rebuild(info.method, info.options, info.chosen_options)
        plugins = plugin_prints(method)
    except ParabenchError as error:
        needs = f" It needs the plugin {', '.join(info.plugins)}: install it, or give its file with --plugin."
        raise ParabenchError(f"The model {file} cannot be set up. {error}{needs if info.plugins else ''}") from None
    if all(map(comparable, info.plugins.values())) and sorted(plugins.values()) != sorted(info.plugins.values()):
        changed = ", ".join(info.plugins or plugins)
        say(f"Warning: {changed}, or a library that it uses, has changed since this model was trained.", "yellow")
    return SavedModel(info, method, state)


def plugin_prints(method: Method) -> dict[str, str]:
    prints: dict[str, str] = {}
    for entry in registry().entries_of(method, *method.extractors()):
        if not entry.built_in:
            prints[entry.package] = prints.get(entry.package, "") + code_hash(entry.provided)
    return prints


def check_replaceable(path: Path) -> None:
    if path.exists() and not (path.is_file() and _header(path)):
        raise ParabenchError(f"{path} exists and is not a parabench model. Choose another name for the model's file.")


def _header(path: Path) -> dict[str, Any]:
    """A model's fields without its arrays; empty for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
                raise ParabenchError(f"{path} holds more than the limit of {LARGEST_BYTES >> 30} GB for a model.")
            # Models are never compressed, so this file cannot take more memory than it takes on disk.
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                return {}
            with archive.open("tree.npy") as member:
                tree = json.loads(np.lib.format.read_array(member).tobytes())
    except (*DAMAGE, MemoryError):
        return {}
    return tree if isinstance(tree, dict) and tree.get("format") == FORMAT else {}
