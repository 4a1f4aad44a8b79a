import os
import subprocess
import sys
from pathlib import Path

import pytest

import servers
from splicescape.errors import SplicescapeError
from splicescape.runtime import cluster, resources, storage


def test_a_parent_cgroup_limits_the_cpus(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/cpu.max").write_text("350000 100000\n")
    (tmp_path / "job/step/cpu.max").write_text("max 100000\n")
    (tmp_path / "own").write_text("0::/job/step\n")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    assert resources.available_cpus() == 3


def test_nodes_that_an_autoscaler_may_add_count(monkeypatch):
    head = ({"CPU": 2}, 1)
    monkeypatch.setattr(resources, "_cluster_sizes", lambda: [[head], [head, ({"CPU": 8, "GPU": 1}, 4)]])
    resources.require_resources(4, 4, 1, 2)
    with pytest.raises(SplicescapeError, match="4 GPU"):
        resources.require_resources(5, 4, 1, 2)


@pytest.mark.parametrize("needs", [(1, 3, 0, 0), (2, 2, 0, 1), (1, 1, 1, 0)], ids=["node", "spare", "gpu"])
def test_a_request_must_fit_on_whole_nodes(monkeypatch, needs):
    monkeypatch.setattr(resources, "_cluster_sizes", lambda: [[({"CPU": 2}, 2)], []])
    resources.require_resources(2, 2)
    with pytest.raises(SplicescapeError, match="too small"):
        resources.require_resources(*needs)


def test_a_wrong_address_is_an_error(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{servers.free_ports(1)[0]}")
    with pytest.raises(SplicescapeError, match="cannot connect"), cluster.ray_session():
        pass


@pytest.mark.integration
def test_local_workers_find_the_credentials_in_the_real_home(s3, bucket, tmp_path):
    storage.write_bytes(f"{bucket}/key", b"seen")
    keys = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    lines = "".join(f"{key.lower()} = {s3.env[key]}\n" for key in keys)
    storage.write_bytes(f"{tmp_path}/.aws/credentials", f"[default]\n{lines}".encode())
    env = {k: v for k, v in os.environ.items() if k not in (*keys, "AWS_SHARED_CREDENTIALS_FILE")}
    command = [sys.executable, Path(__file__).with_name("two_sessions.py"), f"{bucket}/key"]
    job = subprocess.run(
        command, env=env | {"HOME": str(tmp_path)}, capture_output=True, text=True, timeout=180
    )
    assert (job.stdout, job.stderr) == ("b'seen'\nb'seen'\nTrue False\n", "")
