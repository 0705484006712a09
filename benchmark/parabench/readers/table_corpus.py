"""From the table that every reader gives to a corpus, gathering all its mistakes on the way."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip, Note
from parabench.contracts.protocols import FixedFolds, Protocol, SpeakerFolds, TrainTest
from parabench.contracts.task import Corpus
from parabench.contracts.task_card import TaskCard
from parabench.readers.columns import choose_columns
from parabench.readers.recordings import length_column, row_clips
from parabench.readers.sources import Listing
from parabench.readers.table_audio import segment_name
from parabench.readers.table_options import TableOptions
from parabench.readers.table_rows import filled, read_labels, read_speakers, selected_rows, with_pattern
from parabench.readers.table_splits import split_names
from parabench.util.errors import Problems


class CorpusBuilder:
    """A mistake that leaves the clips' audio unknown is raised. The others wait for the check of that audio."""

    def __init__(self, listing: Listing, options: TableOptions, root: Path) -> None:
        self.listing, self.options, self.root = listing, options, root
        self.problems = Problems()
        self.table = with_pattern(listing.table, options)
        self.columns = choose_columns(self.table, options, self.problems)
        self.notes = self.columns.notes()

    def build(self, name: str) -> Corpus:
        with self.problems.noting():
            self.table, notes = selected_rows(self.table, self.columns, self.options)
            self.notes += notes
            if self.columns.file:
                return self._corpus(name)
        raise self.problems.combined()

    def _corpus(self, name: str) -> Corpus:
        options = self.options
        splits, protocol, protocol_notes = self._splits()
        clips = row_clips(self.table, self.columns, options, self.root, self.listing.from_recipe)
        labels, classes = self._labels(splits)
        speakers, prompts = self._speakers(clips), self._prompts()
        clips = [
            replace(
                clip,
                name=segment_name(clip.name, clip.start, clip.end, clip.channel),
                label=labels[row],
                speaker=speakers[row],
                split=splits[row],
                columns={**clip.columns, "prompt": prompts[row]} if prompts else clip.columns,
            )
            for row, clip in enumerate(clips)
        ]
        card = TaskCard(
            title=name,
            description=f"The column {options.target} of {self.table.path.resolve().name}.",
            metric="uar" if classes else "rmse",
            classes=classes,
            unit=options.unit,
            public_columns=("prompt",) if prompts else (),
            prompt_column="prompt" if prompts else None,
            normalise_amplitude=options.normalise_amplitude,
            protocol_notes=protocol_notes,
            restricted=options.restricted,
        )
        return Corpus(
            clips,
            protocol,
            self.notes,
            card.model_copy(update=self.listing.credit),
            name,
            problems=self.problems,
            advice=self._advice(),
            length_column=length_column(self.columns, options),
        )

    def _splits(self) -> tuple[Sequence[str | None], Protocol, str]:
        """Rows of test sets that were not chosen leave the table."""
        with self.problems.noting():
            if self.columns.split:
                splits, notes = split_names(self.table, self.columns.split, self.options.test_split)
                self.notes += notes
                self.table = self.table.keep([row for row, split in enumerate(splits) if split])
                return list(filter(None, splits)), TrainTest(), "The table's own train and test split."
            if self.columns.fold:
                return filled(self.table, self.columns.fold), FixedFolds(), "The table's own folds."
        folds = self.options.folds
        return [None] * len(self.table.rows), SpeakerFolds(folds), f"{folds} folds by speaker."

    def _labels(self, splits: Sequence[str | None]) -> tuple[Sequence[str | float | None], tuple[str, ...]]:
        with self.problems.noting():
            if self.columns.target:
                labels, classes, notes = read_labels(self.table, self.columns, self.options, splits)
                self.notes += notes
                return labels, classes
        return [None] * len(splits), ()

    def _speakers(self, clips: Sequence[Clip]) -> Sequence[str | None]:
        if self.options.speakers == "one-per-file":
            self.notes.append(Note(text="That each file has its own speaker was stated by the user, and not checked."))
            return [without_audio_suffix(clip.name) for clip in clips]
        with self.problems.noting():
            if self.columns.speaker:
                speakers, notes = read_speakers(self.table, self.columns, self.options)
                self.notes += notes
                return speakers
        return [None] * len(clips)

    def _prompts(self) -> Sequence[str]:
        with self.problems.noting():
            if self.options.prompt_column:
                return filled(self.table, self.options.prompt_column)
        return []

    def _advice(self) -> str:
        advice = [f"Paths start at {self.root}; give another folder with --data."]
        if times := [role for role in ("start", "end") if getattr(self.columns, role)]:
            settings = " ".join(f"--task-set {role}_column=none" for role in times)
            advice.append(
                "Times are read as seconds into the file. For samples or milliseconds, add --task-set "
                f"times_per_second=NUMBER; if the files are already cut, add {settings}."
            )
        if self.columns.channel:
            advice.append(
                f"'{self.columns.channel}' picks a channel, counted from {self.options.first_channel}. Change that "
                "with --task-set first_channel=1, or read no such column with --task-set channel_column=none."
            )
        return " ".join(advice)
