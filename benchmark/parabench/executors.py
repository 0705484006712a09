"""Where extraction shards and folds run: in this process, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from parabench.errors import ParabenchError

Output = TypeVar("Output")
SINGLE_FILE_PREFIX = "parabench_plugin_"
"""Begins the module name of a plugin that was loaded from one file."""


class Executor:
    """Runs jobs one after the other, here."""

    remote = False

    def run(self, function: Callable[..., Output], jobs: Sequence[tuple]) -> Iterator[tuple[int, Output]]:
        """Yield (index of the job, `function(*job)`) as jobs finish."""
        for index, job in enumerate(jobs):
            yield index, function(*job)


class DaskExecutor(Executor):
    """Runs jobs on workers, which must see the audio and the cache under the same paths."""

    remote = True

    def __init__(self, client: Any) -> None:
        self._client = client

    def run(self, function: Callable[..., Output], jobs: Sequence[tuple]) -> Iterator[tuple[int, Output]]:
        import cloudpickle
        from distributed import as_completed

        # Workers cannot import a single-file plugin, so its code travels with each job.
        for name, module in list(sys.modules.items()):
            if name.startswith(SINGLE_FILE_PREFIX):
                cloudpickle.register_pickle_by_value(module)
        futures = {
            self._client.submit(_unpack_and_call, cloudpickle.dumps((function, job)), pure=False): index
            for index, job in enumerate(jobs)
        }
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            self._client.cancel(list(futures))


def _unpack_and_call(packed: bytes) -> Any:
    import cloudpickle

    function, job = cloudpickle.loads(packed)
    return function(*job)


@contextmanager
def connect(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        yield Executor()
        return
    try:
        from distributed import Client
    except ImportError:
        raise ParabenchError("--scheduler needs Dask. In the checkout, run: pip install '.[dask]'") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ParabenchError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield DaskExecutor(client)
