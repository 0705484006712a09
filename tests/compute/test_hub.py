"""Models by name, against a stand-in for the hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import numpy as np
import pytest
import torch
from huggingface_hub import constants

import parabench as pb
from parabench.compute import hub as hub_module
from tiny_models import extract, noise, save_tiny_model
from toys import Bands, Centroid, outputs_of, run_toy, tone_clips

OLD, NEW = "a" * 40, "b" * 40


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        if self.server.down:
            return b""
        repository, _, rest = self.path.partition("/resolve/")
        revision, _, name = rest.partition("/")
        commit = self.server.main if revision == "main" else revision
        body = (self.server.files or {"config.json": b"{}", "model.safetensors": commit.encode()}).get(name, b"")
        faults = {"RepoNotFound": repository != "/lab/model", "RevisionNotFound": commit not in (OLD, NEW)}
        fault = next((code for code, holds in faults.items() if holds), None if body else "EntryNotFound")
        self.send_response(404 if fault else 200)
        self.send_header("X-Error-Code", fault)
        if fault in (None, "EntryNotFound"):
            self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *words):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """While `down`, it hangs up on every request."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.main, server.down, server.files, server.asked = OLD, False, {}, []
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


class Pretrained(Bands):
    """Its weights scale its features."""

    model: str = "lab/model"

    def models(self):
        return (self.model,)

    def extract_all(self, waveforms, parts, runtime):
        checkpoint = runtime.checkpoint(self.model)
        assert checkpoint.file("optional.json") is None
        gain = checkpoint.file("model.safetensors").read_bytes()[0]
        for output in super().extract_all(waveforms, parts, runtime):
            yield {part: gain * values for part, values in output.items()}


def test_an_update_is_followed_unless_the_revision_is_pinned(hub, tmp_path):
    clips = tone_clips(tmp_path)
    before = run_toy(clips, Centroid(extractor=Pretrained()), out="results")
    hub.main = NEW
    after = run_toy(clips, Centroid(extractor=Pretrained()), out="results")
    pinned = run_toy(clips, Centroid(extractor=Pretrained(model=f"lab/model@{OLD}")))
    assert (before.provenance.models, after.provenance.models) == ({"lab/model": OLD}, {"lab/model": NEW})
    assert outputs_of(pinned) == outputs_of(before) != outputs_of(after)


def test_a_cached_model_and_its_features_work_offline(hub, tmp_path):
    clips, method = tone_clips(tmp_path), Centroid(extractor=Pretrained())
    online = run_toy(clips[4:], method)
    hub.down = True
    assert outputs_of(run_toy(clips[4:], method)) == outputs_of(online)
    with_new_clips = run_toy(clips, method)
    assert (with_new_clips.n_clips, with_new_clips.provenance.models) == (24, {"lab/model": OLD})


def test_a_pinned_name_keeps_its_revision_and_then_needs_no_hub(hub, monkeypatch):
    monkeypatch.setitem(hub_module.PINNED, "lab/model", OLD)
    hub.main = NEW
    assert pb.Runtime().checkpoint("lab/model").revision == OLD
    hub.asked.clear()
    assert (pb.Runtime().checkpoint("lab/model").revision, hub.asked) == (OLD, [])
    assert pb.Runtime().checkpoint("lab/model@main").revision == NEW
    as_a_saved_model_asks = pb.Runtime(revisions={"lab/model": NEW})
    assert as_a_saved_model_asks.checkpoint("lab/model").revision == NEW


@pytest.fixture
def bin_only(hub, tmp_path):
    """The hub holds a WavLM, which transformers loads, with .bin weights alone. Gives its features."""
    folder = tmp_path / "wavlm"
    torch.save(save_tiny_model("wavlm", folder).state_dict(), folder / "pytorch_model.bin")
    hub.files = {name: (folder / name).read_bytes() for name in ("config.json", "pytorch_model.bin")}
    return extract(noise(4_000), model=folder)[0]["3.mean"]


def test_bin_weights_load_and_the_hub_is_asked_only_for_files(hub, bin_only):
    np.testing.assert_array_equal(extract(noise(4_000), model="lab/model")[0]["3.mean"], bin_only)
    assert [path for path in hub.asked if not path.startswith("/lab/model/resolve/")] == []


def test_a_cached_model_loads_behind_a_proxy_that_refuses(hub, bin_only, monkeypatch):
    def refuse(*arguments, **settings):
        raise httpx2.ProxyError("403 Forbidden")

    extract(noise(4_000), model="lab/model")
    monkeypatch.setattr(httpx2.Client, "send", refuse)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    np.testing.assert_array_equal(extract(noise(4_000), model="lab/model")[0]["3.mean"], bin_only)
    with pytest.raises(pb.ParabenchError, match=r"Cannot get config\.json of the model lab/other"):
        pb.Runtime().checkpoint("lab/other")


def test_an_uncached_model_is_refused_offline(hub, monkeypatch):
    hub.down = True
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(pb.ParabenchError, match="lab/model: it is not in the local cache, and the hub cannot be"):
        pb.Runtime().checkpoint("lab/model")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lab/modle", "no such model, or it is private or gated"),
        ("lab/model@v2", "it has no revision v2"),
        ("no spaces", "Cannot get config.json of the model no spaces"),
        ("./model", "folder .*model does not exist"),
        (".", "no readable config.json"),
    ],
)
def test_a_wrong_name_is_explained(hub, name, message):
    with pytest.raises(pb.ParabenchError, match=message):
        pb.Runtime().checkpoint(name)
