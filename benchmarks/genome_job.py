"""Time and memory of `score` on a generated genome, with 4.7 million records at full size.

python benchmarks/genome_job.py --fraction 0.1 --workers 1 2 -D 50 [--model M] [--folder DIR]

At full size: 3 Gb, 20,000 genes that cover 1.2 Gb, and 1.7 million records in them, one per 700 bases.
Memory is the peak sum of the proportional set sizes of the driver and all of Ray's processes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ray  # noqa: F401  (It brings psutil.)

# isort: split
import psutil

from splicescape.runtime.mlflow_store import connect, tracking_uri

SPLICESCAPE = [sys.executable, "-m", "splicescape"]
GENES, GENES_PER_CONTIG, BASES_PER_GENE = 20_000, 900, 150_000
_MEAN_GENE, _GENIC_GAP, _INTERGENIC_GAP, _INDEL_SHARE = 59_500, 700, 603, 0.13
_EXONS, _EXON_LENGTH = 10, 140


@dataclass(frozen=True)
class Genome:
    fasta: Path
    gtf: Path
    vcf: Path

    @property
    def genes(self):
        return ["-R", self.fasta, "-A", self.gtf]


def generated(folder, fraction, transcripts_per_gene=1):
    """Random bases with GT-AG introns. Files from an earlier call are used again."""
    stem = f"{folder}/genome-{fraction}-{transcripts_per_gene}"
    genome = Genome(*(Path(stem + ending) for ending in (".fa", ".gtf", ".vcf")))
    if genome.vcf.exists():
        return genome
    rng, count = np.random.default_rng(0), max(round(GENES * fraction), 2)
    contigs = np.array_split(np.arange(count), max(-(-count // GENES_PER_CONTIG), 2))
    draft = Path(f"{stem}.part")
    with genome.fasta.open("wb") as fasta, genome.gtf.open("w") as gtf, draft.open("w") as vcf:
        vcf.write("##fileformat=VCFv4.2\n")
        for name, genes in enumerate(contigs, 1):
            vcf.write(f"##contig=<ID={name},length={len(genes) * BASES_PER_GENE}>\n")
        vcf.write('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n')
        vcf.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tsample\n")
        for name, genes in enumerate(contigs, 1):
            fasta.write(f">{name}\n".encode())
            for place, number in enumerate(genes):
                offset, strand = place * BASES_PER_GENE, "+-"[number % 2]
                bases, exons = _gene(rng, strand)
                fasta.write(np.insert(bases.reshape(-1, 60), 60, ord("\n"), axis=1).tobytes())
                vcf.writelines(_records(rng, name, offset, bases.tobytes().decode(), exons))
                isoforms = int((number + 1) * transcripts_per_gene) - int(number * transcripts_per_gene)
                gtf.writelines(_features(rng, name, strand, number, exons + offset, isoforms))
    draft.rename(genome.vcf)
    return genome


def _gene(rng, strand):
    bases = np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=BASES_PER_GENE, dtype=np.uint8)]
    length = int(rng.integers(5000, 2 * _MEAN_GENE - 5000))
    starts = 10_000 + np.linspace(0, length - _EXON_LENGTH, _EXONS).astype(int)
    exons = np.stack([starts, starts + _EXON_LENGTH], 1)
    left, right = (b"GTAAGT", b"TTTCAG") if strand == "+" else (b"CTGAAA", b"ACTTAC")
    for start, end in exons:
        bases[start - 6 : start], bases[end : end + 6] = list(right), list(left)
    return bases, exons


def _records(rng, contig, offset, bases, exons):
    start, end = exons[0, 0], exons[-1, 1]
    parts = ((0, start, _INTERGENIC_GAP), (start, end, _GENIC_GAP), (end, len(bases) - 10, _INTERGENIC_GAP))
    for low, high, gap in parts:
        for at in np.unique(rng.integers(low, high, rng.poisson((high - low) / gap))).tolist():
            ref, draw, size = bases[at], rng.random(), int(rng.integers(1, 4))
            if draw < _INDEL_SHARE / 2:
                ref, alt = bases[at : at + 1 + size], ref
            else:
                alt = ref + "CAT"[:size] if draw < _INDEL_SHARE else "ACGT".replace(ref, "")[size - 1]
            yield f"{contig}\t{offset + at + 1}\t.\t{ref}\t{alt}\t50\tPASS\t.\tGT\t0/1\n"


def _features(rng, contig, strand, number, exons, isoforms):
    """With as many lines, and as long, as GENCODE has."""
    for isoform in range(isoforms):
        kept = exons.tolist() if isoform == 0 else exons[np.sort(rng.permutation(_EXONS)[:6])].tolist()
        attributes = (
            f'gene_id "ENSG{number:011}.1"; transcript_id "ENST{number:09}{isoform:02}.1"; '
            f'gene_type "protein_coding"; gene_name "GENE{number}"; transcript_type "protein_coding"; '
            f'transcript_name "GENE{number}-2{isoform:02}"; level 2; transcript_support_level "1"; '
            f'hgnc_id "HGNC:{number}"; tag "{"basic" if isoform else "MANE_Select"}"; '
            f'havana_gene "OTTHUMG{number:011}.1"; havana_transcript "OTTHUMT{number:09}{isoform:02}.1";'
        )
        rows = [("transcript", kept[0][0], kept[-1][1])]
        rows += [(kind, *exon) for exon in kept for kind in ("exon", "CDS")]
        for kind, start, end in rows:
            yield f"{contig}\tHAVANA\t{kind}\t{start + 1}\t{end}\t.\t{strand}\t.\t{attributes}\n"


@dataclass
class Usage:
    seconds: float = 0
    driver_cpu_seconds: float = 0
    total_gb: float = 0
    worker_gb: float = 0  # the resident size of the largest of Ray Data's actors


def measured(*command):
    usage, began = Usage(), time.perf_counter()
    job = subprocess.Popen([str(word) for word in command])
    driver = psutil.Process(job.pid)
    while job.poll() is None:
        total = 0
        for process in [driver, *driver.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
                if "".join(process.cmdline()).startswith("ray::MapWorker"):
                    usage.worker_gb = max(usage.worker_gb, _peak_resident(process) / 1e9)
        usage.total_gb = max(usage.total_gb, total / 1e9)
        usage.driver_cpu_seconds = sum(driver.cpu_times()[:2])
        with suppress(subprocess.TimeoutExpired):
            job.wait(2)
    if job.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    usage.seconds = time.perf_counter() - began
    return usage


def _peak_resident(process):
    with suppress(OSError, IndexError):
        return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0


@contextmanager
def workspace(folder=None):
    """Yields a folder for the inputs. Caches and runs start empty, and the user's are left alone."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPLICESCAPE_HOME"] = f"{scratch}/home"
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        (path := Path(folder or scratch)).mkdir(parents=True, exist_ok=True)
        yield path


