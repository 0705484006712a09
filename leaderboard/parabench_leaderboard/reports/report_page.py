"""The page of `parabench report`."""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import soundfile

import parabench as pb
from parabench_leaderboard.reports import report_plots as plots
from parabench_leaderboard.reports.page import Table, address, write

_LONGEST_PLAYED = 20 * pb.SAMPLE_RATE


def write_report_page(report: pb.Report, file: Path) -> None:
    restricted = report.result.card.restricted
    write(
        "report.html",
        file,
        report=report,
        result=report.result,
        marks=[*pb.corpus_marks(report.result), *pb.method_marks(report.result)],
        metrics=_metrics(report),
        participants=_participants(report),
        curves=[*plots.roc(report), *plots.calibration(report), *plots.agreement(report)],
        groups=[*plots.groups(report)],
        refits=[*plots.permutation(report), *plots.robustness(report), *plots.learning_curve(report)],
        importances=[*plots.importances(report)],
        mistakes=[clip | {"audio": _audio(clip, restricted)} for clip in report.mistakes.to_dict("records")],
        subjects=[*_subjects(report)],
    )


def _metrics(report: pb.Report) -> Table:
    findings, frames = report.findings, {f"per {report.result.card.unit}": report.metrics}
    if findings.subject_metrics:
        frames["per speaker"] = report.subject_metrics
    rows = []
    for name, estimate in findings.metrics.items():
        metric = report.metric_by_name[name]
        rows.append([metric.label, _cell(estimate, metric)])
        if findings.subject_metrics:
            fused = findings.subject_metrics.get(name)
            rows[-1].append(_cell(fused, metric) if fused else "–")
    caption = "Brackets hold 95% intervals."
    if findings.positive:
        caption += f" The positive class is `{findings.positive}`. Predictive values hold only for its share here."
    data = pd.concat(frames, names=["scored"]).reset_index()
    return Table("Metrics", ["", *frames], rows, data, caption)


def _cell(estimate: pb.Estimate, metric: pb.Metric) -> str:
    """On a narrow screen it breaks before its interval, and not within it."""
    return estimate.text(metric.format).replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _participants(report: pb.Report) -> Table:
    frame = report.participants
    rows = [[name, *(f"{round(cell, 1):g}" for cell in cells)] for name, *cells in frame.to_numpy()]
    return Table("Who was tested", ["", *frame.columns[1:]], rows, frame)


def _subjects(report: pb.Report) -> Iterator[Table]:
    frame = report.subjects
    if frame.empty:
        return
    rows = [[f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row] for row in frame.to_numpy()]
    names = {"n_clips": "clips", "score": pb.metric_of(report.result).label}
    header = [names.get(name, name.replace("score_", "score of ", 1)) for name in frame.columns]
    yield Table("Each speaker", header, rows, frame, "Averaged over the speaker's clips and over the deals.")


def _audio(clip: dict[Any, Any], restricted: bool) -> str:
    """Empty if the file is gone. A restricted corpus's audio is linked, so that it does not travel with the page."""
    path = Path(clip["path"])
    if not path.is_file():
        return ""
    start, end, channel = (None if math.isnan(clip[name]) else clip[name] for name in ("start", "end", "channel"))
    if restricted:
        stretch = f"#t={start or 0}" if end is None else f"#t={start or 0},{end}"
        return path.absolute().as_uri() + (stretch if start or end else "")
    try:
        waveform = pb.read_waveform(path, start, end, None if channel is None else int(channel))[:_LONGEST_PLAYED]
    except pb.ParabenchError:
        return ""
    encoded = io.BytesIO()
    soundfile.write(encoded, waveform / max(1, abs(waveform).max()), pb.SAMPLE_RATE, format="FLAC")
    return address(encoded.getvalue(), "audio/flac")
