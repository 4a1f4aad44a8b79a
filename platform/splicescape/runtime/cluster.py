"""The Ray session of a job: the caller's own, the cluster at RAY_ADDRESS, or a private local one."""

import json
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from splicescape.errors import SplicescapeError
from splicescape.runtime.environment import variables_set
from splicescape.runtime.local_ray import FOLDER_VARIABLE, private_ray
from splicescape.runtime.resources import available_cpus
from splicescape.runtime.signals import handlers_restored

if TYPE_CHECKING:
    from ray.train.torch import TorchConfig

_PACKAGE = Path(__file__).parents[1]
_QUIET_VARIABLES = {
    "RAY_DATA_LOG_LEVEL": "CRITICAL",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",  # Tune's newer reporter prints a banner at any verbosity.
}
_CONNECT_SECONDS = 10


def _ray_is_up() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def is_local() -> bool:
    """Whether the session is, or would be, a private Ray on this machine."""
    if _ray_is_up():
        return FOLDER_VARIABLE in os.environ
    return os.environ.get("RAY_ADDRESS", "") in ("", "local")  # `ray job submit` sets it too.


@contextmanager
def ray_session(workers: int | None = None) -> Iterator[None]:
    """Have Ray for the length of the block. A Ray that was up already is used as it is, and left up.

    A private Ray declares a CPU for each of `workers`, even if the machine has fewer.
    """
    verbose = os.environ.get("SPLICESCAPE_VERBOSE", "") not in ("", "0")
    with ExitStack() as stack:
        stack.enter_context(handlers_restored())
        if not _ray_is_up():
            log_options = {
                "logging_level": logging.INFO if verbose else logging.ERROR,
                "log_to_driver": verbose,
            }
            stack.enter_context(variables_set({} if verbose else _QUIET_VARIABLES))
            if is_local():
                stack.enter_context(private_ray(max(workers or 0, available_cpus()), log_options))
            else:
                stack.enter_context(_connected(os.environ["RAY_ADDRESS"], log_options))
            _set_chatter(verbose)
        yield


def _set_chatter(verbose: bool) -> None:
    from ray._private import worker
    from ray.data import DataContext

    # Whatever `log_to_driver` says, Ray reports dead workers on standard output, which may hold a VCF.
    worker._worker_logs_enabled = verbose
    context = DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = verbose
    # What fails is raised to the caller, so the libraries need not print it as well.
    for name in ("ray.data", "ray.train", "ray.tune"):
        logging.getLogger(name).setLevel(logging.INFO if verbose else logging.CRITICAL)


@contextmanager
def _connected(address: str, log_options: dict[str, Any]) -> Iterator[None]:
    import ray

    if "://" in address:
        raise SplicescapeError(
            f"RAY_ADDRESS={address}: give the head's host:port, or run the job with `ray job submit`"
        )
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}"))
    # Ray refuses a second py_modules, so a submitter's own list must hold the package.
    runtime_env = {} if "py_modules" in job.get("runtime_env", {}) else {"py_modules": [str(_PACKAGE)]}
    try:
        try:
            host, _, port = address.rpartition(":")
            if host:  # Ray itself would retry a wrong address for minutes.
                socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
            with handlers_restored():
                ray.init(address=address, runtime_env=runtime_env, **log_options)
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise SplicescapeError(f"RAY_ADDRESS={address}: cannot connect: {cause}") from error
        yield
    finally:
        ray.shutdown()


def beside_driver() -> dict[str, Any]:
    """Options for an actor that shares this node's disk and fate, and takes no worker's CPU."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return {"num_cpus": 0, "scheduling_strategy": here}


def last_line(error: object) -> str:
    """The cause of one of Ray's errors, whose text begins with the workers' tracebacks."""
    return str(error).strip().rpartition("\n")[2].strip()


def torch_backend(use_gpu: bool) -> "TorchConfig":
    """The `torch_config` for a TorchTrainer. On a private Ray, it opens no port to the network."""
    from ray.train.torch import TorchConfig

    from splicescape.runtime.rendezvous import FileTorchConfig

    return (FileTorchConfig if is_local() else TorchConfig)(backend="nccl" if use_gpu else "gloo")
