"""What the pages say about how a run was made."""

import shlex
from itertools import pairwise
from statistics import fmean
from typing import Any

import parabench as pb
from parabench_leaderboard.publishing.restricted import WITHHELD


def description(result: pb.Result) -> str:
    """What this run did. Format 1 stored a sentence about the method's defaults, which may not be true of it."""
    if result.outputs_digest or result.self_reported:
        return result.method_description
    models = " and ".join(result.provenance.models)
    uses = f"the pretrained model {models}" if models else "no pretrained model"
    if not result.provenance.options:
        return f"This run of {result.method} used {uses}."
    return f"This run of {result.method} used {uses}. Its options are listed at the end of the page."


def options(result: pb.Result) -> dict[str, Any]:
    """Format 1 stored a method's `model` even where an extractor brought another."""
    run = result.provenance
    if result.outputs_digest or run.options.get("model") in list(run.models):
        return run.options
    return {key: value for key, value in run.options.items() if key != "model"}


def other_models(results: list[pb.Result]) -> list[str]:
    """The pretrained models that the entry's name does not give."""
    names = (name for result in results for name in result.provenance.models if name not in result.variant)
    return list(dict.fromkeys(names))


def quoted_command(result: pb.Result) -> str:
    """Quoted afresh, so that pasting a stranger's command into a shell runs parabench and nothing else."""
    return shlex.join(shlex.split(result.provenance.command))


def command_caveats(result: pb.Result) -> list[str]:
    """Why the command alone may not give the result's fingerprint."""
    caveats = []
    if not result.complete:
        caveats.append(
            f"This run scored {result.n_clips:,} clips of an incomplete copy. The command gives its fingerprint only "
            "on that same copy. On the whole corpus it gives another score, which is ranked apart."
        )
    if withheld := [key for key, value in result.provenance.task_options.items() if value == WITHHELD]:
        caveats.append(
            f"The value of {' and '.join(withheld)} is withheld, since it could name a speaker or a file of a "
            "restricted corpus. You need it from the submitter to get this fingerprint."
        )
    if result.self_reported:
        caveats.append("The command only scores the submitter’s file of predictions. It does not make them.")
    return caveats


def corpus_file(result: pb.Result) -> str | None:
    """The name of the corpus file that the command needs, if any."""
    task = dict(pairwise(shlex.split(result.provenance.command))).get("--task", "")
    return task if task.lower().endswith(".toml") else None


def cost_of(entry: pb.Entry) -> float | None:
    """In seconds, of one run."""
    costs = [run.provenance.cost_seconds for run in entry.runs if run.provenance.cost_seconds is not None]
    return fmean(costs) if costs else None
