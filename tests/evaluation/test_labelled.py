import random

import pytest

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import SequencePair
from splicescape.evaluation.labelled import read_labelled
from splicescape.evaluation.splits import key_array, overlap

SPLICEVARDB = """variant_id hg19 hg38 gene classification
1 "1-105-G-A" "1-905-G-A" "A" "Splice-altering"
2 "2-10-CT-C" "2-20-CT-C" "B" "Normal"
3 "3-10-C-T" "" "C" "Non-splice-altering"
4 "4-10-C-T" "4-20-C-T" "D" "Low-frequency"
5 "5-10-C-T" "5-20-C-T" "E" "Conflicting"
"""
MFASS = """id ensembl_id category chr start strand intron1_len exon_len intron2_len ref_allele alt_allele \
snp_position start_hg38_0based snp_position_hg38_1based label natural_seq original_seq nat_v2_index v2_dpsi \
delta_dpsi strong_lof
a0 a natural chr1 101 + 5 3 2 NA NA NA 900 NA NA TTCAGCCCGT TTCAGCCCGT 0.9 0 0 FALSE
a1 a mutant chr1 101 + 5 3 2 G A 105 900 905 upstr_intron TTCAGCCCGT TTCAACCCGT 0.9 -0.8 0.1 TRUE
a2 a mutant chr1 101 + 5 3 2 T A 101 900 901 upstr_intron TTCAGCCCGT ATCAGCCCGT 0.9 NA NA NA
b1 b mutant chr2 201 - 2 4 4 A C 210 700 701 upstr_intron TCAGAAAAGT GCAGAAAAGT 0.7 0.1 NA FALSE
"""
VCF = "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="set.tsv"):
        (tmp_path / name).write_text(text.replace(" ", "\t"))
        return tmp_path / name

    return write


def summary(labelled):
    return [(str(each.variant), each.label, each.group) for each in labelled.examples]


def test_splicevardb_in_both_builds(write):
    old, new = (read_labelled(write(SPLICEVARDB), build) for build in ("grch37", "grch38"))
    assert summary(old) == [("1-105-G-A", True, "A"), ("2-10-CT-C", False, "B"), ("3-10-C-T", False, "C")]
    assert summary(new) == [("1-905-G-A", True, "A"), ("2-20-CT-C", False, "B")]
    assert new.left_out == {"low-frequency": 1, "conflicting": 1, "no hg38 coordinates": 1}
    assert old.examples[0].keys == new.examples[0].keys


def test_mfass_is_read_in_transcript_direction(write):
    labelled = read_labelled(write(MFASS))
    plus, minus = labelled.examples
    assert summary(labelled) == [("chr1-105-G-A", True, "a"), ("chr2-210-A-C", False, "b")]
    assert (plus.pair.exon, plus.ref_inclusion, plus.inclusion_change) == ((5, 8), 0.9, -0.8)
    assert minus.pair == SequencePair("TCAGAAAAGT", "GCAGAAAAGT", (4, 8))
    assert labelled.left_out == {"natural or control sequence": 1, "no label": 1}


def test_mfass_alleles_are_complemented_where_grch38_inverts_the_region(write):
    variants = [str(each.variant) for each in read_labelled(write(MFASS), "grch38").examples]
    assert variants == ["chr1-905-G-A", "chr2-701-T-G"]


def test_the_split_beside_mfass_picks_rows_and_groups(write):
    write("id group split\nb1 g7 test\n", "split.tsv")
    labelled = read_labelled(write(MFASS))
    assert [(each.id, each.group) for each in labelled.subset("test")] == [("b1", "g7")]
    assert labelled.subset("train", "validation") == ()
    with pytest.raises(SplicescapeError, match=r"other\.tsv, line 3: id is 'c1', not an id in"):
        read_labelled(write(MFASS), split_table=write("id split\na1 train\nc1 test\n", "other.tsv"))


@pytest.mark.parametrize(
    "text",
    [
        SPLICEVARDB,
        "chrom pos ref alt label\nNC_000001.11 904 AGC AAC 1\n1 905 G T 1\n",
        "ref_seq alt_seq label\nacgggctgaa acgggttgaa 1\n",
    ],
)
def test_overlap_is_found_across_sources(write, text):
    trained = key_array(read_labelled(write(text, "other.tsv")).examples)
    assert [each.id for each in overlap(trained, read_labelled(write(MFASS)).examples)] == ["a1"]


