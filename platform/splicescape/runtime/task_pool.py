"""Runs a worker over numbered tasks: in a Ray Data actor pool, or in this process if the job is small."""

import logging
import pickle
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, Protocol, TypeVar

from splicescape.errors import SplicescapeError
from splicescape.runtime.cluster import beside_driver, is_local, last_line, ray_session
from splicescape.runtime.resources import cluster_gpus, local_device, require_resources
from splicescape.runtime.threads import map_on_threads

Task = TypeVar("Task", contravariant=True)
Result = TypeVar("Result", covariant=True)
Item = TypeVar("Item")

# In multiplications: a task takes a core a second or two. Threads finish a smaller job before Ray pays.
TASK_SIZE, JOB_WORTH_RAY = 6e10, 4e12
_WORKERS_PER_GPU = 4  # Their work on the CPU would otherwise leave the GPU idle.
_FRUITLESS_TRIES = 3


class Worker(Protocol[Task, Result]):
    def to(self, device: str) -> None: ...

    def __call__(self, task: Task, /) -> Result: ...


def grouped(items: Iterable[Item], size: Callable[[Item], float], enough: float) -> Iterator[list[Item]]:
    """In order. A group ends with the item that brings it to `enough`."""
    group, total = [], 0.0
    for item in items:
        group.append(item)
        if (total := total + size(item)) >= enough:
            yield group
            group, total = [], 0.0
    if group:
        yield group


def map_tasks(
    worker: Worker[Task, Result],
    load: Callable[[int], Task],
    numbers: Sequence[int],
    workers: int | None,
    is_small: bool,
) -> Generator[tuple[int, Result], None, None]:
    """Results come as they finish. `load` runs on this machine, so no worker needs its disk.

    With `workers` unset, a small job stays in this process, and a larger one takes every CPU or GPU.
    """
    if workers is None and is_small:
        worker.to(local_device())
        with closing(map_on_threads(worker, map(load, numbers))) as results:
            yield from zip(numbers, results, strict=True)
    elif numbers:
        with ray_session(workers):
            yield from _map_with_retries(worker, load, numbers, workers)


def _map_with_retries(
    worker: Worker, load: Callable[[int], Any], numbers: Sequence[int], workers: int | None
) -> Iterator[tuple[int, Any]]:
    """Ray's own restarts print an error on every run, and never give up on a task that kills its worker."""
    from ray.exceptions import RayError

    unfinished, fruitless = set(numbers), 0
    while unfinished:
        fruitless += 1
        try:
            for number, result in _map_on_ray(worker, load, sorted(unfinished), workers):
                unfinished.remove(number)
                fruitless = 0
                yield number, result
        except RayError as error:
            cause = last_line(error)
            if fruitless == _FRUITLESS_TRIES:
                raise SplicescapeError(f"the workers failed {fruitless} times in a row: {cause}") from error
            logging.getLogger(__name__).warning("a worker failed, so new ones take over: %s", cause)


def _map_on_ray(
    worker: Worker, load: Callable[[int], Any], numbers: Sequence[int], workers: int | None
) -> Iterator[tuple[int, Any]]:
    import pyarrow as pa
    import ray

    gpus = cluster_gpus()
    cpus = int(ray.cluster_resources().get("CPU", 0))
    workers = workers or max(min(cpus, gpus * _WORKERS_PER_GPU) if gpus else cpus, 1)
    gpus_each = int(100 / -(-workers // gpus)) / 100 if gpus else 0
    require_resources(workers, 1, gpus_each)
    feeder = ray.remote(_Feeder).options(**beside_driver()).remote(load, pickle.dumps(worker))
    # `max_restarts` has no other way in.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    results = ray.data.from_blocks([pa.table({"number": [number]}) for number in numbers]).map_batches(
        _PoolActor,
        fn_constructor_args=(feeder, "cuda" if gpus else "cpu"),
        # An autoscaling cluster can start on the nodes that it has.
        compute=ray.data.ActorPoolStrategy(
            min_size=min(workers, len(numbers)) if is_local() else 1,
            initial_size=min(workers, len(numbers)),
            max_size=workers,
            max_tasks_in_flight_per_actor=2,
        ),
        batch_size=1,
        batch_format="pyarrow",
        num_cpus=1,
        num_gpus=gpus_each,
        max_restarts=0,
    )
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for row in batch.to_pylist():
            if isinstance(result := pickle.loads(row["result"]), SplicescapeError):
                raise result
            yield row["number"], result


class _Feeder:
    def __init__(self, load: Callable[[int], Any], worker: bytes) -> None:
        self._load, self._worker = load, worker

    def worker(self) -> bytes:
        """Still pickled, which spares this process the import of PyTorch."""
        return self._worker

    def task(self, number: int) -> Any:
        try:
            return self._load(number)
        except SplicescapeError as error:
            return SplicescapeError(str(error))


class _PoolActor:
    """Returns users' errors as values: raised, Ray would wrap them in its tracebacks."""

    def __init__(self, feeder: Any, device: str) -> None:
        import ray
        import torch

        torch.set_num_threads(1)
        self._worker, self._feeder = pickle.loads(ray.get(feeder.worker.remote())), feeder
        self._worker.to(device)

    def __call__(self, batch: Any) -> Any:
        import pyarrow as pa

        results = [pickle.dumps(self._result(number)) for number in batch["number"].to_pylist()]
        return batch.append_column("result", pa.array(results, pa.large_binary()))

    def _result(self, number: int) -> Any:
        import ray

        task = ray.get(self._feeder.task.remote(number))
        try:
            return task if isinstance(task, SplicescapeError) else self._worker(task)
        except SplicescapeError as error:
            return SplicescapeError(str(error))
