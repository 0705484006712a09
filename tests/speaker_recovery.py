"""How well clustering finds the true test speakers. `python tests/speaker_recovery.py CORPORA` prints the table."""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import parabench as pb
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import find_task
from parabench.features.store import FeatureStore
from parabench_methods.aggregation_svm import AggregationSvm
from parabench_methods.layer_fusion import LayerFusion

TASKS = {"ravdess": "ravdess", "emodb": "emodb", "speechocean-age": "speechocean762"}
FINDERS = {
    "`glr`": AggregationSvm(normalise="speaker", clustering="glr"),
    "`learned`": AggregationSvm(normalise="speaker"),
    "`learned`, in `layer-fusion`": LayerFusion(normalise="speaker"),
}


def recovery(method, dataset, store, fold):
    finder = method.fit_speaker_finder(dataset.training_set(store, fold, 0, Path()))
    speakers, clips = [dataset.clips[row].speaker for row in fold.test], dataset.view(store, fold.test)
    told = method.with_options({"speakers": len(set(speakers))})
    return [adjusted_rand_score(speakers, each.find_speakers(finder, clips)) for each in (method, told)]


if __name__ == "__main__":
    print("| Task |", " | ".join(FINDERS), "|")
    for task, folder in TASKS.items():
        dataset = load_dataset(find_task(task), Path(sys.argv[1], folder))
        store = FeatureStore(dataset.sources, pb.Runtime.detect())
        # EmoDB's own folds test one speaker each, which leaves nothing to find.
        folds = pb.SpeakerFolds(3, repeats=1).folds(dataset.clips) if task == "emodb" else dataset.first_deal().folds
        scores = [np.mean([recovery(method, dataset, store, fold) for fold in folds], 0) for method in FINDERS.values()]
        print(f"| `{task}` |", " | ".join(f"{found:.2f} ({told:.2f})" for found, told in scores), "|")
