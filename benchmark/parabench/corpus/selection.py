"""Apply the options that every task has to the corpus that it read, and refuse it with all its mistakes at once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parabench.contracts.clip import Clip, Note
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import Expected, TaskCard
from parabench.contracts.task_options import TaskOptions
from parabench.corpus import guards
from parabench.corpus.audio_facts import inspect_clips
from parabench.corpus.faulty_clips import audio_problems, drop_faulty
from parabench.corpus.oddities import far_out_values, silent_clips
from parabench.corpus.speaker_ids import settle_speakers
from parabench.plugins.registry import registry
from parabench.readers.conditions import rows_where
from parabench.readers.table_formats import cell_text
from parabench.readers.table_labels import class_names, labels_note
from parabench.readers.table_task import TableTask
from parabench.readers.tables import table_of
from parabench.util.errors import ParabenchError, Problems


def select(task: Task, corpus: Corpus) -> Corpus:
    """The corpus as the task's options narrow it. Raises if it has a mistake."""
    corpus = narrow(task, corpus)
    if corpus.problems:
        raise Problems(corpus.problems).combined()
    return corpus


def narrow(task: Task, corpus: Corpus) -> Corpus:
    """Like `select`, but the mistakes stay in `Corpus.problems`."""
    options, own = task.common_options(), isinstance(task, TableTask)
    whole = corpus = _named(task, corpus)
    card, problems = corpus.card or task.card, Problems(corpus.problems)
    # A user's table was narrowed as it was read, before its rows were checked.
    if options.where and not own:
        corpus = _where(corpus, options.where)
    if options.labels and not own:
        corpus, card = _relabelled(corpus, card, options)
    # File names that stand in for speaker ids may look like anything.
    if not (isinstance(task, TableTask) and task.speakers == "one-per-file"):
        corpus = settle_speakers(corpus, card, options, problems, own=own)
    if own or options.drop:
        corpus, facts = drop_faulty(corpus, inspect_clips(corpus.clips), options.drop)
        if own:
            problems += audio_problems(corpus, facts, options.drop, bool(problems))
            remarks = [*silent_clips(corpus.clips, facts), *far_out_values(corpus.clips)]
            corpus = replace(corpus, notes=[*corpus.notes, *remarks])
    if options.where or options.labels or options.drop or corpus.clips != whole.clips:
        corpus = replace(corpus, gaps=guards.differences(whole.clips, whole.card or task.card))
        card = _selection_card(card, corpus.clips, whole.clips)
    if options.metric not in (None, card.metric):
        card = card.model_copy(update={"metric": options.metric, "protocol": "reconstructed", "published": ()})
    return replace(corpus, card=card, problems=problems)


def _named(task: Task, corpus: Corpus) -> Corpus:
    """With the name and the credit that a corpus file gives."""
    chosen = task.task_name if isinstance(task, TableTask) else None
    card = corpus.card or task.card
    if task.corpus_file:
        name, credit = chosen or task.corpus_file.path.stem, task.corpus_file.credit
        if card.restricted and credit.get("restricted") is False:
            raise ParabenchError(f"{task.corpus_file.path} cannot lift the restriction of {task.name}.")
        return replace(corpus, name=name, card=card.model_copy(update={"title": name, **credit}))
    if isinstance(task, TableTask) and not chosen and corpus.name in registry().all("task"):
        # The folder ravdess with the target intensity is not the task ravdess-intensity.
        name = f"{corpus.name}-own"
        return replace(corpus, name=name, card=card.model_copy(update={"title": name}))
    return corpus


def _where(corpus: Corpus, condition: str) -> Corpus:
    records = [
        {
            "file": clip.name,
            "speaker": clip.speaker or "",
            "split": clip.split or "",
            "label": cell_text(clip.label),
            **{name: cell_text(value) for name, value in clip.columns.items()},
        }
        for clip in corpus.clips
    ]
    table = table_of(Path(corpus.name or "The corpus"), records, [clip.name for clip in corpus.clips])
    rows, notes = rows_where(table, condition)
    return replace(corpus, clips=[corpus.clips[row] for row in rows], notes=[*corpus.notes, *notes])


def _relabelled(corpus: Corpus, card: TaskCard, options: TaskOptions) -> tuple[Corpus, TaskCard]:
    """A clip whose label is withheld stays, since nobody knows its class."""
    if not card.classes:
        raise ParabenchError(f"The option labels renames classes, and {card.title} has values.")
    names = class_names(card.classes, options.labels)
    clips, left_out = [], []
    for clip in corpus.clips:
        if clip.label is None or clip.label in names:
            clips.append(replace(clip, label=names.get(str(clip.label)) if clip.label is not None else None))
        else:
            left_out.append(str(clip.label))
    notes: list[Note] = [*corpus.notes, labels_note(options.labels, left_out)]
    classes = tuple(dict.fromkeys(names[name] for name in card.classes if name in names))
    update = {"classes": classes, "positive_class": names.get(card.positive_class, "")}
    return replace(corpus, clips=clips, notes=notes), card.model_copy(update=update)


def _selection_card(card: TaskCard, clips: Sequence[Clip], before: Sequence[Clip]) -> TaskCard:
    """The owners' counts, protocol and figures are those of the whole corpus."""
    present = {clip.label for clip in clips}
    classes = tuple(name for name in card.classes if name in present)
    if card.classes and not classes:
        raise ParabenchError(f"The options leave no labelled clip of the {len(before)} that there are.")
    return card.model_copy(
        update={
            "classes": classes,
            "positive_class": card.positive_class if card.positive_class in classes else "",
            "protocol": "reconstructed",
            "expected": Expected(),
            "published": (),
        }
    )
