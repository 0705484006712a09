"""The built-in tasks, one module per corpus."""

import parabench as pb
from parabench_tasks.emodb import Emodb
from parabench_tasks.ravdess import Ravdess, RavdessIntensity
from parabench_tasks.speechocean import SpeechoceanAge
from parabench_tasks.synthetic import Synthetic


@pb.hookimpl
def parabench_tasks() -> list[type[pb.Task]]:
    return [Emodb, Ravdess, RavdessIntensity, SpeechoceanAge, Synthetic]
