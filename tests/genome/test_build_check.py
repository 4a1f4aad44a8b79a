import pytest

from splicescape.errors import SplicescapeError
from splicescape.genome.annotation import Annotation
from splicescape.genome.build_check import check_same_build
from splicescape.genome.reference import Reference
from splicescape.genome.transcript import Transcript

EXON_AND_INTRON = {"+": "CCCCGTTTAG", "-": "GGGGCTAAAC"}


def annotation(strand="+", shift=0, contig="1"):
    exons = tuple((start + shift, start + shift + 4) for start in range(0, 200, 10))
    return Annotation([Transcript("G", "T", contig, strand, exons[0][0], exons[-1][1], exons)])


@pytest.mark.parametrize("strand", "+-")
def test_only_the_right_coordinates_pass(save, cache, strand):
    reference = Reference(save(f">chr1\n{EXON_AND_INTRON[strand] * 21}\n"), cache)
    check_same_build(annotation(strand), reference)
    with pytest.raises(SplicescapeError, match="different genome builds: only 0 of 19"):
        check_same_build(annotation(strand, shift=1), reference)


def test_masked_introns_are_not_counted(save, cache):
    reference = Reference(save(f">1\n{'N' * 70}{'A' * 140}\n"), cache)
    with pytest.raises(SplicescapeError, match="only 0 of 12"):
        check_same_build(annotation(), reference)


def test_no_contig_in_common(save, cache):
    with pytest.raises(SplicescapeError, match=r"with 2\).*with chr1\) have no contig in common"):
        check_same_build(annotation(contig="2"), Reference(save(">chr1\nACGT\n"), cache))