def last_run():
    client = connect(tracking_uri())
    return client.search_runs([each.experiment_id for each in client.search_experiments()], max_results=1)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fraction", type=float, default=0.1)
    parser.add_argument("--workers", type=int, nargs="+", default=[2])
    parser.add_argument("-D", dest="distances", type=int, nargs="+", default=[50])
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--folder", help="keeps the generated files for the next run")
    options = parser.parse_args()
    with workspace(options.folder) as folder:
        genome = generated(folder, options.fraction)
        score = [*SPLICESCAPE, "score", *genome.genes, "-I", genome.vcf, "-O", folder / "scored.vcf.gz"]
        for distance in options.distances:
            for workers in options.workers:
                usage = measured(*score, "--model", options.model, "-D", distance, "--workers", workers)
                metrics = last_run().data.metrics
                phases = {name: metrics[f"seconds_to_{name}"] for name in ("open", "plan", "score", "write")}
                serial = usage.seconds - phases["score"]
                print(
                    f"-D {distance}, {workers} worker(s): {metrics['records']:,.0f} records and "
                    f"{metrics['pairs']:,.0f} pairs in {usage.seconds:.1f} s, {usage.total_gb:.2f} GB\n  "
                    + ", ".join(f"{name} {seconds:.1f} s" for name, seconds in phases.items())
                    + f"; the driver used {usage.driver_cpu_seconds:.1f} s of CPU\n  serial: {serial:.1f} s, "
                    f"{serial / (serial + workers * phases['score']):.1%} of one worker's time",
                    flush=True,
                )


if __name__ == "__main__":
    main()
