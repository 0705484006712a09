"""Where extraction shards and folds run: in this process, or on a Dask cluster."""

import importlib.util
import io
import logging
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

lazy import cloudpickle
lazy import dask
lazy from distributed import Client, KilledWorker, as_completed
lazy from pydantic import BaseModel

from parabench.util.errors import ParabenchError, listing
lazy from parabench.compute.versions import versions

SINGLE_FILE_PREFIX = "parabench_plugin_"
"""Begins the module name of a plugin that was loaded from one file."""
_CONNECT_SECONDS = 10
_KEPT = "Finished work is kept: run the command again to resume."


class Executor:
    """Runs jobs one after the other, here."""

    remote = False

    def run[Output](self, function: Callable[..., Output], jobs: Sequence[tuple]) -> Iterator[tuple[int, Output]]:
        """Yield (index of the job, `function(*job)`) as jobs finish."""
        for index, job in enumerate(jobs):
            yield index, function(*job)


class DaskExecutor(Executor):
    """Runs jobs on workers, which must see the audio and the cache under the same paths."""

    remote = True

    def __init__(self, client: Any) -> None:
        self._client = client

    def run[Output](self, function: Callable[..., Output], jobs: Sequence[tuple]) -> Iterator[tuple[int, Output]]:
        futures = {}
        try:
            futures = {future: index for index, future in enumerate(self._submit(function, jobs))}
            for future in as_completed(futures, loop=self._client.loop):
                yield futures[future], future.result()
        except KilledWorker:
            raise ParabenchError(f"One job killed several workers in turn; they may lack memory. {_KEPT}") from None
        except CancelledError:
            raise ParabenchError(f"The Dask scheduler dropped the work, or went away. {_KEPT}") from None
        finally:
            for future in futures:
                future.release()

    def _submit(self, function: Callable[..., Any], jobs: Sequence[tuple]) -> list[Any]:
        # What all jobs share, such as the table of clips, is sent once. Unlike scattered data,
        # a task's output is made again if the worker that holds it dies.
        shared = {
            place: values[0]
            for place, values in enumerate(zip(*jobs, strict=True))
            if all(value is values[0] for value in values)
        }
        own = ({place: value for place, value in enumerate(job) if place not in shared} for job in jobs)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
            common = self._client.submit(bytes, pack((function, shared)), pure=False)
            here = versions()
            return [self._client.submit(_call, here, common, pack(rest), pure=False) for rest in own]


def pack(value: Any) -> bytes:
    # Workers cannot import a single-file plugin, so its code travels with the jobs.
    for name, module in list(sys.modules.items()):
        if name.startswith(SINGLE_FILE_PREFIX):
            cloudpickle.register_pickle_by_value(module)

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            # cloudpickle knows only plain modules. Lazy ones, such as parabench and transformers, are subclasses.
            if type(value) is not ModuleType and issubclass(type(value), ModuleType):
                return importlib.import_module, (value.__name__,)
            # A class that pydantic has yet to build is left half built once a worker has loaded it twice.
            if isinstance(value, type) and issubclass(value, BaseModel) and value is not BaseModel:
                value.model_rebuild(raise_errors=False)
                if value.__pydantic_complete__:
                    value.__pydantic_parent_namespace__ = None  # Every local of the function that defined it.
            return super().reducer_override(value)

    buffer = io.BytesIO()
    try:
        Pickler(buffer).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise ParabenchError(f"The task or method holds something that cannot be sent to a worker: {error}") from None
    return buffer.getvalue()


def _call(wanted: dict[str, str], common: bytes, own: bytes) -> Any:
    # The cache's keys and the result name the client's versions.
    found = versions()
    if others := [
        f"{name} {found.get(name)}, not {wanted[name]}" for name in wanted if found.get(name) != wanted[name]
    ]:
        raise ParabenchError(f"A worker has other versions than this machine:{listing(others)}")
    try:
        function, arguments = pickle.loads(common)
        arguments |= pickle.loads(own)
    except ImportError as error:
        raise ParabenchError(f"A worker lacks a package: {error}. Workers need this machine's packages.") from None
    try:
        return function(*(arguments[place] for place in sorted(arguments)))
    except RecursionError:
        trace = traceback.format_exc()
    # Dask cannot pickle so deep a traceback, and would leave the run waiting for ever.
    raise RecursionError(trace)


@contextmanager
def connect(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        yield Executor()
        return
    if not importlib.util.find_spec("distributed"):
        raise ParabenchError("--scheduler needs Dask. In the checkout, run: pip install '.[dask]'")
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ParabenchError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    # Having lost its scheduler, the client logs tracebacks. The run's own error says what happened.
    logger = logging.getLogger("distributed.client")
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        yield DaskExecutor(stack.enter_context(client))
