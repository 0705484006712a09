"""The fields of a result that may be published, by record.

A field that is not listed here is private: its published form has the default value.
"""

from typing import NamedTuple


class Fields(NamedTuple):
    copied: str
    """Numbers, fixed choices, labels and hashes, and records that are listed here themselves."""
    worded: str = ""
    """Text that an author chose. It is published without local paths."""


PUBLIC_FIELDS = {
    "Result": Fields(
        """format_version run_id metric score interval tuning_score n_clips complete protocol fingerprint track
        self_reported synthetic speaker_check metrics class_recall per_recording_score fold_mean fold_sd notes
        provenance card folds totals bootstrap details repeat_scores seen_task shortcut findings
        later_totals levelled metric_info outputs_digest""",
        "task method variant method_description method_url trained_on seen_corpora",
    ),
    "Provenance": Fields(
        "created code seed device precision seconds cost_seconds",
        "command options task_options hardware models versions",
    ),
    "TaskCard": Fields(
        """version metric classes unit positive_class labels_vary_within_speaker normalise_amplitude protocol
        owners_splits restricted synthetic tried_on_corpus expected published""",
        "title description public_columns prompt_column protocol_notes licence citation obtain url layout",
    ),
    "Expected": Fields("clips speakers speakers_in splits classes classes_in hours sample_rates"),
    "Quoted": Fields("score sd unit", "system source caveat"),
    "Note": Fields("", "text names"),
    "FoldReport": Fields("repeat n_clips n_speakers score tuning_score figures", "name choices"),
    "Figure": Fields("kind", "title x_label y_label x series"),
    "Bootstrap": Fields("unit groups strata replicates sizes evenness decisions"),
    "MetricInfo": Fields("higher_is_better lowest highest decimals", "label"),
    "Details": Fields("names speakers truth predicted speaker_scores embedding", "embedded_features"),
    "Estimate": Fields("score interval"),
    "ShortcutBaseline": Fields("score interval difference ahead"),
    "Findings": Fields(
        "metrics subject_metrics positive groups gaps permutation robustness learning_curve importances audit"
    ),
    "GroupScore": Fields("score interval n_clips n_speakers all_classes", "column value"),
    "GroupGap": Fields("score interval", "column best worst"),
    "Permutation": Fields("score p count shuffled null_mean null_interval"),
    "ChangeScore": Fields("score interval difference", "change"),
    "CurvePoint": Fields("score interval fraction n_speakers n_clips"),
    "Importance": Fields("score interval direction", "feature"),
    "AuditSummary": Fields("shortcuts chance copy_groups conflicting_groups"),
    "ShortcutScore": Fields("score interval flagged", "name"),
}
