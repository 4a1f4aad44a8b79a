"""Three ways to run a command: in this process, in one of its own, and through `ray job submit`."""

import io
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest
import ray  # noqa: F401  (It brings psutil.)

# isort: split
import psutil

import servers
from splicescape.cli import main
from splicescape.runtime.mlflow_store import connect, tracking_uri
from splicescape.runtime.signals import handlers_restored

ROOT = Path(__file__).parents[2]
COMMAND = servers.BIN / "splicescape"
TIMEOUT = 400
_PROGRESS = re.compile(r"[\w ]+: [\d,]+ of [\d,]+")
_WITH_SMALL_SHARDS = """
from splicescape.runtime import task_pool
task_pool.TASK_SIZE = 1
import splicescape.__main__
"""


def _ended(words) -> tuple[object, str]:
    printed = io.StringIO()
    with (
        patch.object(sys, "argv", ["splicescape", *map(str, words)]),
        handlers_restored(),
        redirect_stdout(printed),
        redirect_stderr(printed),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return stop.value.code, printed.getvalue()


def run(*words, status: int = 0) -> str:
    """What the command printed."""
    code, printed = _ended(words)
    assert code == status, printed
    return printed


def refused(*words) -> str:
    """The command's error, which must be one line and all that it says."""
    message, printed = _ended(words)
    assert (type(message), printed) == (str, "")  # Python prints such an exit code, and exits with 1.
    assert message.startswith("error: ") and "\n" not in message
    return message


def submit(cluster: servers.Server, *entry_point) -> None:
    command = [servers.BIN / "ray", "job", "submit", "--working-dir", "."]
    command += ["--runtime-env-json", '{"excludes": ["/.?*"]}', "--", *map(str, entry_point)]  # tools' caches
    job = subprocess.run(
        command, cwd=ROOT, env=os.environ | cluster.env, capture_output=True, text=True, timeout=TIMEOUT
    )
    assert job.returncode == 0, job.stdout or job.stderr


class Job(servers.Server):
    def processes(self, title: str = "") -> list[psutil.Process]:
        driver, found = psutil.Process(self.process.pid), []
        for each in [driver, *driver.children(recursive=True)]:
            with suppress(psutil.Error):
                found += [each] * " ".join(each.cmdline()).startswith(title)
        return found

    def listening_hosts(self) -> set[str]:
        pids = {each.pid for each in self.processes()}
        sockets = [each for each in psutil.net_connections() if each.pid in pids and each.status == "LISTEN"]
        return {each.laddr.ip.removeprefix("::ffff:") for each in sockets}

    def finish(self) -> tuple[int, list[str]]:
        """The exit status, and the first word of each line that is not about progress."""
        status, lines = self.process.wait(TIMEOUT), self.log.read_text().splitlines()
        print(*lines, sep="\n")
        return status, [line.partition(" ")[0] for line in lines if not _PROGRESS.fullmatch(line)]

    def stop(self, number: int) -> tuple[int, list[str]]:
        """Sends the signal to the driver, and checks that none of its processes outlives it for long."""
        processes = self.processes()
        self.process.send_signal(number)
        ending = self.finish()
        for _ in range(300):
            processes = [each for each in psutil.wait_procs(processes, 0.2)[1] if _is_alive(each)]
        assert processes == []
        return ending


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def started(log: Path, *words, env: dict[str, str] | None = None) -> Iterator[Job]:
    """Each stretch is a shard of its own, so that there is time to disturb a small job."""
    with servers.running([sys.executable, "-c", _WITH_SMALL_SHARDS, *words], log, env or {}) as process:
        yield Job(process, log, "", {})


def client():
    return connect(tracking_uri())


def runs(job: str, condition: str = "") -> list:
    """The newest first."""
    experiments = [each.experiment_id for each in client().search_experiments()]
    return client().search_runs(experiments, " and ".join(filter(None, [f"tags.job = '{job}'", condition])))
