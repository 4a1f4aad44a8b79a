"""Tracking and the registry, on SQLite and on a server."""

import logging
import pickle
import shutil
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

import servers
import splicescape
from splicescape.errors import SplicescapeError
from splicescape.runtime import registry
from splicescape.runtime.mlflow_store import connect, tracking_uri
from splicescape.runtime.tracking import log_finished_run, tracked_run


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("my runs")  # One store for all, as making one takes seconds.


@pytest.fixture(params=["sqlite", pytest.param("server", marks=pytest.mark.integration)])
def client(request, shared_home, monkeypatch):
    monkeypatch.setenv("SPLICESCAPE_HOME", str(shared_home))
    if request.param == "server":
        monkeypatch.setenv("MLFLOW_TRACKING_URI", request.getfixturevalue("mlflow_server").url)
    return connect(tracking_uri())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    for name in registry.MODEL_FILES:
        (tmp_path / "model" / name).write_text("first")
    return tmp_path / "model"


@pytest.mark.parametrize(("error", "status"), [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_the_status_says_how_a_run_ended(client, error, status):
    with pytest.raises(error), tracked_run("job", {}) as run:
        raise error
    assert client.get_run(run.id).info.status == status


def test_a_resumed_run_continues(client, folder):
    with suppress(KeyboardInterrupt), tracked_run("job", {"adam": {"rate": 1}, "workers": 1}) as first:
        raise KeyboardInterrupt
    with tracked_run("job", {"adam": {"rate": 1}, "workers": 2}, resume_id=first.id) as run:
        pickle.loads(pickle.dumps(run)).log_metrics({"loss": 0.5}, step=3)
        run.log_file(folder / "config.json")
    stored = client.get_run(first.id)
    assert stored.info.status == "FINISHED"
    assert (stored.data.params, stored.data.metrics) == ({"adam.rate": "1", "workers": "1"}, {"loss": 0.5})
    assert stored.data.tags == {"job": "job", "mlflow.runName": "job", "changed.workers": "2"}
    assert [file.path for file in client.list_artifacts(run.id)] == ["config.json"]


def test_a_finished_run_keeps_its_start(client):
    stored = client.get_run(log_finished_run("score", {}, {"records": 2}, started=1000.0))
    assert (stored.info.start_time, stored.data.metrics) == (1_000_000, {"records": 2})


def test_versions_and_aliases(client, folder, monkeypatch):
    stand_in = SimpleNamespace(score_pairs=lambda refs, alts: [len(alt) for alt in alts])
    monkeypatch.setattr(splicescape, "load_model", lambda folder: stand_in, raising=False)
    assert registry.alias_version("toy", "champion") is None
    with tracked_run("job", {}) as run:
        first = registry.register(folder, run, "toy", {"top_k": 0.9})
        (folder / "config.json").write_text("second")
        second = registry.register(folder, run, "toy")
    shutil.rmtree(folder)
    for version, text in ((first, "first"), (second, "second")):
        registry.set_alias("toy", "champion", version)
        model = registry.resolve_model("models:/toy@champion")
        assert (model.label, (model.folder / "config.json").read_text()) == (f"models:/toy/{version}", text)
    registry.set_version_tags("toy", first, {"gate": "passed"})
    assert registry.version_tags("toy", first) == {"top_k": "0.9", "gate": "passed"}
    for spec in ("models:/toy@best", "models:/toy/9", "models:/other/1", "models:/toy", "no-folder"):
        with pytest.raises(SplicescapeError, match=f"^{spec}: "):
            registry.resolve_model(spec)

    import mlflow.pyfunc
    import pandas

    wrapper = mlflow.pyfunc.load_model(client.get_model_version_download_uri("toy", first))
    assert wrapper.predict(pandas.DataFrame({"ref": ["A"], "alt": ["CG"]})) == [2]


def test_two_jobs_can_create_the_store_at_once(tmp_path):
    code = "from splicescape.runtime.tracking import *; log_finished_run('score', {}, {}, 0)"
    jobs = [
        subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.PIPE) for _ in range(2)
    ]
    assert [job.communicate()[1] for job in jobs] == [b"", b""]
    assert len(connect(tracking_uri()).search_runs(["1"])) == 2
    assert not list(tmp_path.iterdir())


def test_a_dead_server_costs_one_warning(folder, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{servers.free_ports(1)[0]}")
    with tracked_run("job", {"a": 1}) as run:
        run.log_metrics({"loss": 1})
        with pytest.raises(SplicescapeError, match="could not be reached"):
            registry.register(folder, run)
    assert run.id is None
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    assert "secret" not in caplog.text


@pytest.mark.integration
def test_what_is_logged_during_an_outage_arrives_later(mlflow_server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server.url)
    with tracked_run("job", {}) as run, mlflow_server.paused(), monkeypatch.context() as outage:
        outage.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
        for step in range(20):
            run.log_metrics({"loss": step}, step)
    client = connect(mlflow_server.url)
    assert {metric.step for metric in client.get_metric_history(run.id, "loss")} == set(range(20))
    assert client.get_run(run.id).info.status == "FINISHED"
