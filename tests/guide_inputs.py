"""The files that the guides name, cut from the bundled sample so that every command is quick."""

import gzip
from pathlib import Path

import pysam
import yaml

from splicescape.genome.reference import Reference
from splicescape.genome.sequence import decode
from splicescape.genome.transcript import Transcript
from splicescape.pipelines.demo import ANNOTATION, REFERENCE, SAMPLE
from splicescape.runtime.inputs import open_genome
from splicescape.text.tables import write_table
from splicescape.training.gene_splits import split_genes

ROOT = Path(__file__).parents[1]
_LABELLED_GENES = 20


def write_inputs(folder: Path) -> None:
    reference, annotation = open_genome(REFERENCE, ANNOTATION)
    spliced = sorted(
        (each for each in annotation if len(each.exons) > 2), key=lambda each: each.end - each.start
    )
    (cpxm1,) = (each for each in spliced if each.gene == "CPXM1")
    splits = split_genes(spliced)

    # The sample has no test chromosome, so one of its genes is copied to a contig named 1.
    held_out = splits["train"][2]
    bases = decode(reference.fetch("20", 0, reference.lengths["20"]))
    (folder / "genome.fa").write_text(f">20\n{bases}\n>1\n{bases[held_out.start : held_out.end]}\n")
    (folder / "ref.fa").symlink_to("genome.fa")
    (folder / "minigene.fa").write_text(f">minigene\n{bases[held_out.start :][:1000]}\n")
    (folder / "genes.gtf").write_bytes(gzip.decompress(Path(ANNOTATION).read_bytes()))
    few = [_exon_lines(each, "20", 0) for each in (*splits["train"][:2], splits["validation"][0])]
    (folder / "few_genes.gtf").write_text("".join(few) + _exon_lines(held_out, "1", held_out.start))

    with gzip.open(SAMPLE / "variants.vcf.gz", "rt") as file:
        kept = [line for line in file if line[0] == "#" or 0 < int(line.split()[1]) - cpxm1.start < 2500]
    (folder / "in.vcf").write_text("".join(kept))
    pysam.tabix_compress(str(folder / "in.vcf"), str(folder / "in.vcf.gz"))

    labelled = [row for gene in spliced[:_LABELLED_GENES] for row in _rule_made_labels(reference, gene)]
    write_table(folder / "tested.tsv", ["variant", "gene", "label"], labelled)
    guesses = [(variant, number % 7) for number, (variant, *_) in enumerate(labelled)]
    write_table(folder / "other_tools.tsv", ["variant", "guess"], guesses)

    (folder / "tune_spaces").mkdir()
    for space in (ROOT / "tune_spaces").glob("*.yaml"):
        shorter = yaml.safe_load(space.read_text()) | {"trials": 2}
        (folder / "tune_spaces" / space.name).write_text(yaml.safe_dump(shorter))


def _exon_lines(gene: Transcript, contig: str, origin: int) -> str:
    ids = f'gene_id "{gene.gene}"; transcript_id "{gene.id}";'
    return "".join(
        f"{contig}\tsample\texon\t{start + 1 - origin}\t{end - origin}\t.\t{gene.strand}\t.\t{ids}\n"
        for start, end in gene.exons
    )


def _rule_made_labels(reference: Reference, gene: Transcript) -> list[tuple[str, str, bool]]:
    """A change to an intron's outermost base alters splicing, and one 40 bases in does not."""
    start, end = gene.exons[1]
    rows = []
    for place in (start - 1, end, start - 40, end + 40):
        ref = decode(reference.fetch("20", place, place + 1))
        rows.append(
            (f"20-{place + 1}-{ref}-{'T' if ref == 'A' else 'A'}", gene.gene, place in (start - 1, end))
        )
    return rows
