"""Runs in MLflow. Tracking is never worth a job: what goes wrong here costs one warning."""

import logging
import os
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from splicescape.runtime.mlflow_store import artifact_root, connect, describe, tracking_uri

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from mlflow import MlflowClient

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 300  # After an outage, so that a dead server costs a job a small share of its time.
_BACKLOG_CALLS = 100_000


class Run:
    """One MLflow run. It can be pickled, so a Ray worker can log to it.

    What is logged during an outage is kept, and sent when the server is back or the run ends.
    `id` is None if the run could not be started; nothing is logged then.
    """

    def __init__(self) -> None:
        self.id: str | None = None
        self.uri = tracking_uri()
        self._params: dict[str, str] = {}
        self._backlog: deque[tuple[str, dict[str, Any]]] = deque(maxlen=_BACKLOG_CALLS)
        self._paused_until = 0.0
        self._warned = False

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if self.id is not None:
            from mlflow.entities import Metric

            now = _milliseconds(time.time())
            batch = [Metric(key, float(value), now, step or 0) for key, value in metrics.items()]
            self._send("log_batch", metrics=batch)

    def log_params(self, params: Mapping[str, Any]) -> None:
        """Log nested mappings as `a.b`. MLflow can't change a parameter, so a new value becomes a tag."""
        if self.id is not None:
            from mlflow.entities import Param

            flat = dict(_flattened(params))
            new = {key: value for key, value in flat.items() if key not in self._params}
            self._params |= new
            self._send("log_batch", params=[Param(key, value) for key, value in new.items()])
            self.set_tags({f"changed.{k}": value for k, value in flat.items() if value != self._params[k]})

    def set_tags(self, tags: Mapping[str, Any]) -> None:
        if self.id is not None and tags:
            from mlflow.entities import RunTag

            self._send("log_batch", tags=[RunTag(key, str(value)) for key, value in tags.items()])

    def log_file(self, path: Path | str) -> None:
        self._send("log_artifact", local_path=str(path))

    def log_figure(self, figure: "Figure", name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            figure.savefig(Path(folder, name), dpi=150)
            self.log_file(Path(folder, name))

    def _start(self, job: str, started: float, resume_id: str | None, parent: "Run | None") -> None:
        if parent is not None and parent.id is None:
            return  # Its warning stands for all its children.
        try:
            client = connect(self.uri)
            if resume_id is not None and self._resume(client, resume_id):
                return
            tags = {"job": job} | ({"mlflow.parentRunId": str(parent.id)} if parent else {})
            experiment = _experiment_id(client, self.uri)
            self.id = client.create_run(experiment, _milliseconds(started), tags, run_name=job).info.run_id
        except Exception as error:
            self._warn(error)

    def _resume(self, client: "MlflowClient", run_id: str) -> bool:
        """Reopen the run, unless it was deleted or belongs to another store."""
        from mlflow.exceptions import MlflowException

        try:
            earlier = client.get_run(run_id)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return False
            raise
        if earlier.info.lifecycle_stage != "active":
            return False
        client.update_run(run_id, status="RUNNING")
        cut_short = f"tags.`mlflow.parentRunId` = '{run_id}' and attributes.status = 'RUNNING'"
        for child in client.search_runs([earlier.info.experiment_id], cut_short):
            client.set_terminated(child.info.run_id, "KILLED")
        self.id, self._params = run_id, dict(earlier.data.params)
        return True

    def _end(self, status: str) -> None:
        self._paused_until = 0.0
        self._send("set_terminated", status=status, end_time=_milliseconds(time.time()))

    def _send(self, method: str, **arguments: Any) -> None:
        if self.id is None:
            return
        self._backlog.append((method, arguments))
        while self._backlog and time.time() >= self._paused_until:
            method, arguments = self._backlog[0]
            try:
                getattr(connect(self.uri), method)(self.id, **arguments)
            except Exception as error:
                self._warn(error)
                if method != "log_artifact" and _is_outage(error):  # A file may be gone by the next try.
                    self._paused_until = time.time() + _PAUSE_SECONDS
                    return
            self._backlog.popleft()

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            logger.warning("%s; the job goes on, but may not be fully tracked", describe(self.uri, error))
        self._warned = True


@contextmanager
def _tracked(
    job: str, params: Mapping[str, Any], started: float, resume_id: str | None, parent: Run | None
) -> Iterator[Run]:
    run = Run()
    status = "KILLED"  # Unless the block ends, or raises an ordinary exception.
    try:
        run._start(job, started, resume_id, parent)
        run.log_params(params)
        yield run
        status = "FINISHED"
    except Exception:
        status = "FAILED"
        raise
    finally:
        run._end(status)


def tracked_run(
    job: str, params: Mapping[str, Any], *, resume_id: str | None = None, parent: Run | None = None
) -> AbstractContextManager[Run]:
    """A run that ends with the block, as FINISHED, FAILED or KILLED. `resume_id` continues an earlier one."""
    return _tracked(job, params, time.time(), resume_id, parent)


def log_finished_run(
    job: str, params: Mapping[str, Any], metrics: Mapping[str, float], started: float
) -> str | None:
    """Record a job that began at `started` (from `time.time()`) and is done. Returns the run's id."""
    with _tracked(job, params, started, None, None) as run:
        run.log_metrics(metrics)
    return run.id


def _experiment_id(client: "MlflowClient", uri: str) -> str:
    from mlflow.exceptions import MlflowException

    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "splicescape"
    if experiment := client.get_experiment_by_name(name):
        return str(experiment.experiment_id)
    try:
        return client.create_experiment(name, artifact_root(uri))
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):  # Another job was quicker.
            return str(experiment.experiment_id)
        raise


def _is_outage(error: Exception) -> bool:
    """Whether to try again later, as against a call that the store will always refuse."""
    from mlflow.exceptions import MlflowException

    return isinstance(error, MlflowException) and error.get_http_status_code() >= 500


def _flattened(params: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in params.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)
