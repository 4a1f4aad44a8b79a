"""`explain` and `landscape`."""

from typing import Annotated, Literal

import typer

from splicescape.cli.app import Annotation, ModelSpec, Reference, Workers, app, configured
from splicescape.cli.score import Conditions, Tracks

Distance = Annotated[int, typer.Option("-D", "--distance", help="Bases searched on each side of a variant.")]
Gene = Annotated[str | None, typer.Option(help="A gene's name or a transcript's id.")]


@app.command()
def explain(
    variant: Annotated[
        list[str], typer.Argument(help="Like 20-2776626-A-T, 'chr20:2776626 A>T' or 20:g.2776626del.")
    ],
    reference: Reference,
    annotation: Annotation,
    output: Annotated[
        str | None, typer.Option("-O", "--output", help="The figure: .png, .svg or .pdf.")
    ] = None,
    gene: Gene = None,
    distance: Distance = 500,
    mask: Annotated[int, typer.Option("-M", "--mask", min=0, max=1, help="As for `score`.")] = 0,
    model: ModelSpec = None,
) -> None:
    """Show what one variant does, in a figure and a sentence."""
    from splicescape.pipelines import explain as job
    from splicescape.runtime.storage import check_output

    if output is not None:
        check_output(output, job.FIGURE_ENDINGS, {"reference": reference, "annotation": annotation})
    explanation = job.explain(
        " ".join(variant), reference, annotation, model, gene=gene, distance=distance, mask=bool(mask)
    )
    if output is not None:
        explanation.save(output)
    typer.echo(explanation)


@app.command()
def landscape(
    reference: Annotated[str, typer.Option("-R", "--reference", help="A genome, or any FASTA.")],
    out: Annotated[str, typer.Option("-O", "--out", help="A new folder for the table and the tracks.")],
    annotation: Annotated[
        str | None,
        typer.Option("-A", "--annotation", help="For --gene, and to list the sites that it lacks."),
    ] = None,
    gene: Gene = None,
    region: Annotated[
        str | None, typer.Option(help="Like 20:2776001-2777000. Default: the whole gene, or the whole FASTA.")
    ] = None,
    strand: Literal["+", "-", "both"] = "both",
    threshold: Annotated[float, typer.Option(help="The probability from which a site is listed.")] = 0.5,
    saturate: Annotated[
        bool, typer.Option("--saturate", help="Also score every SNV, in up to 100 kb, and draw a heat map.")
    ] = False,
    distance: Distance = 500,
    model: ModelSpec = None,
    condition: Conditions = None,
    track: Tracks = None,
    workers: Workers = None,
) -> None:
    """Write each base's acceptor and donor probability."""
    arguments = dict(locals())
    from splicescape.pipelines import landscape as job

    typer.echo(job.landscape(configured(job.LandscapeConfig, arguments)))