def test_measured_pairs_need_no_label(write):
    path = write(
        "id exon_start exon_end ref_seq alt_seq ref_psi:K562 alt_psi:K562 ref_psi:HepG2 alt_psi:HepG2\n"
        "chr1_7_C_T 2 4 AGCCGT AGTCGT 0.5 0.25 1 0.25\n"
    )
    [both], [one] = read_labelled(path).examples, read_labelled(path, condition="HepG2").examples
    assert (both.label, str(both.variant), both.pair.exon) == (None, "chr1-7-C-T", (2, 4))
    assert (both.ref_inclusion, both.inclusion_change) == (0.75, -0.5)
    assert (one.ref_inclusion, one.inclusion_change) == (1, -0.75)
    with pytest.raises(SplicescapeError, match=r"'liver'.*alt_psi:k562"):
        read_labelled(path, condition="liver")


def test_a_vcf_has_a_label_for_each_allele(write):
    records = (
        "chr1 5 rs1 A C,G,<DEL> . . LABEL=1,0,1;GENE=A\nchr2 9 rs1 a t . . LABEL=Normal\n2 11 . A T . . .\n"
    )
    labelled = read_labelled(write(VCF + records, "set.vcf"))
    expected = [("chr1-5-A-C", True, "A"), ("chr1-5-A-G", False, "A"), ("chr2-9-A-T", False, "chromosome 2")]
    assert summary(labelled) == expected
    assert labelled.left_out == {"ALT is not a sequence": 1, "no label": 1}
    with pytest.raises(SplicescapeError, match="line 3: LABEL needs one value for each of 2"):
        read_labelled(write(VCF + "1 5 . A C,G . . LABEL=1\n", "set.vcf"))


def test_repeats_count_once_and_contradictions_not_at_all(write):
    labelled = read_labelled(write("variant label\n1-5-A-C 1\nchr1:5:A:C 1\n1-6-A-C 1\n1-6-A-C 0\n"))
    assert summary(labelled) == [("1-5-A-C", True, "chromosome 1")]
    assert labelled.left_out == {"repeated": 1, "conflicting": 2}


def test_the_fingerprint_follows_content_alone(write):
    texts = [
        "variant label\n1-5-A-C 1\n2-5-A-C 0\n",
        "Label,Variant\nfalse,2:5:a:c\ntrue,1-5-A-C\n",
        "variant label\n1-5-A-C 1\n2-5-A-C 1\n",
    ]
    first, same, other = (read_labelled(write(text)).fingerprint for text in texts)
    assert first == same != other


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variant gene\n1-5-A-C A\n", "line 1: expected a column named label"),
        ("chrom pos label\n1 5 1\n", "line 1: expected variant"),
        ("variant label\n1-5-A-C maybe\n", "line 2: label is 'maybe'"),
        ("variant label\nc.5A>C 1\n", "line 2: 'c.5A>C' is not a variant"),
        ("chrom pos ref alt label\n1 0 A C 1\n", "line 2: pos is '0'"),
        ("variant label\n1-5-A-C Conflicting\n", "no labelled examples; conflicting: 1"),
        ("id variant label\nx 1-5-A-C 1\nx 1-6-A-C 1\n", "line 3: the id 'x' names another variant"),
        (
            "variant label gene split\n1-5-A-C 1 A train\n1-6-A-C 1 a test\n",
            "line 3: the group 'a' .* line 2",
        ),
        ("ref_seq alt_seq exon_start exon_end label\nACG ATG 1 4 1\n", "line 2: the exon 1-4"),
        (MFASS.replace("mutant", "mutnat"), "line 3: category is 'mutnat'"),
        ("variant delta_psi\n1-5-A-C -35\n", "line 2: .*divide percentages"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(SplicescapeError, match=f"set.tsv.*{message}"):
        read_labelled(write(text))


@pytest.mark.parametrize("seed", range(5))
def test_a_random_set_reads_the_same_in_every_layout_and_order(write, seed):
    chance = random.Random(seed)
    rows = [
        (
            chance.choice("12X"),
            position,
            *chance.sample(["A", "C", "GT", "TAC"], 2),
            f"G{position % 9}",
            chance.randrange(2),
        )
        for position in chance.sample(range(1, 10**6), 40)
    ]
    layouts = {
        "columns.tsv": ("chrom pos ref alt gene label\n", "{} {} {} {} {} {}\n"),
        "spelled.tsv": ("variant gene label\n", "{}:{}{}>{} {} {}\n"),
        "set.vcf": (VCF, "{} {} . {} {} . . GENE={};LABEL={}\n"),
    }
    sets = [
        read_labelled(
            write(header + "".join(line.format(*row) for row in chance.sample(rows, len(rows))), name)
        )
        for name, (header, line) in layouts.items()
    ]
    expected = {("{}-{}-{}-{}".format(*row), *row[4:]) for row in rows}
    assert {(str(each.variant), each.gene, each.label) for each in sets[0].examples} == expected
    assert len({each.fingerprint for each in sets}) == 1
