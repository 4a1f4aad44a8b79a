"""A VCF whose INFO holds what a plain table's columns would."""

import re
from collections.abc import Iterator
from pathlib import Path

from splicescape.evaluation.formats import cells, plain
from splicescape.evaluation.formats.cells import Entry, LeftOut
from splicescape.genome.vcf import VcfFile
from splicescape.text.lines import LineError
from splicescape.text.tables import Row

_PER_ALLELE = (*cells.LABEL, "inclusion_change")
_PER_RECORD = (*cells.GENE, "group", "split", "ref_inclusion")


def is_vcf(path: Path) -> bool:
    return re.search(r"\.(vcf(\.b?gz)?|bcf)$", path.name, re.IGNORECASE) is not None


def entries(path: Path) -> Iterator[Entry | LeftOut]:
    """ID is not read, since alleles share it."""
    vcf = VcfFile(path)
    for site, (_, columns) in zip(vcf.sites(), vcf.records(genotypes=False), strict=True):
        info = {
            key.strip().lower(): value for key, _, value in (f.partition("=") for f in columns[7].split(";"))
        }
        shared = {key: info[key] for key in _PER_RECORD if key in info}
        shared |= {"chrom": site.contig, "pos": str(site.start + 1), "ref": site.ref}
        values = {key: info[key].split(",") for key in _PER_ALLELE if key in info}
        for key, each in values.items():
            if site.alts and len(each) != len(site.alts):
                cause = (
                    f"{key.upper()} needs one value for each of {len(site.alts)} ALT alleles, not {len(each)}"
                )
                raise LineError(vcf.name, site.line, cause)
        for index, alt in enumerate(site.alts or ["."]):
            if alt.isalpha():
                own = {key: each[index] for key, each in values.items()}
                yield plain.entry(Row(vcf.name, site.line, {**shared, **own, "alt": alt}))
            else:
                yield LeftOut("ALT is not a sequence")
