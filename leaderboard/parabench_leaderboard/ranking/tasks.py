"""The tasks of a site, each with its boards and its published figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import parabench as pb
from parabench_leaderboard.publishing.cards import installed_cards
from parabench_leaderboard.publishing.collection import slug
from parabench_leaderboard.ranking.boards import Chance, TaskBoard, chance_level, task_boards

_GENERAL_METHOD = "layer-fusion"


@dataclass(frozen=True)
class TaskBoards:
    name: str
    card: pb.TaskCard
    metric: pb.Metric
    installed: type[pb.Task] | None
    boards: Sequence[TaskBoard]
    """The one that stands for the task comes first."""

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def quoted_by_unit(self) -> dict[str, list[pb.Quoted]]:
        """Published figures, best first, by what their source scored. The task's own unit comes first."""
        found: dict[str, list[pb.Quoted]] = {self.card.unit: []}
        for figure in sorted(self.card.published, key=lambda each: each.score, reverse=self.metric.higher_is_better):
            found.setdefault(figure.unit or self.card.unit, []).append(figure)
        return {unit: figures for unit, figures in found.items() if figures}

    @property
    def quoted(self) -> list[pb.Quoted]:
        """The published figures that can stand beside the task's scores."""
        return self.quoted_by_unit.get(self.card.unit, [])

    @property
    def chance(self) -> Chance | None:
        measured = (board.chance for board in self.boards if board.standard)
        return next(measured, None) or chance_level(self.card, {})

    @property
    def first_method(self) -> str:
        """The method to suggest: one whose paper used this corpus, or else a strong one for any."""
        recommended = self.installed.recommended if self.installed else {}
        return next(iter(recommended), _GENERAL_METHOD)


def rank_tasks(results: Iterable[pb.Result]) -> list[TaskBoards]:
    """Every task that has results or published figures; the installed ones first."""
    cards, boards = installed_cards(), pb.boards(results)
    names = _names_by_fingerprint(boards)
    of_task: dict[str, list[pb.Board]] = {name: [] for name, card in cards.items() if card.published}
    for board in boards:
        of_task.setdefault(names[board.result.fingerprint], []).append(board)
    tasks = []
    for name, found in sorted(of_task.items()):
        listed = task_boards(name, found)
        if name in cards:
            card, metric, installed = cards[name], pb.metric_for(cards[name]), pb.registry().task(name)
        else:
            card, metric, installed = listed[0].card, listed[0].metric, None
        tasks.append(TaskBoards(name, card, metric, installed, listed))
    return sorted(tasks, key=lambda task: task.installed is None)


def _names_by_fingerprint(boards: Iterable[pb.Board]) -> dict[str, str]:
    """One test set may have run under several names. An installed task's is taken, or else the newest."""
    installed = installed_cards()
    runs = (run for board in boards for standing in board.standings for run in standing.entry.runs)
    ordered = sorted(runs, key=lambda run: (run.task in installed, run.provenance.created, run.run_id))
    return {run.fingerprint: run.task for run in ordered}
