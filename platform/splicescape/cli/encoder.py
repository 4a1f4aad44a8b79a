"""`prepare`, `pretrain` and `calibrate`."""

from typing import Annotated, Literal

import typer

from splicescape.cli.app import (
    AllSites,
    Annotation,
    ModelOut,
    ModelSpec,
    Reference,
    RegisteredName,
    Seed,
    TestContigs,
    ValidationShare,
    Workers,
    app,
    configured,
)


@app.command()
def prepare(
    reference: Reference,
    annotation: Annotation,
    out: Annotated[str, typer.Option(help="A folder for the shards. A rerun replaces them.")],
    teacher: Annotated[str | None, typer.Option(help="A model whose predictions become soft labels.")] = None,
    synthetic: Annotated[
        float | None, typer.Option(help="With a teacher: further windows for each annotated one. Default: 4.")
    ] = None,
    one_member: Annotated[
        bool, typer.Option("--one-member", help="The teacher's members take turns, instead of all labelling.")
    ] = False,
    test_contigs: TestContigs = None,
    validation_share: ValidationShare = None,
    all_transcripts: AllSites = False,
    window: Annotated[int | None, typer.Option(help="Labelled bases in a window. Default: 16384.")] = None,
    seed: Seed = None,
    workers: Workers = None,
) -> None:
    """Cut a genome into labelled windows for `pretrain`."""
    arguments = dict(locals())
    from splicescape.pipelines import prepare as job

    manifest = job.prepare(configured(job.PrepareConfig, arguments))
    for split, genes in manifest.genes.items():
        typer.echo(f"{split}: {manifest.windows_of(split):,} windows from {len(genes):,} genes")


@app.command()
def pretrain(
    windows: Annotated[str, typer.Option(help="The output of `prepare`.")],
    out: ModelOut = None,
    name: RegisteredName = None,
    workers: Workers = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the last run with these settings.")
    ] = False,
    steps: Annotated[int | None, typer.Option(help="Default: ten passes over the windows.")] = None,
    batch_size_per_worker: Annotated[
        int | None, typer.Option(help="Windows in a step. Default: 16 kb of them on a CPU, 512 kb on a GPU.")
    ] = None,
    learning_rate: Annotated[float | None, typer.Option(help="At its peak. Default: 0.004.")] = None,
    annotation_weight: Annotated[
        float | None, typer.Option(help="Of the annotation, against a teacher's 1. Default: 0.5.")
    ] = None,
    context: Annotated[
        int | None, typer.Option(help="Bases seen each way, 200 to 5000. Default: 5000.")
    ] = None,
    width: Annotated[int | None, typer.Option(help="Channels of the early blocks. Default: 48.")] = None,
    start_from: Annotated[
        str | None, typer.Option(help="A model to go on training, such as `bundled`; its layout is kept.")
    ] = None,
    checkpoints: Annotated[
        str | None, typer.Option(help="Default: in SPLICESCAPE_HOME; beside the windows on S3 or a cluster.")
    ] = None,
    checkpoint_every: Annotated[
        int | None, typer.Option(help="Steps; it validates then too. Default: 2000.")
    ] = None,
    compile: Annotated[bool, typer.Option("--compile", help="Use torch.compile.")] = False,
    float32: Annotated[
        bool, typer.Option("--float32", help="Default: bfloat16, where the hardware is faster in it.")
    ] = False,
    seed: Seed = None,
) -> None:
    """Train an encoder with Ray Train, and register it."""
    arguments = dict(locals())
    from splicescape.pipelines import pretrain as job

    result = job.pretrain(configured(job.PretrainConfig, arguments))
    if "validation_top_k" in result.metrics:
        typer.echo(
            "Validation genes: top-k {validation_top_k:.3f}, AP {validation_ap:.3f}".format(**result.metrics)
        )
    typer.echo(result.model)


@app.command()
def calibrate(
    reference: Reference,
    annotation: Annotation,
    model: ModelSpec = None,
    method: Annotated[
        Literal["scalar", "class-wise"], typer.Option(help="One temperature, or one for each class.")
    ] = "class-wise",
    all_transcripts: AllSites = False,
    test_contigs: TestContigs = None,
    validation_share: ValidationShare = None,
    out: ModelOut = None,
    name: RegisteredName = None,
    workers: Workers = None,
) -> None:
    """Fit a model's temperatures, as a new version."""
    arguments = dict(locals())
    from splicescape.pipelines import calibrate as job

    typer.echo(job.calibrate(configured(job.CalibrateConfig, arguments)))
