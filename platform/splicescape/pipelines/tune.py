"""Searches the modulator's settings with Ray Tune, Optuna and ASHA, then refits the best."""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from pydantic import Field

from splicescape.errors import SplicescapeError
from splicescape.formats import Config, parse_versioned
from splicescape.models.folder import fingerprint
from splicescape.pipelines.train_modulator import (
    Fitted,
    ModulatorJobConfig,
    Prepared,
    PreparedUsage,
    fit_and_keep,
    prepare_training,
    prepare_usage,
)
from splicescape.reports.trials import trials_figure
from splicescape.runtime import cluster, resources, storage
from splicescape.runtime.environment import variables_set
from splicescape.runtime.home import home
from splicescape.runtime.model_store import check_destination
from splicescape.runtime.progress import progress
from splicescape.runtime.tracking import Run, tracked_run
from splicescape.training.search_space import SearchSpace, parse_search_space

SWEEP_VERSION = 1
_GRACE_SHARE = 0.25


class TuneConfig(ModulatorJobConfig):
    space: str
    trials: int | None = Field(default=None, gt=0)
    checkpoints: str | None = None
    resume: bool = False


class _Trial(Config):
    point: dict[str, Any]
    objective: float


class _Sweep(Config):
    """All that a resumed sweep needs: Optuna is told of the finished trials, and goes on."""

    format_version: int = SWEEP_VERSION
    run_id: str | None = None
    trials: Sequence[_Trial] = ()


def tune(config: TuneConfig) -> Fitted:
    space = parse_search_space(storage.read_bytes(config.space), config.space)
    check_destination(config.out)
    if (space.trains_on == "usage") != bool(config.usage):
        raise SplicescapeError(
            f"{config.space} has `trains_on: {space.trains_on}`, so it needs --{space.trains_on}"
        )
    prepared = prepare_usage(config) if config.usage else prepare_training(config)
    if isinstance(prepared, Prepared) and not prepared.data.targets.label.isfinite().any():
        raise SplicescapeError("a sweep ranks its trials by average precision, so it needs labels")
    identity = repr(
        (space.fixed, space.search, prepared.sets, fingerprint(prepared.model, encoder_only=True))
    )
    root = config.checkpoints or str(home() / "runs")
    state = storage.join(root, f"sweep-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.json")
    if config.resume and not storage.exists(state):
        raise SplicescapeError(f"{root} has no sweep with this space, model and labels to resume")
    sweep = (
        parse_versioned(_Sweep, storage.read_bytes(state), SWEEP_VERSION, state)
        if config.resume
        else _Sweep()
    )
    wanted, finished = config.trials or space.trials, list(sweep.trials)

    params = config.model_dump() | {"search": space.model_dump(exclude_none=True)}
    with tracked_run("tune", params, resume_id=sweep.run_id) as run:
        with progress("Trials", wanted) as report:

            def record(*trials: _Trial) -> None:
                finished.extend(trials)
                storage.write_bytes(state, _Sweep(run_id=run.id, trials=finished).model_dump_json().encode())
                report(len(finished))

            record()
            if len(finished) < wanted:
                with cluster.ray_session(config.workers):
                    _search(space, prepared, sweep.trials, wanted, config.workers, run, record)
        best = space.fit_config(max(finished, key=lambda trial: trial.objective).point)
        run.log_params({"best": best.model_dump()})
        results = [(trial.point, trial.objective) for trial in finished]
        run.log_figure(trials_figure(results, space.search), "trials.png")
        return fit_and_keep(prepared, best, config, run)


def _trial(point: dict[str, Any], space: SearchSpace, prepared: Prepared | PreparedUsage) -> None:
    import ray.tune

    torch.set_num_threads(1)
    fit = space.fit_config(point)
    for epoch, metrics in enumerate(prepared.epochs(fit), 1):
        ray.tune.report(
            {
                "figures": metrics,
                "objective": metrics[prepared.objective],
                "percent": 100 * epoch // fit.epochs,
            }
        )


def _search(
    space: SearchSpace,
    prepared: Prepared | PreparedUsage,
    earlier: Sequence[_Trial],
    wanted: int,
    workers: int | None,
    run: Run,
    record: Callable[[_Trial], None],
) -> None:
    import optuna
    import ray.tune
    from ray.tune.schedulers import ASHAScheduler
    from ray.tune.search.optuna import OptunaSearch

    from splicescape.pipelines.trial_runs import TrialRuns

    resources.require_resources(workers or 1, 1)
    optuna.logging.set_verbosity(logging.ERROR)
    domains = {
        key: ray.tune.choice(list(domain.choice))
        if domain.choice
        else (ray.tune.uniform if domain.uniform else ray.tune.loguniform)(*domain.extremes)
        for key, domain in space.search.items()
    }
    search = OptunaSearch(domains, metric="objective", mode="max", seed=space.fixed.seed + len(earlier))
    for trial in earlier:
        search.add_evaluated_point(trial.point, trial.objective)
    with ExitStack() as stack:
        # Tune's own handler would turn Ctrl-C into a normal return, and its loggers repeat MLflow's.
        stack.enter_context(
            variables_set({"TUNE_DISABLE_SIGINT_HANDLER": "1", "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1"})
        )
        runs = stack.enter_context(
            TrialRuns(run, lambda point, objective: record(_Trial(point=point, objective=objective)))
        )
        analysis = ray.tune.run(
            ray.tune.with_parameters(_trial, space=space, prepared=prepared),
            metric="objective",
            mode="max",
            num_samples=wanted - len(earlier),
            search_alg=search,
            scheduler=ASHAScheduler(
                "percent", max_t=100, grace_period=int(100 * _GRACE_SHARE), reduction_factor=2
            ),
            max_concurrent_trials=workers or max(int(ray.cluster_resources().get("CPU", 1)), 1),
            reuse_actors=True,
            max_failures=2,
            raise_on_failed_trial=False,
            storage_path=stack.enter_context(tempfile.TemporaryDirectory()),
            callbacks=[runs],
            verbose=0,
        )
    if failed := [trial for trial in analysis.trials if trial.status == "ERROR"]:
        cause = cluster.last_line(failed[0].get_error())
        raise SplicescapeError(f"{len(failed)} trial(s) failed, and --resume goes on from the rest: {cause}")
