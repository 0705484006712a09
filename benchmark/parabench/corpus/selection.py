"""Apply the options that every task has to the corpus that it read."""

from parabench.contracts.task import Corpus, Task


def select(task: Task, corpus: Corpus) -> Corpus:
    return corpus
