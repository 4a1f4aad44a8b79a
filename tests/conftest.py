"""Keeps every test away from the user's data and clusters, and starts servers when first asked."""

import os
import tempfile
from pathlib import Path

import pytest

import servers
from splicescape.runtime.environment import variables_set
from splicescape.runtime.local_ray import OFFLINE_SWITCHES

pytest_plugins = ["saved_files"]

# On import, so that it also holds for what test modules import and for fixtures of any scope.
for _name in list(os.environ):
    if _name.startswith(
        ("AWS_", "MLFLOW_", "RAY_ADDRESS", "RAY_API_SERVER_ADDRESS", "RAY_AUTH_", "RAY_JOB_")
    ):
        del os.environ[_name]
os.environ.update(
    OFFLINE_SWITCHES,
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_CONFIG_FILE=os.devnull,
)


@pytest.fixture(scope="session", autouse=True)
def _home_for_shared_fixtures(tmp_path_factory):
    with variables_set({"SPLICESCAPE_HOME": str(tmp_path_factory.mktemp("shared-home"))}):
        yield


@pytest.fixture(autouse=True)
def isolated_home(tmp_path_factory, monkeypatch) -> Path:
    """An empty SPLICESCAPE_HOME for each test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SPLICESCAPE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """An S3 server, with `.env`, `.new_folder()`, `.client()` and `.paused()`."""
    with servers.s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def bucket(s3, monkeypatch) -> str:
    """The s3:// URI of an empty folder in a bucket, with the AWS variables set for this test."""
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    return s3.new_folder()


@pytest.fixture(scope="session")
def mlflow_server(tmp_path_factory):
    """An MLflow server, with `.url`, `.env` and `.paused()`."""
    with servers.mlflow_server(tmp_path_factory.mktemp("mlflow")) as server:
        yield server


@pytest.fixture(scope="session")
def ray_cluster(s3, mlflow_server):
    """Two Ray nodes that know both servers. Give `.env` to a subprocess: Ray reads its token only once."""
    with (
        tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as folder,
        servers.ray_cluster(Path(folder), s3.env | mlflow_server.env) as cluster,
    ):
        yield cluster
