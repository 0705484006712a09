"""`parabench data check` on 100,000 clips: is it linear, and under 2 GB? And how soon is a wrong folder refused?"""

import sys
from collections.abc import Iterator

from measure import Bench, Comparison
from stand_ins import CLIPS_A_SPEAKER, write_noise_corpus

_REFUSE = """
import sys, parabench as pb
assert "are missing" in pb.check_data(sys.argv[1], target="label").problem
"""
_READ = "import sys, parabench as pb; pb.read_table(sys.argv[1])"


def compare(bench: Bench, clips: int = 100_000, missing: int = 1_999_999) -> Iterator[Comparison]:
    small, large = (
        bench.parabench("data", "check", write_noise_corpus(bench.folder(), count), "--target", "label", "--json")
        for count in (clips // 10, clips)
    )
    yield Comparison(
        f"Checking {large.json()['counts'][0]['found']:,} clips of 0.5 s",
        large.seconds,
        10 * small.seconds,
        "ten times a tenth of them",
        "1 or more, under 2 GB",
        remark=f"{large.peak_gb:.2f} GB, against {small.peak_gb:.2f} GB",
    )

    table = bench.folder() / "table.csv"
    rows = (f"wav/{number}.wav,s{number // CLIPS_A_SPEAKER},{'ab'[number % 2]}\n" for number in range(missing))
    table.write_text("file,speaker,label\n" + "".join(rows))
    refusal, reading = (bench.process(sys.executable, "-c", script, table) for script in (_REFUSE, _READ))
    yield Comparison(
        f"Refusing a table of {missing:,} missing files",
        refusal.seconds,
        reading.seconds,
        "only reading the table",
        "0.5 or more",
        remark=f"{refusal.peak_gb:.2f} GB",
    )
