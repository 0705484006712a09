"""From an empty folder to a built site, and from a page's command back to its result."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import parabench as pb
from board_results import text_of
from parabench_leaderboard import build_site, check
from toys import tone_clips

TASK = """
import parabench as pb

class Hums(pb.Task):
    "Hummed tones."
    name = "served-hums"
    card = pb.TaskCard(title="Hums", classes=("low", "high"), restricted=False)
    downloads = (pb.Download("{url}", 200_000),)

    def read(self, root):
        files = sorted(root.rglob("*.wav"))
        clips = [pb.Clip(file.name, file, file.name.split("_")[1], file.name.split("_")[0]) for file in files]
        return pb.Corpus(clips, pb.SpeakerFolds(2, repeats=1))
"""


def test_a_corpus_is_fetched_into_an_empty_folder_and_ends_on_a_site(tmp_path):
    tone_clips(tmp_path / "hums")
    shutil.make_archive("served/hums", "zip", tmp_path / "hums")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            Path("hums.py").write_text(TASK.format(url=f"http://127.0.0.1:{server.server_port}/hums.zip"))
            # A process of its own keeps the task out of the other tests' registry.
            steps = "pb.load_plugin('hums.py'); site.publish(pb.run('served-hums', 'shortcut'))"
            script = f"import parabench as pb, parabench_leaderboard as site; {steps}"
            subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"no_proxy": "127.0.0.1"})
        finally:
            server.shutdown()
    assert len([*(tmp_path / "data/served-hums").rglob("*.wav")]) == 24
    [file] = check()
    index = build_site(file.parent)
    assert f"{pb.load_result(file).score:.1f}" in text_of((index.parent / "tasks/served-hums.html").read_text("utf-8"))


def test_the_command_on_a_page_gives_its_fingerprint_on_another_machine(cli, tmp_path, monkeypatch):
    clips = tone_clips(tmp_path / "corpus", takes=3)
    rows = [f"{clip.name},{clip.speaker},{clip.label},{clip.name[-5]}" for clip in clips]
    Path("corpus/labels.csv").write_text("\n".join(["file,speaker,tone,take", *rows]))
    Path("hums.toml").write_text(f"""
        source = '{tmp_path}/corpus/labels.csv'
        target = "tone"
        where = "take != 2"
        labels = {{ low = "deep", high = "shrill" }}
        repeats = 1
        restricted = false
        citation = "The paper of the hums"
    """)
    result = pb.run("hums.toml", "chance")
    [page] = (build_site(result).parent / "results").glob("*.html")
    html = page.read_text("utf-8")
    assert ("The paper of the hums" in html, str(tmp_path) in html) == (True, False)

    shutil.copytree("corpus", "elsewhere/copy")
    monkeypatch.chdir("elsewhere")
    assert 'yours needs only the line source = "PATH"' in text_of(html)
    Path("hums.toml").write_text('source = "copy/labels.csv"')
    _, *words = shlex.split(text_of(re.search('<pre class="command">.*?</pre>', html)[0]))
    done = cli(*words)
    assert done.exit_code == 0, done.output
    [again] = pb.load_results("results")
    assert (again.fingerprint, again.n_clips) == (result.fingerprint, 24)
