"""Pretrained models, by hub name or folder, fixed to one revision."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from huggingface_hub import constants, errors, hf_hub_download, logging, try_to_load_from_cache

from parabench.util.errors import ParabenchError, listing
from parabench.util.files import checksum, digest
from parabench.util.folders import walk

PINNED = {
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "timm/resnet34.a1_in1k": "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
}
"""What these names mean unless a revision is given, so that a command keeps its score when the hub moves on."""

_MODEL_FILES = (".json", ".safetensors", ".bin", ".onnx")
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """A hub name or a folder, as `from_pretrained` takes it."""
    revision: str
    """The hub's commit, or a hash of the folder's files."""
    config: dict[str, Any]
    local: bool
    folder: Path
    """Where its files lie, or will once they are downloaded."""

    def file(self, name: str) -> Path | None:
        """One of the model's files, downloaded if need be. None if it has no such file."""
        if (self.folder / name).is_file():
            return self.folder / name
        if self.local:
            return None
        return _download(self.source, name, self.revision)

    def weights(self) -> list[Path]:
        """The files of its weights, downloaded if need be."""
        at_hand = [name for name in _WEIGHTS if (self.folder / name).is_file()]
        file = next(filter(None, map(self.file, at_hand or _WEIGHTS)), None)
        if file is None:
            raise ParabenchError(f"The model {self.source} has no model.safetensors and no pytorch_model.bin.")
        if file.suffix != ".json":
            return [file]
        try:
            shards = sorted(set(json.loads(file.read_bytes())["weight_map"].values()))
        except ValueError, LookupError:
            raise ParabenchError(f"The list of the model's weights in {file} is damaged.") from None
        if lacking := [name for name in shards if self.file(name) is None]:
            raise ParabenchError(f"The model {self.source} lacks these files:{listing(lacking)}")
        return [self.folder / name for name in shards]


def resolve(name: str, revision: str | None = None) -> Checkpoint:
    """`name` is a folder, `owner/model` or `owner/model@revision`. A cached model resolves offline."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        checkpoint = Checkpoint(
            str(folder.resolve()), _hash_folder(folder), _config(name, folder), True, folder.resolve()
        )
        if revision not in (None, checkpoint.revision):
            raise ParabenchError(f"The files of the model in {folder} have changed since it was used.")
        return checkpoint
    if name.startswith((".", "/", "~")):
        raise ParabenchError(f"The model's folder {folder.resolve()} does not exist.")
    repository, _, asked = name.partition("@")
    config = _config_file(repository, revision or asked or PINNED.get(repository))
    if config is None:
        raise ParabenchError(f"The model {name} has no config.json.")
    return Checkpoint(repository, config.parent.name, _config(name, config.parent), False, config.parent)


def _config_file(repository: str, revision: str | None) -> Path | None:
    """It lies under snapshots/<commit>/ in the hub's cache. Looking there first spares a warm run the hub's client."""
    if revision and re.fullmatch("[0-9a-f]{40}", revision):
        cached = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", revision)
        if (cached / "config.json").is_file():
            return cached / "config.json"
    return _download(repository, "config.json", revision)


def _download(repository: str, name: str, revision: str | None) -> Path | None:
    logging.set_verbosity_error()
    try:
        # The hub's cache knows which files a commit lacks, but hf_hub_download asks again, and fails offline.
        if revision and not isinstance(try_to_load_from_cache(repository, name, revision=revision), str | None):
            return None
        return Path(hf_hub_download(repository, name, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.LocalEntryNotFoundError:
        reason = "it is not in the local cache, and the hub cannot be reached or refuses it"
    except errors.RepositoryNotFoundError:
        reason = "the hub has no such model, or it is private or gated (log in with `hf auth login`)"
    except errors.RevisionNotFoundError:
        reason = f"it has no revision {revision}"
    except errors.HFValidationError as error:
        reason = str(error)
    except Exception as error:  # A proxy's refusal or a broken download comes as the HTTP library's own error.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
            return Path(cached)
    raise ParabenchError(
        f"Cannot get {name} of the model {repository}: {reason.rstrip('.')}. "
        "Check the name and the network, or give a model's folder instead."
    )


def _config(name: str, folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ParabenchError(f"The model {name} has no readable config.json: {error}") from None


def _hash_folder(folder: Path) -> str:
    hashes = []
    for parent, name in walk(folder):
        if parent == str(folder) and name.endswith(_MODEL_FILES):
            hashes.append((name, checksum(Path(parent, name))))
    return digest(hashes)
