"""The options and steps of a method that can standardise each speaker's features."""

from typing import Any, Literal

import numpy as np

import parabench as pb
from parabench_methods.learners.cores import single_blas_thread
from parabench_methods.speakers.glr import cluster_by_glr
from parabench_methods.speakers.learned import cluster_in_spaces, fit_voice_space
from parabench_methods.speakers.one_sided import fit_label_spread, without_one_sided
from parabench_methods.speakers.voice import Voice


class SpeakerNormalising(pb.Method):
    """Training speakers are known. Test speakers are found by clustering, and never given."""

    normalise: Literal["global", "speaker"] = pb.option(
        "global", "speaker standardises within each speaker. It uses the test audio as a whole, and is ranked apart."
    )
    clustering: Literal["learned", "glr"] = pb.option(
        "learned", "How test speakers are found: in a space learned from the training speakers, or by Gaussians."
    )
    speakers: int | None = pb.option(
        None, "How many speakers a test side has. By default it follows from the clips per training speaker.", ge=1
    )

    def removes_speaker_differences(self) -> bool:
        return self.normalise == "speaker"

    def unused_options(self) -> set[str]:
        return set() if self.normalise == "speaker" else {"clustering", "speakers"}

    def describe_speakers(self) -> list[str]:
        """A sentence for `describe`, if there is anything to say."""
        if self.normalise == "global":
            return []
        how = "in a space learned from the training speakers" if self.clustering == "learned" else "with Gaussians"
        return [f"Features are standardised within each speaker, and test speakers are found by clustering {how}."]

    def extractors(self) -> list[pb.Extractor]:
        return [Voice()] if self.normalise == "speaker" else []

    def voice_views(self, clips: pb.Clips) -> list[np.ndarray]:
        """The feature sets that learned clustering compares clips by, with equal say."""
        return [dict(clips.parts(Voice()))["profile"]]

    def fit_speaker_finder(self, train: pb.TrainingSet) -> dict[str, Any] | None:
        if self.normalise == "global":
            return None
        if train.speakers is None:
            raise pb.ParabenchError(
                f"{self.name} with normalise=speaker needs the speaker of each training clip, and this corpus has none."
            )
        sizes = np.bincount(train.speakers)
        if self.clustering == "glr":
            # Nothing here catches a speaker who is cut in two, which costs far more than joining two speakers.
            return {"clips_per_speaker": float(sizes.max())}
        views = self.voice_views(train)
        with single_blas_thread():
            return {
                # Averaged over clips, so that many small speakers do not get a large one cut in pieces.
                "clips_per_speaker": float(sizes[train.speakers].mean()),
                "spaces": [fit_voice_space(view, train.speakers) for view in views],
                "label_spread": fit_label_spread(train, views[0], train.speakers),
            }

    def find_speakers(self, finder: dict[str, Any], clips: pb.Clips) -> np.ndarray:
        """A number per clip, which may be `UNKNOWN_SPEAKER`."""
        count = min(self.speakers or round(len(clips) / finder["clips_per_speaker"]), len(clips))
        if count <= 1:
            return np.zeros(len(clips), int)
        if self.clustering == "glr":
            return cluster_by_glr(dict(clips.parts(Voice()))["scatter"], count)
        views = self.voice_views(clips)
        with single_blas_thread():
            clusters = cluster_in_spaces(finder["spaces"], views, count)
        if "label_spread" in finder:
            return without_one_sided(finder["label_spread"], views[0], clusters)
        return clusters
