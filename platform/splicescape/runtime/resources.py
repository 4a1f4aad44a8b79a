"""What this machine and the Ray cluster have to offer."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from splicescape.errors import SplicescapeError

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUP = Path("/proc/self/cgroup")
_UNLIMITED_NODES = 10_000

Nodes = list[tuple[Mapping[str, float], int]]  # Each kind of node's resources, and how many there are.


def available_cpus() -> int:
    """The CPUs that this process may use, given its affinity and its cgroups' quotas."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, math.floor(min([cpus, *_cgroup_quotas()])))


def _cgroup_quotas() -> list[float]:
    limits = [[_CGROUPS / "cpu/cpu.cfs_quota_us", _CGROUPS / "cpu/cpu.cfs_period_us"], [_CGROUPS / "cpu.max"]]
    with suppress(OSError):
        own = Path(_OWN_CGROUP.read_text().rpartition("0::/")[2].strip())
        limits += [[_CGROUPS / group / "cpu.max"] for group in (own, *own.parents)]
    quotas = []
    for files in limits:
        with suppress(OSError, ValueError):  # The other cgroup version, or "max".
            quota, period = (int(word) for file in files for word in file.read_text().split())
            if quota > 0:
                quotas.append(quota / period)
    return quotas


def local_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def _cluster_sizes() -> list[Nodes]:
    """The cluster as it is and, if its autoscaler says, as large as it may grow."""
    import ray
    from ray._private.state import state

    now: Nodes = [(node["Resources"], 1) for node in ray.nodes() if node["Alive"]]
    config = state.get_cluster_config()
    groups = config.node_group_configs if config else []
    grown: Nodes = [
        (dict(g.resources), g.max_count if g.max_count >= 0 else _UNLIMITED_NODES) for g in groups
    ]
    return [now, grown]


def _total(nodes: Nodes, resource: str) -> float:
    return sum(resources.get(resource, 0) * count for resources, count in nodes)


def _workers_that_fit(nodes: Nodes, needs: Mapping[str, float]) -> float:
    # A worker can't straddle two nodes. The epsilon is for shares such as 0.1.
    return sum(
        count
        * min((int(has.get(name, 0) / need + 1e-9) for name, need in needs.items() if need), default=1e9)
        for has, count in nodes
    )


def cluster_gpus() -> int:
    """The GPUs that the connected cluster has, or that its autoscaler may add up to."""
    return int(max(_total(nodes, "GPU") for nodes in _cluster_sizes()))


def require_resources(workers: int, cpus_each: float, gpus_each: float = 0, spare_cpus: float = 0) -> None:
    """Raise if the connected cluster could never run these workers: Ray would wait without a word."""
    sizes = _cluster_sizes()
    for nodes in sizes:
        fit = _workers_that_fit(nodes, {"CPU": cpus_each, "GPU": gpus_each})
        if fit >= workers and _total(nodes, "CPU") + 1e-9 >= workers * cpus_each + spare_cpus:
            return
    largest = max(sizes, key=lambda nodes: _total(nodes, "CPU"))
    raise SplicescapeError(
        f"the Ray cluster is too small: {workers} worker(s) need {cpus_each:g} CPU(s) and {gpus_each:g} "
        f"GPU(s) each, plus {spare_cpus:g} CPU(s) to feed them, but it has at most "
        f"{_total(largest, 'CPU'):g} CPU(s) and {_total(largest, 'GPU'):g} GPU(s) on "
        f"{sum(count for _, count in largest)} node(s); ask for fewer workers or add nodes"
    )
