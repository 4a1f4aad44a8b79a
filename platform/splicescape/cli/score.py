"""`score` and `import-model`."""

from typing import Annotated, Literal

import typer

from splicescape.cli.app import Annotation, ModelSpec, Reference, Workers, app, configured

Conditions = Annotated[
    list[str] | None, typer.Option(help="A tissue, cell line or knockdown that the model was trained on.")
]
Tracks = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FILE", help="A track that the model knows: BED, bedGraph, bigBed or bigWig."),
]


@app.command()
def score(
    reference: Reference,
    annotation: Annotation,
    input: Annotated[
        str, typer.Option("-I", "--input", help="VCF, VCF.gz or BCF; - is standard input.")
    ] = "-",
    output: Annotated[
        str,
        typer.Option("-O", "--output", help=".vcf, .vcf.gz, .bcf, .tsv or .parquet; - is standard output."),
    ] = "-",
    distance: Annotated[
        int | None,
        typer.Option(
            "-D", "--distance", help="Bases searched each way. Default: 500; 50 with --format spliceai."
        ),
    ] = None,
    mask: Annotated[
        int,
        typer.Option(
            "-M", "--mask", min=0, max=1, help="1 hides gains of annotated sites and losses of others."
        ),
    ] = 0,
    model: ModelSpec = None,
    format: Annotated[
        Literal["splicescape", "spliceai"], typer.Option(help="The INFO field.")
    ] = "splicescape",
    all_transcripts: Annotated[
        bool, typer.Option("--all-transcripts", help="Score every transcript, not one for each gene.")
    ] = False,
    condition: Conditions = None,
    track: Tracks = None,
    workers: Workers = None,
    report: Annotated[str | None, typer.Option(help="Also write an HTML page of the top variants.")] = None,
) -> None:
    """Score the variants of a VCF. Run a killed command again, and it resumes."""
    arguments = dict(locals())
    from splicescape.pipelines import score as job

    typer.echo(job.score(configured(job.ScoreConfig, arguments)), err=True)


@app.command()
def import_model(
    tool: Literal["spliceai", "openspliceai", "cispliceai"],
    path: Annotated[str, typer.Argument(help="The tool's wheel, a folder with its weights, or one file.")],
    out: Annotated[str, typer.Option(help="A new folder for the model.")],
    name: Annotated[str | None, typer.Option(help="Also register it in MLflow under this name.")] = None,
) -> None:
    """Convert another tool's weights into a model."""
    arguments = dict(locals())
    from splicescape.pipelines import import_model as job

    typer.echo(job.import_model(configured(job.ImportConfig, arguments)))
