"""Render results into the files of a static site."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import jinja2

import parabench as pb
from parabench_leaderboard.drawing.environment import STATIC, environment
from parabench_leaderboard.drawing.wording import quoted_command
from parabench_leaderboard.folder import write_site
from parabench_leaderboard.publishing import restricted
from parabench_leaderboard.publishing.collection import distinct_runs, entry_name, load_all, stem
from parabench_leaderboard.publishing.submissions import obstacle, published_form
from parabench_leaderboard.ranking.overview import matrices
from parabench_leaderboard.ranking.standings import TaskBoards, rank_tasks
from parabench_leaderboard.site import downloads, result_plots, task_plots

_HERE = Path(__file__).parent


def build_site(paths: Iterable[Path], out: Path) -> Path:
    """Check the results under `paths`, write their site into `out`, and return its first page."""
    scored = []
    for result in load_all(paths):
        if reason := obstacle(result):
            pb.say(f"{result.path} is left out: {reason}.", "yellow")
        else:
            # Pages and downloads see only this form, so none of them can show what is private.
            scored.append(published_form(result))
    if not scored:
        pb.say("There are no results, so the site shows only published figures.", "yellow")
    files = {name: text.encode(errors="replace") for name, text in _files(rank_tasks(distinct_runs(scored)))}
    write_site(files, out)
    return (out / "index.html").resolve()


def _files(tasks: Sequence[TaskBoards]) -> Iterator[tuple[str, str]]:
    templates, overview = _templates(tasks), matrices(tasks)

    def page(name: str, template: str, **values: object) -> tuple[str, str]:
        return name, templates.get_template(template).render(page=name, root="../" * name.count("/"), **values)

    for file in sorted(STATIC.iterdir()):
        yield f"static/{file.name}", file.read_text("utf-8")
    for name in ("index.html", "downloads.html", "submit.html", "about.html"):
        yield page(name, name, matrices=overview)
    records = downloads.records(tasks)
    yield "downloads/leaderboard.csv", downloads.as_csv(records)
    yield "downloads/leaderboard.json", downloads.as_json(records)
    yield "downloads/leaderboard.tex", downloads.overview_latex(overview)
    for task in tasks:
        yield page(f"tasks/{task.slug}.html", "task.html", task=task)
        yield f"tasks/{task.slug}.csv", downloads.as_csv([row for row in records if row["task"] == task.name])
        yield f"tasks/{task.slug}.tex", downloads.task_latex(task)
        for board in task.boards:
            for standing in board.standings:
                for result in (standing.result, *standing.superseded):
                    place = {"task": task, "board": board, "standing": standing, "result": result}
                    yield page(f"results/{stem(result)}.html", "result.html", **place)
                    yield f"results/{stem(result)}.json", result.to_json()


def _templates(tasks: Sequence[TaskBoards]) -> jinja2.Environment:
    templates = environment(_HERE / "templates")
    results = [standing.result for task in tasks for board in task.boards for standing in board.standings]
    templates.globals |= {
        "tasks": tasks,
        "source": None,
        "result_count": len(results),
        "newest": max((result.provenance.created[:10] for result in results), default=""),
        "metrics": pb.METRICS,
        "task_plots": task_plots,
        "result_plots": result_plots,
    }
    names = (quoted_command, stem, entry_name)
    templates.filters |= {function.__name__: function for function in names}
    templates.tests |= {
        "split_into_small_folds": restricted.has_small_folds,
    }
    return templates
