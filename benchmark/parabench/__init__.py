"""A benchmark suite for computational paralinguistics. These are its public names."""

# Python binds a folder's name when it first loads it. That must happen before `run` names the function.
import parabench.run  # noqa: F401
lazy from parabench.analysis.audit.record import Audit
lazy from parabench.analysis.audit.steps import audit
lazy from parabench.analysis.compare import compare
lazy from parabench.analysis.comparison import Comparison
lazy from parabench.analysis.report.record import Report
lazy from parabench.analysis.report.steps import report
lazy from parabench.analysis.results_table import results_table
lazy from parabench.analysis.table import ScoreTable, table
lazy from parabench.analysis.table_latex import as_latex
lazy from parabench.analysis.table_layout import Cell, Sheet
lazy from parabench.analysis.table_sheets import board_sheet, mark_notes, matrix_sheet, metric_heading, score_cell
lazy from parabench.audio.changes import Change
lazy from parabench.audio.decoding import SAMPLE_RATE, read_waveform
lazy from parabench.audio.file_names import find_audio, without_audio_suffix
lazy from parabench.authoring.conformance import check_plugin
lazy from parabench.compute.hub import Checkpoint
lazy from parabench.compute.runtime import Runtime
lazy from parabench.contracts.aggregation import AGGREGATIONS, Aggregations, FrameSummary
lazy from parabench.contracts.clip import Clip, Note
lazy from parabench.contracts.component import CommaList, option
lazy from parabench.contracts.dealing import deal_speakers
lazy from parabench.contracts.extractor import Extractor, FrameExtractor
lazy from parabench.contracts.frames import Frames
lazy from parabench.contracts.method import Figure, Method, Model
lazy from parabench.contracts.method_inputs import Clips, TrainingSet
lazy from parabench.contracts.metrics import METRICS, Metric, Totals, group_means, tally
lazy from parabench.contracts.predictions import Predictions
lazy from parabench.contracts.protocols import (
    FixedFolds,
    LeaveOneSpeakerOut,
    Protocol,
    SpeakerFolds,
    Split,
    TrainTest,
)
lazy from parabench.contracts.task import Corpus, Download, Task
lazy from parabench.contracts.task_card import Expected, Quoted, TaskCard
lazy from parabench.contracts.task_metric import metric_for
lazy from parabench.corpus.data_check import DataReport, check_data
lazy from parabench.corpus.fetching import fetch
lazy from parabench.corpus.splits import list_splits
lazy from parabench.features.pruning import cache_entries, prune_cache
lazy from parabench.plugins.lookup import find_extractor
lazy from parabench.plugins.registry import Registry, hookimpl, load_plugin, registry
lazy from parabench.readers.table_task import TableTask
lazy from parabench.readers.tables import Table, read_table
lazy from parabench.results.bootstrap import Bootstrap
lazy from parabench.results.cross_corpus import CrossCorpus, cross_corpus
lazy from parabench.results.entries import Entry, distinct_runs, entries
lazy from parabench.results.findings import Estimate, Findings, ShortcutBaseline
lazy from parabench.results.outputs import Outputs
lazy from parabench.results.outputs_file import load_outputs, outputs_from
lazy from parabench.results.ranking import Board, Standing, boards, ranks
lazy from parabench.results.result import Details, FoldReport, Provenance, Result, load_result, metric_of, save_result
lazy from parabench.results.result_files import SITE_MANIFEST, find_results, load_results, site_files
lazy from parabench.results.scored import Difference, Scored
lazy from parabench.results.summary import print_summary
lazy from parabench.results.wording import corpus_marks, drawn_text, entry_name, method_marks, seen_text, span
lazy from parabench.run.batch import Batch, run_many
lazy from parabench.run.feature_table import extract
lazy from parabench.run.harness import run
lazy from parabench.run.outside_predictions import score
lazy from parabench.run.reopen import reopen
lazy from parabench.run.run_file import run_file
lazy from parabench.run.saved_model import SavedModel, load_model, predict
lazy from parabench.run.scikit_learn import ScikitLearn
lazy from parabench.run.shortcut import Shortcut
lazy from parabench.run.train_and_save import train
lazy from parabench.util.arrays import load_state, save_state
lazy from parabench.util.errors import ParabenchError, listing, unknown_name
lazy from parabench.util.files import atomic_write, digest, file_name, spreadsheet_text
lazy from parabench.util.folders import find_file, walk
lazy from parabench.util.locations import cache_root, writable
lazy from parabench.util.terminal import console, progress, say
lazy from parabench.util.threads import cpu_count, thread_map

__all__ = [
    "AGGREGATIONS",
    "METRICS",
    "SAMPLE_RATE",
    "SITE_MANIFEST",
    "Aggregations",
    "Audit",
    "Batch",
    "Board",
    "Bootstrap",
    "Cell",
    "Change",
    "Checkpoint",
    "Clip",
    "Clips",
    "CommaList",
    "Comparison",
    "Corpus",
    "CrossCorpus",
    "DataReport",
    "Details",
    "Difference",
    "Download",
    "Entry",
    "Estimate",
    "Expected",
    "Extractor",
    "Figure",
    "Findings",
    "FixedFolds",
    "FoldReport",
    "FrameExtractor",
    "FrameSummary",
    "Frames",
    "LeaveOneSpeakerOut",
    "Method",
    "Metric",
    "Model",
    "Note",
    "Outputs",
    "ParabenchError",
    "Predictions",
    "Protocol",
    "Provenance",
    "Quoted",
    "Registry",
    "Report",
    "Result",
    "Runtime",
    "SavedModel",
    "ScikitLearn",
    "ScoreTable",
    "Scored",
    "Sheet",
    "Shortcut",
    "ShortcutBaseline",
    "SpeakerFolds",
    "Split",
    "Standing",
    "Table",
    "TableTask",
    "Task",
    "TaskCard",
    "Totals",
    "TrainTest",
    "TrainingSet",
    "as_latex",
    "atomic_write",
    "audit",
    "board_sheet",
    "boards",
    "cache_entries",
    "cache_root",
    "check_data",
    "check_plugin",
    "compare",
    "console",
    "corpus_marks",
    "cpu_count",
    "cross_corpus",
    "deal_speakers",
    "digest",
    "distinct_runs",
    "drawn_text",
    "entries",
    "entry_name",
    "extract",
    "fetch",
    "file_name",
    "find_audio",
    "find_extractor",
    "find_file",
    "find_results",
    "group_means",
    "hookimpl",
    "list_splits",
    "listing",
    "load_model",
    "load_outputs",
    "load_plugin",
    "load_result",
    "load_results",
    "load_state",
    "mark_notes",
    "matrix_sheet",
    "method_marks",
    "metric_for",
    "metric_heading",
    "metric_of",
    "option",
    "outputs_from",
    "predict",
    "print_summary",
    "progress",
    "prune_cache",
    "ranks",
    "read_table",
    "read_waveform",
    "registry",
    "reopen",
    "report",
    "results_table",
    "run",
    "run_file",
    "run_many",
    "save_result",
    "save_state",
    "say",
    "score",
    "score_cell",
    "seen_text",
    "site_files",
    "span",
    "spreadsheet_text",
    "table",
    "tally",
    "thread_map",
    "train",
    "unknown_name",
    "walk",
    "without_audio_suffix",
    "writable",
]
