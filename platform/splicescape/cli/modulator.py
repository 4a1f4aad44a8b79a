"""`train-modulator`, `tune` and `promote`."""

from typing import Annotated, Literal

import typer

from splicescape.cli.app import (
    Build,
    Labels,
    LabelsAnnotation,
    LabelsReference,
    ModelOut,
    ModelSpec,
    RegisteredName,
    SplitTable,
    Workers,
    app,
    configured,
)

NOT_PROMOTED = 3
Splits = Annotated[
    str | None, typer.Option(help="What to train on: train, or train,validation. Default: train.")
]
Usage = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[CONDITION,...=]FILE",
        help="Learn conditions from a PSI table, rMATS's SE table, STAR's SJ.out.tab or a junction GCT.",
    ),
]
MeasuredTracks = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME[:CONDITION]=FILE", help="With --usage: BED, bedGraph, bigBed or bigWig."),
]
Samples = Annotated[str | None, typer.Option(help="A table with the condition of each sample of a GCT.")]


@app.command()
def train_modulator(
    labels: Labels = None,
    reference: LabelsReference = None,
    annotation: LabelsAnnotation = None,
    build: Build = "grch37",
    split_table: SplitTable = None,
    splits: Splits = None,
    usage: Usage = None,
    track: MeasuredTracks = None,
    samples: Samples = None,
    model: ModelSpec = None,
    fit: Annotated[
        str | None, typer.Option(help="YAML with the settings that a search space has under `fixed`.")
    ] = None,
    out: ModelOut = None,
    name: RegisteredName = None,
    workers: Workers = None,
) -> None:
    """Fit a modulator or conditions, as the challenger."""
    arguments = dict(locals())
    from splicescape.formats import validated
    from splicescape.pipelines import train_modulator as job
    from splicescape.runtime.storage import read_bytes
    from splicescape.training.search_space import parse_yaml

    if fit:
        arguments["fit"] = validated(
            job.TermsFitConfig if usage else job.FitConfig, parse_yaml(read_bytes(fit), fit), fit
        )
    typer.echo(job.train_modulator(configured(job.TrainModulatorConfig, arguments)))


@app.command()
def tune(
    space: Annotated[str, typer.Option(help="The search space, such as tune_spaces/modulator.yaml.")],
    labels: Labels = None,
    reference: LabelsReference = None,
    annotation: LabelsAnnotation = None,
    build: Build = "grch37",
    split_table: SplitTable = None,
    splits: Splits = None,
    usage: Usage = None,
    track: MeasuredTracks = None,
    samples: Samples = None,
    model: ModelSpec = None,
    trials: Annotated[int | None, typer.Option(help="Default: as the space says.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the last sweep with these inputs.")
    ] = False,
    checkpoints: Annotated[
        str | None, typer.Option(help="A folder for the sweep's state. Default: in SPLICESCAPE_HOME.")
    ] = None,
    out: ModelOut = None,
    name: RegisteredName = None,
    workers: Workers = None,
) -> None:
    """Search for the best modulator, as the challenger."""
    arguments = dict(locals())
    from splicescape.pipelines import tune as job

    typer.echo(job.tune(configured(job.TuneConfig, arguments)))


@app.command()
def promote(
    labels: Labels = None,
    reference: LabelsReference = None,
    annotation: LabelsAnnotation = None,
    build: Build = "grch37",
    split_table: SplitTable = None,
    split: Annotated[Literal["validation", "all"], typer.Option(help="Of each set.")] = "validation",
    name: RegisteredName = None,
    version: Annotated[str | None, typer.Option(help="The candidate. Default: the challenger.")] = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Go back to the champion before.")] = False,
    workers: Workers = None,
) -> None:
    """Make the challenger champion. If it is worse on any set, exit with status 3."""
    arguments = dict(locals())
    from splicescape.pipelines import promote as job

    if arguments.pop("rollback"):
        typer.echo(f"Version {job.roll_back(name or job.DEFAULT_NAME)} is champion again.")
        return
    typer.echo(decision := job.promote(configured(job.PromoteConfig, arguments)))
    if not decision.promoted:
        raise typer.Exit(NOT_PROMOTED)
