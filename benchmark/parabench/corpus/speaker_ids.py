"""Speaker ids that may not be one to a person: look-alikes, stand-ins such as Unknown, and ids that groups share."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from parabench.contracts.clip import Clip, Note
from parabench.contracts.task import Corpus
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_options import TaskOptions
from parabench.corpus.guards import labels_vary_within_speaker
from parabench.corpus.shared_ids import shared_between_groups
from parabench.readers.table_labels import look_alikes
from parabench.readers.tables import MISSING_MARKS
from parabench.util.errors import ParabenchError, Problems, listing, task_set

_STAND_INS = (
    *filter(None, MISSING_MARKS),
    "unk",
    "anonymous",
    "anon",
    "unidentified",
    "undefined",
    "other",
    "-1",
    "??",
    "???",
)
_STAND_IN = re.compile(
    rf"(.*/)?((speaker|spk)[ _-]?)?({'|'.join(map(re.escape, _STAND_INS))})([ _-]?speaker)?", re.IGNORECASE
)


def settle_speakers(corpus: Corpus, card: TaskCard, options: TaskOptions, problems: Problems, *, own: bool) -> Corpus:
    """Apply what the user said of doubtful ids. Those of which nothing was said are added to `problems`."""
    with problems.noting():
        corpus = _unknown_ids(corpus, options)
    with problems.noting():
        corpus = _similar_ids(corpus, options)
    # Owners who count their speakers have told them apart.
    if card.expected.speakers is None:
        with problems.noting():
            corpus = _shared_ids(corpus, card, options, own)
    return corpus


def refuse_doubtful_ids(clips: Sequence[Clip], card: TaskCard) -> None:
    """For where the clips of each id are about to be fused, and no option can say what a doubtful id means."""
    ids = {str(clip.speaker) for clip in clips}
    doubts = [f"{speaker} names nobody" for speaker in sorted(ids) if _STAND_IN.fullmatch(speaker.strip())]
    doubts += [f"{' and '.join(group)} look alike" for group in look_alikes(ids)]
    if sharing := shared_between_groups(clips, card):
        doubts += [f"{speaker} is in several groups of {sharing.column}" for speaker in sharing.ids]
    if doubts:
        raise ParabenchError(f"Each person needs one id of their own, to get one row. Mend these:{listing(doubts)}")


def _unknown_ids(corpus: Corpus, options: TaskOptions) -> Corpus:
    counts = Counter(clip.speaker for clip in corpus.clips)
    unknown = sorted(speaker for speaker in counts if speaker and _STAND_IN.fullmatch(speaker.strip()))
    if not unknown:
        return corpus
    if options.unknown_ids == "one-speaker":
        return _noted(corpus, corpus.clips, "The user stated that ids like Unknown are each one speaker's.", unknown)
    if options.unknown_ids == "drop":
        gone = sorted(clip.name for clip in corpus.clips if clip.speaker in unknown)
        kept = [clip for clip in corpus.clips if clip.speaker not in unknown]
        return _noted(corpus, kept, f"Clips left out as their speaker is unknown: {len(gone)}.", gone)
    raise ParabenchError(
        "These speaker ids seem to say that the speaker is not known, so their voices may be on both sides of a "
        "split. To leave their clips out, add --task-set unknown_ids=drop. If each is a real id, and none of its "
        "voices has another, add --task-set unknown_ids=one-speaker."
        + listing(f"{speaker}: {counts[speaker]} clips" for speaker in unknown),
        fix=task_set(unknown_ids="drop"),
    )


def _similar_ids(corpus: Corpus, options: TaskOptions) -> Corpus:
    groups = look_alikes({str(clip.speaker) for clip in corpus.clips if clip.speaker})
    if not groups:
        return corpus
    names = [" and ".join(group) for group in groups]
    if options.similar_ids == "different":
        return _noted(corpus, corpus.clips, "The user stated that ids which look alike are different people.", names)
    if options.similar_ids == "same":
        # The longest spelling is the one that no spreadsheet has taken the zeros from.
        chosen: dict[str | None, str] = {speaker: max(group, key=len) for group in groups for speaker in group}
        clips = [
            replace(clip, speaker=chosen[clip.speaker]) if clip.speaker in chosen else clip for clip in corpus.clips
        ]
        return _noted(corpus, clips, "Ids that look alike count as one speaker, as the user stated.", names)
    raise ParabenchError(
        "These speaker ids differ only in how they are written, so one voice may be on both sides of a split. "
        "Add --task-set similar_ids=same or, if they are different people, --task-set similar_ids=different."
        + listing(names),
        fix=task_set(similar_ids="same"),
    )


def _shared_ids(corpus: Corpus, card: TaskCard, options: TaskOptions, own: bool) -> Corpus:
    """Splitting an id that is one person's would leak, so that is advised only on evidence."""
    sharing = None if options.shared_ids == "same" else shared_between_groups(corpus.clips, card)
    if sharing is None and options.shared_ids == "different":
        raise ParabenchError(
            "Nothing shows which groups share their speaker ids. In place of shared_ids=different, name the "
            "group's column and the id's with --task-set speaker_column=GROUP,ID."
        )
    if sharing is None:
        return _few_with_several_labels(corpus, card) if own else corpus
    if options.shared_ids == "different":
        clips = [replace(clip, speaker=sharing.speaker_of(clip)) for clip in corpus.clips]
        return _noted(corpus, clips, "The user stated that one id in two groups is two people.", sharing.ids)
    text = (
        f"{len(sharing.ids)} speaker ids are in several groups of {sharing.column or 'the label'}, and "
        f"{sharing.evidence}. If those are different people, add --task-set shared_ids=different (or, for a table, "
        "--task-set speaker_column=GROUP,ID). If not, add --task-set shared_ids=same."
    )
    # A few pairs that count as one person stay on one side together, which leaks nothing.
    if sharing.few and card.unit == "clip" and not labels_vary_within_speaker(corpus.clips, card):
        return _noted(corpus, corpus.clips, text, sharing.ids)
    raise ParabenchError(f"{text}{listing(sharing.ids)}", fix=task_set(shared_ids="different"))


def _few_with_several_labels(corpus: Corpus, card: TaskCard) -> Corpus:
    pairs = {(clip.speaker, clip.label) for clip in corpus.clips if clip.speaker and clip.label is not None}
    labels = Counter(speaker for speaker, _ in pairs)
    mixed = sorted(speaker for speaker, count in labels.items() if count > 1)
    if not mixed or labels_vary_within_speaker(corpus.clips, card):
        return corpus
    text = f"Only {len(mixed)} of {len(labels)} speakers have several labels, so the label counts as the speaker's."
    return _noted(corpus, corpus.clips, text, mixed)


def _noted(corpus: Corpus, clips: Sequence[Clip], text: str, names: Sequence[str]) -> Corpus:
    return replace(corpus, clips=clips, notes=[*corpus.notes, Note(text=text, names=tuple(names))])
