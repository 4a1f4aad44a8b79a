"""Decides what there is to score in a run of VCF records, and why the rest can't be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splicescape.genome.annotation import Annotation
from splicescape.genome.reference import Reference
from splicescape.genome.sequence import encode
from splicescape.genome.tracks import Track
from splicescape.genome.transcript import Transcript
from splicescape.genome.vcf import Site
from splicescape.scoring.build_evidence import BuildEvidence
from splicescape.scoring.changes import MAX_SPAN, Change, canonical_change
from splicescape.scoring.deltas import EVENTS
from splicescape.scoring.stretches import Stretch, cut_stretch, neighbourhoods, tracks_around

_BLOCK_BITS = 16
_RECORDS_CHECKED_OUTSIDE_GENES = 1000
_NOT_ALLELES = ("<NON_REF>", "<*>")  # gVCF's "anything else"

ENTRY_SCHEMA = pa.schema(
    [
        ("record", pa.int64()),
        ("contig", pa.string()),
        ("position", pa.int64()),
        ("ref", pa.string()),
        ("alt", pa.string()),
        ("gene", pa.string()),
        ("transcript", pa.string()),
        ("strand", pa.string()),
        ("skip", pa.string()),
    ]
)


def result_schema(scores: pa.Schema) -> pa.Schema:
    offsets = [(f"DP_{event}", pa.int64()) for event in EVENTS]
    *allele, skip = ENTRY_SCHEMA
    return pa.schema([*allele, *list(scores)[:4], *offsets, *list(scores)[4:], skip])


@dataclass(frozen=True)
class Plan:
    """`entries` has a row for each allele and transcript, or for an allele that is skipped, in file order.

    Its column `change` counts through the changes of all the stretches, which are scored once each.
    """

    entries: pa.Table
    stretches: list[Stretch]


class Planner:
    """`isoforms` has the other transcripts whose sites a mask knows."""

    def __init__(
        self,
        reference: Reference,
        annotation: Annotation,
        radius: int,
        distance: int,
        isoforms: Annotation | None,
        tracks: Sequence[Track] = (),
    ) -> None:
        self._reference, self._annotation, self._isoforms = reference, annotation, isoforms
        self._radius, self._distance, self._tracks = radius, distance, tracks
        self._block = lru_cache(512)(self._read_block)
        self.records = 0
        self.evidence = BuildEvidence()

    def plan(self, sites: Iterable[Site]) -> Plan:
        """Records are numbered from 0, on through later calls."""
        rows: list[tuple] = []
        # By contig and the transcript's identity, as hashing all its exons is slow.
        waiting: dict[tuple, dict[Change, list[int]]] = defaultdict(lambda: defaultdict(list))
        transcripts: dict[tuple, Transcript] = {}
        for site in sites:
            for alt, transcript, outcome in self._outcomes(site):
                allele = self.records, site.contig, site.start + 1, site.ref, alt
                if transcript is None or isinstance(outcome, str):
                    rows.append((*allele, None, None, None, outcome))
                else:
                    key = self.evidence.contigs[site.contig], id(transcript)
                    transcripts[key] = transcript
                    waiting[key][outcome].append(len(rows))
                    rows.append((*allele, transcript.gene, transcript.id, transcript.strand, None))
            self.records += 1
        numbers, stretches, count = np.full(len(rows), -1), [], 0
        for key, rows_of_change in waiting.items():
            # The annotation's name may fit two contigs: UCSC's hg19 has both chrM and chrMT.
            placed = replace(transcripts[key], contig=str(key[0]))
            for group in neighbourhoods(rows_of_change, self._radius, self._distance):
                margin = self._radius + self._distance
                stretch = cut_stretch(self._reference, placed, group, margin, self._isoforms)
                if self._tracks:
                    values = tracks_around(stretch, placed.contig, self._tracks, self._distance)
                    stretch = replace(stretch, tracks=values)
                stretches.append(stretch)
                for change in group:
                    numbers[rows_of_change[change]], count = count, count + 1
        entries = (
            pa.table(list(zip(*rows, strict=True)), schema=ENTRY_SCHEMA)
            if rows
            else ENTRY_SCHEMA.empty_table()
        )
        return Plan(entries.append_column("change", pa.array(numbers, mask=numbers < 0)), stretches)

    def _outcomes(self, site: Site) -> Iterator[tuple[str, Transcript | None, Change | str]]:
        """Each allele's change in each transcript that it touches, or the reason for skipping it."""
        contig = self.evidence.contigs[site.contig] = self._reference.resolve(site.contig)
        end = site.start + len(site.ref)
        genes = self._annotation.overlapping(site.contig, site.start, end)
        alts = [alt for alt in site.alts if alt not in _NOT_ALLELES]
        if contig is None:
            yield from ((alt, None, "contig_not_in_reference") for alt in alts if genes)
            return
        is_snv = len(site.ref) == 1 and all(len(alt) == 1 for alt in alts)
        if not genes and self.evidence.compared >= _RECORDS_CHECKED_OUTSIDE_GENES:
            # An indel near a gene may still slide into it.
            reach = 0 if is_snv else MAX_SPAN
            if not reach or not self._annotation.overlapping(site.contig, site.start - reach, end + reach):
                return
        fetch, ref = partial(self._fetch, contig), encode(site.ref).tobytes()
        fault = self._fault_in_ref(site, contig, ref)
        for alt in alts:
            if reason := _fault_in_alt(alt) or fault:
                yield from [(alt, None, reason)] if genes else []
                continue
            change = canonical_change(site.start, ref, encode(alt).tobytes(), fetch)
            touched = genes if is_snv else self._annotation.overlapping(site.contig, change.start, change.end)
            if touched and max(change.end - change.start, len(change.bases)) > MAX_SPAN:
                yield alt, None, "too_long"
            else:
                yield from ((alt, transcript, change) for transcript in touched)

    def _fault_in_ref(self, site: Site, contig: str, ref: bytes) -> str | None:
        """An N, in the reference or in REF, says nothing about the build."""
        start, end = site.start, site.start + len(ref)
        if start < 0 or end > self._reference.lengths[contig]:
            self.evidence.count(site, matches=False)
            return "beyond_contig_end"
        found = self._fetch(contig, start, end)
        if found == ref:
            if any(ref):
                self.evidence.count(site, matches=True)
            return None
        # Where the reference has an IUPAC code, VCF has one of the bases that it stands for.
        differing = [given for given, base in zip(ref, found, strict=True) if base and base != given]
        if any(differing):
            self.evidence.count(site, matches=False)
        if differing:
            return "ref_mismatch"
        return None if any(self._fetch(contig, start - 1, end + 1)) else "reference_is_n"

    def _fetch(self, contig: str, start: int, end: int) -> bytes:
        block = start >> _BLOCK_BITS
        if block != end >> _BLOCK_BITS:
            return self._reference.fetch(contig, start, end).tobytes()
        offset = block << _BLOCK_BITS
        return self._block(contig, block)[start - offset : end - offset]

    def _read_block(self, contig: str, block: int) -> bytes:
        return self._reference.fetch(contig, block << _BLOCK_BITS, (block + 1) << _BLOCK_BITS).tobytes()


def _fault_in_alt(alt: str) -> str | None:
    if not alt.strip("ACGTN"):
        return None
    if alt == "*":
        return "spanning_deletion"
    if alt.startswith("<"):
        return "symbolic_allele"
    return "breakend" if set(alt) & set("[].") else "invalid_bases"


def with_scores(entries: pa.Table, scores: pa.Table) -> pa.Table:
    """Joins a plan's entries to its stretches' scores. Skipped alleles have nulls."""
    scores = scores.take(entries["change"])
    columns = {name: table[name] for table in (entries, scores) for name in table.column_names}
    columns |= {f"DP_{event}": pc.subtract(scores[f"POS_{event}"], entries["position"]) for event in EVENTS}
    return pa.table(columns, schema=result_schema(scores.schema))
