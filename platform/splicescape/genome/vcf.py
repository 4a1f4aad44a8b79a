"""Reads the sites of a VCF or BCF file. Genotype columns are counted, but never split."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from splicescape.genome.bcf import bcf_lines, is_bcf
from splicescape.genome.vcf_header import NamesInUse, VcfHeader
from splicescape.text.lines import LineError, NumberedLines, is_count, numbered_lines, quoted

_INFO_KEY = re.compile(r";([^=;]*=?)")
_CONTIG_NAME = re.compile(r"""[^\s#,"'<>][^\s,"'<>]*|<[^\s,"'<>]+>""")
_ALLELES = re.compile(r"[!#-+\--~]+(?:,[!#-+\--~]+)*")  # printable ASCII, without quotes or spaces


class Site(NamedTuple):
    """`start` is POS less one. Bases are upper case; `*`, symbolic and breakend alleles are as written."""

    line: int
    contig: str
    start: int
    ref: str
    alts: tuple[str, ...]


class VcfFile:
    """Plain, gzip, bgzip or BCF. `name` is what errors call it."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        self._is_bcf = is_bcf(path, self.name)
        self.header = VcfHeader.read(self._lines(genotypes=True), self.name)
        self.contig_lengths = self.header.contig_lengths
        self._names_in_use: NamesInUse | None = None

    def sites(self) -> Iterator[Site]:
        """One for each record, in order."""
        used = NamesInUse()
        contigs, filters, info_keys, formats = used.contigs, used.filters, used.info_keys, used.formats
        for number, columns in self.records(genotypes=False):
            contig, position, _, ref, alt, _, filter_, info = columns[:8]
            if contig not in contigs:
                if not (_CONTIG_NAME.fullmatch(contig) and contig.isprintable()):
                    raise LineError(self.name, number, f"CHROM is {quoted(contig)}, not a contig's name")
                contigs[contig] = None
            if not is_count(position):
                raise LineError(self.name, number, f"POS is {quoted(position)}, not a position")
            filters.add(filter_)
            if info != ".":
                info_keys.update(_INFO_KEY.findall(";" + info))
            if len(columns) > 8:
                formats.add(columns[8])
            if (letters := ref + alt).isalpha() and letters.isascii() and ref and alt:
                yield Site(number, contig, int(position) - 1, ref.upper(), (alt.upper(),))
            else:
                yield Site(number, contig, int(position) - 1, *self._alleles(ref, alt, number))
        self._names_in_use = used

    def names_in_use(self) -> NamesInUse:
        """Costs a pass over the file, unless `sites` has made one."""
        if self._names_in_use is None:
            for _ in self.sites():
                pass
        assert self._names_in_use is not None
        return self._names_in_use

    def records(self, genotypes: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Each record's line number and columns, with all samples as one. Only BCF can leave them out."""
        expected = len(self.header.columns) if genotypes or not self._is_bcf else 8
        lines = self._lines(genotypes)
        VcfHeader.read(lines, self.name)
        for number, line in lines:
            if line.count("\t") + 1 != expected:
                line = line.rstrip(" \t")
                if line.startswith("#"):
                    raise LineError(self.name, number, "a header line follows #CHROM: were two files joined?")
                if (found := line.count("\t") + 1) != expected:
                    cause = f"{found} tab-separated columns, but the #CHROM line has {expected}"
                    raise LineError(self.name, number, cause)
            yield number, line.rstrip(" ").split("\t", 9)

    def _lines(self, genotypes: bool) -> NumberedLines:
        if self._is_bcf:
            return bcf_lines(self.path, self.name, genotypes)
        return numbered_lines(self.path, self.name)

    def _alleles(self, ref: str, alt: str, number: int) -> tuple[str, tuple[str, ...]]:
        if "," in ref or not _ALLELES.fullmatch(ref):
            raise LineError(self.name, number, f"REF is {quoted(ref)}, not an allele")
        if not _ALLELES.fullmatch(alt):
            raise LineError(self.name, number, f"ALT is {quoted(alt)}, not a list of alleles")
        alts = () if alt == "." else alt.split(",")
        return ref.upper(), tuple(each.upper() if each.isalpha() else each for each in alts)
