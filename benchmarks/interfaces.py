"""Seconds for each command and for the Python API, on a small and a large input, as a Markdown table.

python benchmarks/interfaces.py FASTA GENES VCF [--scale 0.02]

The VCF should have some thousands of records in genes. Each time is that of a whole process, whose cache
has the genome and the genes already, except where the row says otherwise.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from splicescape.genome.annotation import read_annotation
from splicescape.genome.reference import Reference
from splicescape.genome.region import Region
from splicescape.genome.sequence import decode
from splicescape.genome.vcf import VcfFile

IMPORT = "import sys, splicescape; assert not {'ray', 'mlflow'} & set(sys.modules)"
API = """
import sys, time, splicescape
fasta, genes, variants, bases, pairs = sys.argv[1:]
variants, bases, pairs = open(variants).read().split(), open(bases).read(), int(pairs)
refs = [bases[start : start + 170] for start in range(0, 170 * pairs, 170)]
alts = [ref[:85] + ("C" if ref[85] == "A" else "A") + ref[86:] for ref in refs]

def timed(name, size, call):
    began = time.perf_counter()
    result = call()
    print(f"| `{name}`, in a running Python | {size} | {time.perf_counter() - began:.2f} |", flush=True)
    return result

model = timed("load_model", "with PyTorch's import", lambda: splicescape.load_model())
for some in (variants[:1], variants):
    timed("score_variants", f"{len(some):,}", lambda: splicescape.score_variants(some, fasta, genes, model))
timed("explain", "1 variant", lambda: splicescape.explain(variants[0], fasta, genes, model)._repr_svg_())
for some in (bases[:1000], bases):
    timed("model.landscape", f"{len(some):,} bases", lambda: model.landscape(some))
for n in (1, pairs):
    timed("model.score_pairs", f"{n:,} of 170 bases", lambda: model.score_pairs(refs[:n], alts[:n]))
"""


def timed(name: str, size: str, *arguments: object) -> None:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{name} failed: {done.stderr}")
    print(f"| {name} | {size} | {time.perf_counter() - began:.2f} |", flush=True)


def measure(fasta: Path, genes: Path, vcf: Path, scale: float, work: Path) -> None:
    reference, annotation = Reference(fasta, work / "cache"), read_annotation(genes, work / "cache")
    in_genes = (
        site
        for site in VcfFile(vcf, str(vcf)).sites()
        if site.alts
        and site.alts[0].isalpha()
        and annotation.overlapping(site.contig, site.start, site.start + 1)
    )
    sites = list(islice(in_genes, int(2000 * scale)))
    variants = [f"{site.contig}-{site.start + 1}-{site.ref}-{site.alts[0]}" for site in sites]
    (work / "variants.txt").write_text("\n".join(variants))
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    records = [f"{site.contig}\t{site.start + 1}\t.\t{site.ref}\t{site.alts[0]}\t.\t.\t.\n" for site in sites]
    (work / "one.vcf").write_text(header + records[0])
    (work / "many.vcf").write_text(header + "".join(records))

    near = annotation.overlapping(sites[0].contig, sites[0].start, 1 << 40)
    gene = next(each for each in near if each.end - each.start >= 10_000)
    contig = reference.resolve(gene.contig)
    whole = Region(contig, 0, reference.lengths[contig])
    large, saturated = (whole.clipped(gene.start, gene.start + int(each * scale)) for each in (1e6, 1e4))
    (work / "bases.txt").write_text(decode(reference.fetch(*large)))

    cli, genome = ["-m", "splicescape"], ["-R", fasta, "-A", genes]
    print("| Call | Input | Seconds |\n|---|---|---|")
    timed("`--help`", "", *cli, "--help")
    timed("`import splicescape`", "loads neither Ray nor MLflow", "-c", IMPORT)
    for size in ("1 variant, empty cache", "1 variant"):
        timed("`explain`", size, *cli, "explain", variants[0], *genome, "-O", work / "figure.png")
    landscape = [*cli, "landscape", *genome]
    size = f"a gene of {gene.end - gene.start:,} bases"
    timed("`landscape`", size, *landscape, "--gene", gene.id, "-O", work / "gene")
    size = f"{large.length:,} bases, both strands"
    timed("`landscape`", size, *landscape, "--region", large, "-O", work / "region")
    options = ["--gene", gene.id, "--region", saturated, "--saturate", "-D", 50, "-O", work / "saturated"]
    timed("`landscape --saturate -D 50`", f"{3 * saturated.length:,} SNVs", *landscape, *options)
    score = [*cli, "score", *genome, "-O", work / "out.vcf", "-I"]
    timed("`score`", "1 record, new MLflow store", *score, work / "one.vcf")
    for name, size in (("one.vcf", "1 record"), ("many.vcf", f"{len(records):,} records")):
        timed("`score`", size, *score, work / name)
        timed("`score --report`", size, *score, work / name, "--report", work / "report.html")
    timed("`score --workers 2`, on Ray", size, *score, work / "many.vcf", "--workers", 2)
    timed("`demo`", "", *cli, "demo", "--out", work / "demo")
    files = [fasta, genes, work / "variants.txt", work / "bases.txt"]
    subprocess.run([sys.executable, "-c", API, *files, str(int(200 * scale))], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("fasta", "genes", "vcf"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the large inputs")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPLICESCAPE_HOME"] = str(Path(folder, "home"))
        measure(**vars(parser.parse_args()), work=Path(folder))
