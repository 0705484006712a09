"""The page of `parabench audit`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

import parabench as pb
from parabench_leaderboard.drawing.geometry import Chart, StripRow, Trace, dots_path, estimate_row, forest, linear_axis
from parabench_leaderboard.reports.page import Figure, Table, write

_MEASURES = {
    "duration": ("Duration", "seconds"),
    "rms": ("Level", "dB below full scale"),
    "lead": ("Silence at the start", "seconds"),
    "silent_share": ("Silence", "share of the clip"),
    "bandwidth": ("Bandwidth", "Hz"),
    "noise_floor": ("Noise floor", "dB below full scale"),
}


def write_audit_page(audit: pb.Audit, file: Path) -> None:
    scored = bool(audit.scores)
    write(
        "audit.html",
        file,
        audit=audit,
        shortcuts=_shortcuts(audit) if scored else None,
        measures=[_measure(audit, name) for name in _MEASURES] if scored else [],
        columns=[(link, _counts(link.column, link.counts)) for link in audit.links if link.counts is not None],
        faults=list(_faults(audit)),
    )


def _shortcuts(audit: pb.Audit) -> Figure:
    names = {"all": "all four together"}
    rows = [
        estimate_row(names.get(s.name, s.name.replace(":", ": ", 1)), s, audit.metric.format, colour=int(s.flagged))
        for s in audit.scores
    ]
    plot = forest(rows, audit.metric.label, audit.chance, ["not clearly better than chance", "beats chance"])
    caption = (
        "Each shortcut is trained and tested alone, under the task's own folds. Bars are 95% intervals, and the "
        "dashed line is chance. To be flagged, a shortcut must clear a higher bar than its interval, so that an "
        "audit of meaningless labels flags anything at most one time in twenty."
    )
    return Figure("What each shortcut scores", plot, caption, audit.shortcuts)


def _measure(audit: pb.Audit, name: str) -> Figure:
    (title, unit), labelled = _MEASURES[name], audit.measures.dropna(subset="label")
    if not audit.card.classes:
        labels, values = labelled["label"].to_numpy(float), labelled[name].to_numpy()
        x, y = linear_axis(labels, 4), linear_axis(values, 4)
        chart = Chart(x, y, "label", unit, [Trace("cloud", dots_path(x, y, labels, values))])
        return Figure(title, chart, "", labelled[["label", name]])
    quartiles = labelled.groupby("label")[name].describe()[["25%", "50%", "75%"]]
    rows = [
        StripRow(str(label), median, f"{float(f'{median:.3g}'):g}", interval=(low, high))
        for label, (low, median, high) in quartiles.iterrows()
    ]
    plot = forest(rows, unit)
    if name == "bandwidth":
        # Most corpora fill the band, and an axis that fitted them would make much of a few Hz.
        plot = replace(plot, axis=linear_axis([0, pb.SAMPLE_RATE / 2], 4))
    return Figure(title, plot, "", quartiles.reset_index())


def _counts(column: str, counts: pd.DataFrame) -> Table:
    rows = [[str(group), *(f"{cell:,.6g}" for cell in cells)] for group, cells in counts.round(2).iterrows()]
    data = counts.rename_axis(index=None, columns=None).reset_index(names=f"{column} ")
    return Table(column, ["", *map(str, counts.columns)], rows, data)


def _faults(audit: pb.Audit) -> Iterator[Table]:
    if len(audit.unreadable):
        yield Table("Unreadable clips", ["Clip", "Why"], audit.unreadable.to_numpy().tolist(), audit.unreadable, "", 2)
    if audit.silent:
        yield Table("Silent clips", ["Clip"], [[name] for name in audit.silent], pd.DataFrame({"file": audit.silent}))
    if len(audit.duplicates):
        rows = [
            ["\n".join(clips), "\n".join(map(str, labels)), f"{kind}\nlabels conflict" if conflicting else kind]
            for kind, clips, labels, _, conflicting in audit.duplicates.to_numpy()
        ]
        yield Table("Copies", ["Clips", "Labels", "Kind"], rows, audit.duplicates, "", 3)
