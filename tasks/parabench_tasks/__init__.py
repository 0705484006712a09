"""The built-in tasks, one module per corpus."""

import parabench as pb
from parabench_tasks.aibo import Aibo, AiboTwoClasses
from parabench_tasks.avid import Avid, AvidEnergy, AvidSpl
from parabench_tasks.eat import Eat
from parabench_tasks.emodb import Emodb
from parabench_tasks.ravdess import Ravdess, RavdessIntensity
from parabench_tasks.speechocean import SpeechoceanAge
from parabench_tasks.synthetic import Synthetic
from parabench_tasks.taukadial import Taukadial, TaukadialMmse
from parabench_tasks.urtic import Urtic


@pb.hookimpl
def parabench_tasks() -> list[type[pb.Task]]:
    return [
        *(Eat, Urtic, Aibo, AiboTwoClasses, Taukadial, TaukadialMmse, Avid, AvidSpl, AvidEnergy),
        *(Emodb, Ravdess, RavdessIntensity, SpeechoceanAge, Synthetic),
    ]
