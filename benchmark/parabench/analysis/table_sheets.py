"""What the table of a board, and the cross-corpus matrix of a method, say."""

from collections.abc import Iterable, Sequence

from parabench.analysis.table_layout import Cell, Sheet
from parabench.contracts.metrics import Metric
from parabench.contracts.options import option_words
from parabench.results.cross_corpus import CrossCorpus
from parabench.results.entries import Entry
from parabench.results.ranking import Board, Standing, pairs_among
from parabench.results.result import Result
from parabench.results.wording import corpus_marks, drawn_text, method_marks, p_text, span, with_marks

_MARKS = {
    "*": "the best",
    "†": "tied with the best",
    "‡": "self-reported",
    "§": "its model has seen this corpus",
    "¶": "behind the best when that pair is tested alone, as parabench compare does",
}


def metric_heading(metric: Metric) -> str:
    return f"{metric.label} {'↑' if metric.higher_is_better else '↓'}"


def score_cell(standing: Standing) -> Cell:
    """The score with its SD over seeds, and the marks that `mark_notes` explains."""
    result, has_rivals = standing.entry.result, standing.verdict != "only entry"
    best = standing.rank == 1 and has_rivals
    marks = {
        "*": best,
        "†": standing.verdict == "tied" and not best,
        "‡": result.self_reported,
        "§": result.seen_task,
        "¶": standing.behind_as_a_pair,
    }
    return Cell(standing.entry.score_text, bold=best, marks="".join(sign for sign, holds in marks.items() if holds))


def mark_notes(cells: Iterable[Cell]) -> list[str]:
    used = "".join(cell.marks for cell in cells)
    meanings = [f"{sign} {meaning}" for sign, meaning in _MARKS.items() if sign in used]
    return [f"Marks: {'; '.join(meanings)}."] if meanings else []


def board_sheet(board: Board, others: Sequence[Board] = ()) -> Sheet:
    """`others` are the boards shown with it. Its title says how it differs from those with the same name."""
    metric, scores = board.metric, [score_cell(standing) for standing in board.standings]
    header = ["Method", metric_heading(metric), "95% interval", "Seeds", "To best", "Adjusted p"]
    rows: list[list[Cell | str]] = []
    for standing, score in zip(board.standings, scores, strict=True):
        entry, gap = standing.entry, standing.to_leader
        name = Cell(entry.result.method, detail=entry.result.variant)
        to_best = [metric.format_difference(gap.value), p_text(gap.p)] if gap else ["", ""]
        rows.append([name, score, span(entry.interval, metric), _seeds_text(entry), *to_best])
    shown = len(header) if len(rows) > 1 else -2
    notes = [*mark_notes(scores), *_board_notes(board)]
    return Sheet(_board_title(board, others), header[:shown], [row[:shown] for row in rows], notes)


def _seeds_text(entry: Entry) -> str:
    if entry.result.self_reported:
        return "–"
    return f"{entry.seeds} (=)" if entry.depends_on_seed is False else str(entry.seeds)


def _board_title(board: Board, others: Sequence[Board]) -> str:
    def plain_title(result: Result) -> str:
        return with_marks(result.task, corpus_marks(result))

    result = board.result
    namesakes = [other.result for other in others if other is not board]
    namesakes = [other for other in namesakes if plain_title(other) == plain_title(result)]
    if not namesakes:
        return plain_title(result)
    differing = {
        key: value
        for key, value in result.provenance.task_options.items()
        if value and any(other.provenance.task_options.get(key) != value for other in namesakes)
    }
    differences = [*option_words(differing), f"fingerprint {result.fingerprint[:8]}"]
    return with_marks(result.task, [*corpus_marks(result), *differences])


def _board_notes(board: Board) -> list[str]:
    result, entries = board.result, [standing.entry for standing in board.standings]
    scored = f"Scored on {result.n_clips} clips"
    if deals := len(result.repeat_scores):
        scored += f", as the mean of {deals} deals of the speakers into folds"
    notes = [f"{scored}."]
    if result.bootstrap and result.bootstrap.unit == "clip":
        notes.append("Without speaker ids the intervals are over clips, are far too narrow, and give no verdict.")
    elif result.bootstrap:
        notes.append(f"Intervals are from a bootstrap over {drawn_text(result)}.")
        if len(entries) > 2:
            notes.append(f"p is Bonferroni-adjusted for all {pairs_among(len(entries))} pairs of entries.")
    notes += _seed_notes(entries)
    if shortcut := result.shortcut:
        notes.append(f"Duration, level, silence and channel alone score {shortcut.text(board.metric.format)}.")
    if undeclared := sum(entry.result.seen_corpora is None for entry in entries):
        notes.append(f"Corpora seen in pretraining: not declared for {undeclared} of {len(entries)} entries.")
    if older := sum(len(entry.superseded) for entry in entries):
        notes.append(f"Older runs of these entries that do not count: {older}.")
    return notes


def _seed_notes(entries: Sequence[Entry]) -> list[str]:
    notes = []
    if any(entry.depends_on_seed for entry in entries):
        notes.append("A score with ± is the mean and SD over the seeds, and its interval covers them.")
    if any(entry.depends_on_seed is False for entry in entries):
        notes.append("(=) means that the method does not depend on the seed: every seed gave the same outputs.")
    return notes


def matrix_sheet(matrix: CrossCorpus) -> Sheet:
    entries = list(matrix.cells.values())
    metric, counts_differ = entries[0].scored.metric, len({frozenset(e.result.card.classes) for e in entries}) > 1

    def cell(entry: Entry | None) -> Cell:
        if entry is None:
            return Cell("–")
        details = [span(entry.interval, metric)] if entry.interval else []
        if counts_differ:
            details.append(f"{len(entry.result.card.classes)} classes")
        return Cell(entry.score_text, detail=f"({', '.join(details)})" if details else "")

    rows = [
        [Cell(" + ".join(sources)), *(cell(matrix.cells.get((sources, task))) for task in matrix.tested_on)]
        for sources in matrix.trained_on
    ]
    notes = [f"{metric_heading(metric)} on each column's corpus, with its 95% interval."]
    if any(not entry.result.trained_on for entry in entries):
        notes.append("Where both corpora are the same, the score is under that task's own protocol.")
    if counts_differ:
        notes.append("The cells cover different classes, so their chance levels may differ.")
    if seeds := sorted({entry.seeds for entry in entries if entry.depends_on_seed}):
        notes.append(f"A score with ± is the mean and SD over {' or '.join(map(str, seeds))} seeds.")
    elif all(entry.depends_on_seed is False for entry in entries):
        notes.append("The method does not depend on the seed: every seed gave the same outputs.")
    for task in matrix.tested_on:
        results = [entry.result.model_copy(update={"trained_on": ()}) for entry in entries if entry.result.task == task]
        if marks := dict.fromkeys(mark for run in results for mark in (*corpus_marks(run), *method_marks(run))):
            notes.append(f"{task}: {'; '.join(marks)}.")
    return Sheet(f"{matrix.name} across corpora", ["Trained on", *matrix.tested_on], rows, notes)
