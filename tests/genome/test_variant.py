"""The spellings of a variant and of a region."""

import random

import pytest

from splicescape.errors import SplicescapeError
from splicescape.genome.reference import Reference
from splicescape.genome.region import Region
from splicescape.genome.variant import Variant


@pytest.fixture(scope="module")
def reference(tmp_path_factory) -> Reference:
    folder = tmp_path_factory.mktemp("spellings")
    (folder / "genome.fa").write_text(">20\nGATTACAGGC\n>HLA:1-2\nACGT\n")
    return Reference(folder / "genome.fa", folder)


@pytest.mark.parametrize(
    "text",
    [
        "20-2776626-A-T",
        "chr20:2776626 A>T",
        "20:g.2776626A>T",
        "NC_000020.10:g.2776626A>T",
        "20:2776626:a:t",
        " 20\t2,776,626 A T\n",
        "chr20_2776626_A_T",
        "20:2776626A/T",
        "NC_000020.10:2776625:A:T",
        "NC_000020.10-2776626-A-T",
    ],
)
def test_spellings_of_an_snv(text):
    variant = Variant.parse(text)
    assert (variant.start, variant.ref, variant.alt) == (2776625, "A", "T")
    assert variant.contig in ("20", "chr20", "NC_000020.10")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("20:g.5del", "4-TA-T"),
        ("20:g.5_6delAC", "4-TAC-T"),
        ("20:g.1_2del", "1-GAT-T"),
        ("20:g.5_6insGG", "5-A-AGG"),
        ("20:g.5_6dup", "6-C-CAC"),
        ("20:g.5dupA", "5-A-AA"),
        ("20:g.5_7delinsT", "5-ACA-T"),
        ("20:g.5_6delACinsT", "5-AC-T"),
        ("20:g.5_7inv", "5-ACA-TGT"),
        ("NC_000020.10:4:AC:", "4-TAC-T"),
        ("NC_000020.10:4:2:G", "5-AC-G"),
        ("NC_000020.10:5::GG", "5-A-AGG"),
    ],
)
def test_the_reference_supplies_the_bases_left_out(reference, text, expected):
    assert str(Variant.parse(text, reference)).partition("-")[2] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rs123", "rsIDs"),
        ("NM_019609.5:c.1422+2T>A", "transcript"),
        ("NM_007294.4(BRCA1):c.68_69del", "transcript"),
        ("BRCA1 c.135A>G", "transcript"),
        ("p.Arg117His", "protein"),
        ("20:g.5_9insA", "not a variant"),
        ("20:g.6_5del", "not a variant"),
        ("20:g.5", "not a variant"),
        ("20:g.5_7delAC", "lists 2 bases for 3"),
        ("20:g.9_11del", "outside the contigs"),
        ("21:g.5del", "outside the contigs"),
    ],
)
def test_what_cannot_be_placed_is_refused(reference, text, cause):
    with pytest.raises(SplicescapeError, match=cause):
        Variant.parse(text, reference)


def test_without_a_reference_all_bases_must_be_given():
    with pytest.raises(SplicescapeError, match="leaves out bases"):
        Variant.parse("20:g.5del")


def test_regions_count_from_one_and_include_their_end(reference):
    assert Region.parse("chr20:2-1,0", reference) == Region.parse("20 2..10", reference) == ("20", 1, 10)
    assert Region.parse("HLA:1-2", reference) == ("HLA:1-2", 0, 4)
    assert Region.parse("HLA:1-2:2-3", reference) == ("HLA:1-2", 1, 3)
    for text in ("20:0-5", "20:5-4", "20:5-11", "21:1-2", "20:5", ""):
        with pytest.raises(SplicescapeError, match=r"genome\.fa"):
            Region.parse(text, reference)


@pytest.mark.parametrize("seed", range(3))
def test_every_spelling_of_a_random_change_alters_the_sequence_as_meant(reference, seed):
    chance, bases = random.Random(seed), "GATTACAGGC"
    for _ in range(30):
        start, end = sorted(chance.sample(range(len(bases)), 2))
        old, new = bases[start:end], "".join(chance.choices("ACGT", k=chance.randint(1, 4)))
        span = f"chr20:g.{start + 1}_{end}"
        replacements = {
            f"20-{start + 1}-{old}-{new}": new,
            f"NC_000020.10:{start}:{len(old)}:{new}": new,
            f"{span}delins{new}": new,
            f"{span}del": "",
            f"{span}dup": old * 2,
            f"20:g.{end}_{end + 1}ins{new}": old + new,
        }
        for text, replacement in replacements.items():
            variant = Variant.parse(text, reference)
            assert bases.startswith(variant.ref, variant.start)
            altered = bases[: variant.start] + variant.alt + bases[variant.start + len(variant.ref) :]
            assert altered == bases[:start] + replacement + bases[end:], text
