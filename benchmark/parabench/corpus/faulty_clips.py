"""Clips that cannot be read, are silent or are copies: leave them out on request, or say how to."""

from collections.abc import Sequence
from dataclasses import replace

from parabench.audio.decoding import AudioFacts
from parabench.contracts.clip import Clip, Note
from parabench.contracts.task import Corpus
from parabench.corpus.audio_facts import inspect_clips
from parabench.corpus.copies import copy_groups
from parabench.corpus.oddities import is_silent
from parabench.readers.table_times import clock_seconds
from parabench.util.errors import ParabenchError, listing, task_set

type Inspected = Sequence[AudioFacts | str]
"""For each clip its facts, or the reason why it cannot be read."""

_ROUNDING_SECONDS = 0.15
"""Decoders differ by this much on the length of an MP3."""


def unreadable(facts: Inspected) -> dict[int, str]:
    """The reason, by row."""
    reasons = (fact if isinstance(fact, str) else "" if fact.seconds else "it holds no samples" for fact in facts)
    return {row: reason for row, reason in enumerate(reasons) if reason}


def readable(facts: Inspected) -> dict[int, AudioFacts]:
    return {row: fact for row, fact in enumerate(facts) if isinstance(fact, AudioFacts) and fact.seconds}


def drop_faulty(corpus: Corpus, facts: Inspected, drop: Sequence[str]) -> tuple[Corpus, Inspected]:
    """Without the clips that `drop` names, each of which is listed in a note; and the facts of the rest."""
    faulty: dict[str, set[int]] = {}
    if "unreadable" in drop:
        faulty["missing or unreadable"] = set(unreadable(facts))
    if "silent" in drop:
        faulty["silent"] = {row for row, fact in readable(facts).items() if is_silent(fact)}
    if "duplicates" in drop:
        spare, conflicting = _duplicates(corpus.clips, facts)
        faulty |= {"copies whose labels conflict": conflicting, "copies of a clip that is kept": spare}
    notes, gone = list(corpus.notes), set[int]()
    for reason, rows in faulty.items():
        if names := tuple(sorted(corpus.clips[row].name for row in rows - gone)):
            notes.append(Note(text=f"Clips left out as {reason}: {len(names)}.", names=names))
        gone |= rows
    kept = [row for row in range(len(facts)) if row not in gone]
    if gone and not kept:
        reasons = (f"{corpus.clips[row].path}: {reason}" for row, reason in unreadable(facts).items())
        raise ParabenchError(f"drop={','.join(drop)} leaves none of the {len(gone)} clips.{listing(reasons)}")
    return replace(corpus, clips=[corpus.clips[row] for row in kept], notes=notes), [facts[row] for row in kept]


def copies(clips: Sequence[Clip], facts: Inspected) -> list[list[int]]:
    """The rows of each group of copies. Segments that overlap are no copies: each has audio of its own."""
    sound = readable(facts)
    rows = list(sound)
    groups = copy_groups([clips[row] for row in rows], list(sound.values()))
    different = dict.fromkeys(group.rows for group in groups if group.kind != "overlapping segments")
    return [[rows[place] for place in group] for group in different]


def _could_be_parted(clips: Sequence[Clip], rows: Sequence[int]) -> bool:
    return len({(clips[row].speaker or row, clips[row].split) for row in rows}) > 1


def _duplicates(clips: Sequence[Clip], facts: Inspected) -> tuple[set[int], set[int]]:
    """The spare copies, and all copies in groups whose labels conflict. A test set keeps its copy."""
    spare, conflicting = set[int](), set[int]()
    for rows in copies(clips, facts):
        if len({clips[row].label for row in rows} - {None}) > 1:
            conflicting.update(rows)
        else:
            spare.update(sorted(rows, key=lambda row: (clips[row].split != "test", clips[row].name))[1:])
    return spare, conflicting


def audio_problems(corpus: Corpus, facts: Inspected, drop: Sequence[str], refused: bool) -> list[ParabenchError]:
    """What the audio would be refused for. The guards judge copies, but a corpus that is `refused` never meets them."""
    clips, reasons = corpus.clips, unreadable(facts)
    problems, texts = _wrong_lengths(corpus, facts), {}
    if reasons:
        files = listing((f"{clips[row].path}: {reason}" for row, reason in reasons.items()), 1000)
        text = f"{len(reasons)} of {len(clips)} clips cannot be used:{files}\n{corpus.advice}"
        if 2 * len(reasons) > len(clips) and (per_second := _time_scale([clips[row] for row in reasons])):
            return [ParabenchError(text, fix=task_set(times_per_second=per_second))]
        if len(reasons) == len(clips):
            return [ParabenchError(text)]
        texts["unreadable"] = f"{text} To leave these clips out, add --task-set drop=unreadable."
    if refused or reasons or problems:
        groups = [rows for rows in copies(clips, facts) if _could_be_parted(clips, rows)]
        if groups:
            names = listing((" = ".join(sorted(clips[row].name for row in rows)) for rows in groups), 5)
            texts["duplicates"] = (
                f"{len(groups)} recordings are there several times, so they could be both trained and tested on. "
                f"To keep one copy, or none if their labels conflict, add --task-set drop=duplicates.{names}"
            )
    fix = task_set(drop=",".join([*drop, *texts]))
    return [*problems, *(ParabenchError(text, fix=fix) for text in texts.values())]


def _time_scale(clips: Sequence[Clip]) -> int | None:
    """1000 or the sample rate, if the first file's segments would lie within it as milliseconds or as samples."""
    last_end = max((clip.end or 0 for clip in clips if clip.path == clips[0].path), default=0)
    [whole] = inspect_clips([replace(clips[0], start=None, end=None)])
    if isinstance(whole, str) or last_end < 100 * whole.seconds:
        return None
    return next((scale for scale in (1000, whole.rate) if last_end / scale <= whole.seconds + _ROUNDING_SECONDS), None)


def _wrong_lengths(corpus: Corpus, facts: Inspected) -> list[ParabenchError]:
    """A duration column must not be ignored, unless it only repeats the files' lengths in some unit."""
    if (column := corpus.length_column) is None:
        return []
    wrong = []
    for row, fact in readable(facts).items():
        cell = corpus.clips[row].columns[column]
        stated = clock_seconds(cell)
        if cell and (stated is None or not _is_length(stated, fact)):
            wrong.append(f"{corpus.clips[row].name}: {cell}, and it lasts {fact.seconds:.2f} s")
    if not wrong:
        return []
    text = (
        f"The column '{column}' is not the length of {len(wrong)} files. To cut each file to it, add --task-set "
        f"duration_column={column}. If it means something else, add --task-set duration_column=none.{listing(wrong)}"
    )
    return [ParabenchError(text, fix=task_set(duration_column="none"))]


def _is_length(stated: float, fact: AudioFacts) -> bool:
    if stated.is_integer() and abs(stated - fact.seconds) < 1:
        return True
    return any(abs(stated / per_second - fact.seconds) <= _ROUNDING_SECONDS for per_second in (1, 1000, fact.rate))
