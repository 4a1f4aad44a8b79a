"""The command group, and what its commands share. They import their jobs late, to keep `--help` quick."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from splicescape import __version__

if TYPE_CHECKING:
    from splicescape.formats import Config

Parsed = TypeVar("Parsed", bound="Config")

app = typer.Typer(
    help="Predicts how genetic variants change RNA splicing. Any path may be an s3:// URI.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Reference = Annotated[str, typer.Option("-R", "--reference", help="The genome, as FASTA.")]
Annotation = Annotated[
    str, typer.Option("-A", "--annotation", help="GTF, GFF3, SpliceAI's gene table, grch37 or grch38.")
]
ModelSpec = Annotated[
    str | None, typer.Option(help="A model folder or models:/NAME@ALIAS. Default: the bundled model.")
]
ModelOut = Annotated[
    str | None, typer.Option(help="A new folder for the model. Default: one in SPLICESCAPE_HOME.")
]
RegisteredName = Annotated[str | None, typer.Option(help="Its name in the registry. Default: splicescape.")]
Workers = Annotated[int | None, typer.Option(help="Ray workers. Default: as many as the CPUs or GPUs allow.")]
TestContigs = Annotated[
    str | None, typer.Option(help="Never trained on or shown to a teacher. Default: 1,3,5,7,9.")
]
ValidationShare = Annotated[float | None, typer.Option(help="Of the other genes. Default: 0.06.")]
AllSites = Annotated[
    bool, typer.Option("--all-transcripts", help="Count the sites of all of a gene's transcripts.")
]

Labels = Annotated[list[str] | None, typer.Option(help="A labelled set: a table or a VCF.")]
SplitTable = Annotated[
    str | None, typer.Option(help="MFASS's split. Default: a split.tsv beside a local table.")
]
LabelsReference = Annotated[
    str | None, typer.Option("-R", "--reference", help="The genome, for a set without sequences.")
]
LabelsAnnotation = Annotated[
    str | None, typer.Option("-A", "--annotation", help="The genes, for a set without sequences.")
]
Build = Annotated[
    Literal["grch37", "grch38"], typer.Option(help="Which coordinates to use, where a set has both.")
]
Seed = Annotated[int | None, typer.Option(help="Default: 0.")]


def configured(kind: type[Parsed], arguments: Mapping[str, Any]) -> Parsed:
    """A job's config from its command's parameters. What was not given keeps the config's default."""
    from splicescape.formats import validated

    given = {key: value for key, value in arguments.items() if value is not None}
    for key in given.keys() & {"test_contigs", "splits"}:
        given[key] = given[key].replace(",", " ").split()
    return validated(kind, given, spelled=lambda key: f"--{key.replace('_', '-')}")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"splicescape {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Set SPLICESCAPE_VERBOSE=1 to see Ray's own messages."""
    if context.invoked_subcommand == "score":
        from splicescape.runtime.mlflow_store import store_made_meanwhile

        context.with_resource(store_made_meanwhile())
