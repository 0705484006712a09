"""Render results into the files of a static site."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

import parabench as pb
from parabench_leaderboard.drawing.environment import STATIC, environment, is_web_address
from parabench_leaderboard.drawing.wording import PER_UNIT
from parabench_leaderboard.publishing.collection import Paths, load_runs, stem
from parabench_leaderboard.publishing.restricted import has_small_folds
from parabench_leaderboard.publishing.submissions import obstacle, published_form
from parabench_leaderboard.ranking.overview import matrices
from parabench_leaderboard.ranking.tasks import TaskBoards, rank_tasks
from parabench_leaderboard.site import downloads, finding_plots, latex, result_plots, run_facts, task_plots
from parabench_leaderboard.site.folder import write_site


def build_site(results: Paths, out: str | os.PathLike[str] = "site", *, source: str | None = None) -> Path:
    """Check the results, write their site into the folder `out`, and return its first page.

    `results` are result files, runs' folders, folders that hold them, or results. The site shows only what
    `publish` would write. `source` is the web address of the repository that the pages link to.
    """
    if source and not is_web_address(source):
        raise pb.ParabenchError(f"The source must be a web address that starts with https://, not '{source}'.")
    shown = []
    for result in load_runs(results):
        if reason := obstacle(result):
            pb.say(f"{result.path} is left out: {reason}.", "yellow")
        else:
            # Pages and downloads see only this form, so none of them can show what is private.
            shown.append(published_form(result))
    if not shown:
        pb.say("There are no results, so the site shows only published figures.", "yellow")
    write_site({name: text.encode(errors="replace") for name, text in _files(shown, source)}, Path(out))
    return Path(out, "index.html").resolve()


def _files(results: Sequence[pb.Result], source: str | None) -> Iterator[tuple[str, str]]:
    tasks, across = rank_tasks(results), pb.cross_corpus(results)
    templates, overview = _templates(tasks, source), matrices(tasks)

    def page(name: str, template: str, **values: object) -> tuple[str, str]:
        return name, templates.get_template(template).render(page=name, root="../" * name.count("/"), **values)

    for file in sorted(STATIC.iterdir()):
        yield f"static/{file.name}", file.read_text("utf-8")
    for name in ("index.html", "downloads.html", "submit.html", "about.html"):
        yield page(name, name, matrices=overview, across=across)
    records = downloads.records(tasks)
    yield "downloads/leaderboard.csv", downloads.as_csv(records)
    yield "downloads/leaderboard.json", downloads.as_json(records)
    yield "downloads/leaderboard.tex", latex.overview_latex(overview, across)
    for task in tasks:
        yield page(f"tasks/{task.slug}.html", "task.html", task=task)
        yield f"tasks/{task.slug}.csv", downloads.as_csv([row for row in records if row["task"] == task.name])
        yield f"tasks/{task.slug}.tex", latex.task_latex(task)
        for board in task.boards:
            for standing in board.standings:
                for result in (*standing.entry.runs, *standing.entry.superseded):
                    place = {"task": task, "board": board, "standing": standing, "result": result}
                    yield page(f"results/{stem(result)}.html", "result.html", **place)
                    yield f"results/{stem(result)}.json", result.to_json()


def _templates(tasks: Sequence[TaskBoards], source: str | None) -> jinja2.Environment:
    templates = environment(Path(__file__).with_name("templates"))
    boards = [board for task in tasks for board in task.boards]
    templates.globals |= {
        "tasks": tasks,
        "source": source,
        "entry_count": sum(len(board.standings) for board in boards),
        "newest": max((board.runs[0].provenance.created[:10] for board in boards), default=""),
        "per_unit": PER_UNIT,
        "run_facts": run_facts,
        "task_plots": task_plots,
        "result_plots": result_plots,
        "finding_plots": finding_plots,
    }
    filters = (stem, pb.metric_of, pb.corpus_marks, pb.method_marks, pb.drawn_text, pb.seen_text, pb.entry_name)
    templates.filters |= {function.__name__: function for function in filters}
    templates.tests["split_into_small_folds"] = has_small_folds
    return templates
