import gzip
import hashlib
import io
import random
import tarfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import parabench as pb
from parabench.corpus import fetching
from parabench.corpus.archives import unpack
from parabench.corpus.data_check import check_data
from parabench.corpus.fetching import fetch
from toys import tone_clips

NOISE = random.Random(0).randbytes(300_000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append(first)
        first, step = first * server.resumes, server.script.pop(0) if server.script else "whole"
        if self.headers["User-Agent"].partition("/")[0] != "parabench":
            self.send_error(403)
            return
        if step.startswith("wait "):
            self.send_response(429)
            self.send_header("Retry-After", step.removeprefix("wait "))
            self.end_headers()
            return
        if step == "busy" or first >= len(server.content):
            self.send_error(503 if step == "busy" else 416)
            return
        self.send_response(206 if first else 200)
        self.send_header("Content-Length", str(len(server.content) - first))
        self.end_headers()
        self.wfile.write(server.content[first : first + 100_000 if step == "break" else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.script, server.resumes = [], [], True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(members):
    """Text stands for the target of a link."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(data, str):
                entry.type, entry.linkname, data = tarfile.SYMTYPE, data, b""
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def served(server, content, checksum="right", size=None):
    server.content = content
    checksum = f"md5:{hashlib.md5(content).hexdigest()}" if checksum == "right" else checksum

    class Served(pb.Task):
        name = "served"
        card = pb.TaskCard(title="Served", classes=("low", "high"), obtain="Run `parabench data fetch served`.")
        downloads = (pb.Download(f"http://127.0.0.1:{server.server_port}/corpus.bin", size or len(content), checksum),)

        def read(self, root):
            files = pb.find_audio(root, r"s\d_.*")
            clips = [pb.Clip(path.name, path, stem.split("_")[1], stem[:2]) for stem, path in files.items()]
            return pb.Corpus(clips, pb.SpeakerFolds(3))

    return Served()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_two_fetches_at_once_download_once(pack, server, tmp_path):
    task = served(server, pack({"top/a.wav": NOISE, "__MACOSX/top/._a.wav": b"litter"}))
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(fetch, [task, task])) == [tmp_path / "data" / "served"] * 2
    assert [path.read_bytes() for path in (tmp_path / "data").rglob("*.[wb]*")] == [NOISE]
    assert server.asked == [0]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on(resumes, server, tmp_path):
    task, server.resumes = served(server, zipped({"a.wav": NOISE})), resumes
    server.script = ["break", "busy", "busy", "busy"]
    with pytest.raises(pb.ParabenchError, match="the server answered 503"):
        fetch(task)
    assert not (tmp_path / "data" / "served").exists()
    server.script = ["break"]
    assert (fetch(task) / "a.wav").read_bytes() == NOISE
    assert min(server.asked[1:]) > 0


def test_a_pause_that_the_server_asks_for_is_kept(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(fetching, "time", SimpleNamespace(sleep=pauses.append))
    task = served(server, zipped({"a.wav": NOISE}))
    server.script = ["wait soon", "wait 3600"]
    with pytest.raises(pb.ParabenchError, match="a pause of 60 minutes"):
        fetch(task)
    server.script = ["wait 7", f"wait {formatdate(time.time() + 100, usegmt=True)}"]
    assert (fetch(task) / "a.wav").read_bytes() == NOISE
    assert pauses == [0, 7, pytest.approx(100, abs=20)]


@pytest.mark.parametrize("name", ["emodb", "ravdess", "speechocean-age"])
def test_small_open_corpora_have_a_checksum_of_the_right_length(name):
    for download in pb.registry().task(name).downloads:
        algorithm, _, digits = download.checksum.partition(":")
        assert len(bytes.fromhex(digits)) == hashlib.new(algorithm).digest_size


def test_folders_of_a_zip_may_be_parted_by_backslashes(tmp_path):
    (tmp_path / "archive").write_bytes(zipped({"top\\": b"", "top\\a.wav": NOISE}))
    unpack(tmp_path / "archive", tmp_path / "out")
    assert (tmp_path / "out" / "top" / "a.wav").read_bytes() == NOISE


def test_an_interrupted_unpacking_keeps_the_download(server, tmp_path, monkeypatch):
    def full_disk(archive, folder):
        (folder / "half.wav").touch()
        raise OSError(28, "No space left on device")

    task = served(server, zipped({"a.wav": NOISE}))
    with monkeypatch.context() as patch:
        patch.setattr(fetching, "unpack", full_disk)
        with pytest.raises(OSError, match="No space"):
            fetch(task)
    assert not (tmp_path / "data" / "served").exists()
    assert [path.name for path in fetch(task).iterdir()] == ["a.wav"]
    assert server.asked == [0, len(server.content)]


def flipped(content):
    return content[:5000] + bytes([content[5000] ^ 1]) + content[5001:]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (zipped({"a.wav": NOISE}), {"checksum": "md5:00"}, "instead of 00"),
        (zipped({"a.wav": NOISE}), {"size": 1000}, "times as large as expected"),
        (zipped({"a.wav": b"1", "../../../out.wav": b"1"}), {}, "out of its folder"),
        (zipped({"..\\..\\out.wav": b"1"}), {}, "out of its folder"),
        (tarred({"a/../../out.wav": b"1"}), {}, "out of its folder"),
        (tarred({"link": "..", "link/out.wav": b"1"}), {}, "is a link"),
        (zipped({"a.wav": bytes(2_000_000)}), {}, "100 times its size"),
        (tarred({"a.wav": bytes(2_000_000)}), {}, "100 times its size"),
        (flipped(zipped({"a.wav": NOISE})), {"checksum": None}, "damaged"),
        (flipped(tarred({"a.wav": NOISE})), {"checksum": None}, "damaged"),
        (tarred({"a.wav": NOISE})[:200_000], {"checksum": None}, "damaged"),
        (b"<html>Please sign in</html>", {"checksum": None}, "no zip or tar"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_leaves_nothing(content, settings, message, server, tmp_path):
    with pytest.raises(pb.ParabenchError, match=message):
        fetch(served(server, content, **settings))
    assert not (tmp_path / "data" / "served").exists()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []
    assert (fetch(served(server, zipped({"a.wav": NOISE}))) / "a.wav").read_bytes() == NOISE


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_unsafe_archive_is_refused_before_anything_is_written(pack, tmp_path):
    (tmp_path / "archive").write_bytes(pack({"a.wav": b"1", "b.wav": bytes(2_000_000)}))
    with pytest.raises(pb.ParabenchError, match="100 times its size"):
        unpack(tmp_path / "archive", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_huge_tar_header_is_not_read_into_memory(tmp_path):
    header = tarfile.TarInfo("a")
    header.type, header.size = tarfile.XHDTYPE, 3 << 30
    (tmp_path / "archive").write_bytes(gzip.compress(header.tobuf(tarfile.GNU_FORMAT)))
    with pytest.raises(pb.ParabenchError, match="header is too large"):
        unpack(tmp_path / "archive", tmp_path / "out")


def test_only_a_run_fetches_unasked_and_only_a_small_corpus(server, tmp_path):
    content = zipped({clip.name: clip.path.read_bytes() for clip in tone_clips(tmp_path / "source")})
    with pytest.raises(pb.ParabenchError, match="parabench data fetch served"):
        pb.run(served(server, content, size=10**10), "chance")
    with pytest.raises(pb.ParabenchError, match="is not a folder"):
        pb.run(served(server, content), "chance", data="mistyped")
    with pytest.raises(pb.ParabenchError, match="parabench data fetch served"):
        check_data(served(server, content))
    assert server.asked == []
    assert pb.run(served(server, content), "chance").n_clips == 24


def test_a_restricted_corpus_says_how_to_apply(cli):
    outcome = cli("data", "fetch", "taukadial")
    assert outcome.exit_code == 1
    assert "Apply for DementiaBank membership" in outcome.stderr
