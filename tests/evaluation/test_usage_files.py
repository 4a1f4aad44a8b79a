import random

import numpy as np
import pytest

import toy_models as toy
from splicescape.errors import SplicescapeError
from splicescape.evaluation.site_usage import site_usage
from splicescape.evaluation.usage import Place
from splicescape.evaluation.usage_files import read_samples, read_usage
from splicescape.genome.annotation import Annotation

RMATS = (
    "ID chr strand exonStart_0base exonEnd ID IJC_SAMPLE_1 SJC_SAMPLE_1 IJC_SAMPLE_2 SJC_SAMPLE_2 "
    "IncFormLen SkipFormLen\n"
)
seeds = pytest.mark.parametrize("seed", range(6))


def written(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


@seeds
def test_a_psi_table_keeps_its_values_and_its_gaps(tmp_path, seed):
    chance = np.random.default_rng(seed)
    psi = np.where(chance.random((9, 2)) < 0.3, np.nan, chance.random((9, 2)))
    rows = [("chr1", 10 * n, 10 * n + 5, "+-"[n % 2], "G", *each) for n, each in enumerate(psi)]
    header = "chrom", "start", "end", "strand", "gene", "Cortex - Brain", "Liver"
    usage = read_usage(written(tmp_path / "psi.tsv", [header, *rows]))
    assert usage.conditions == ["cortex_brain", "liver"]
    assert usage.places[:2] == [Place("chr1", "+", 0, 4), Place("chr1", "-", 14, 10)]
    assert np.array_equal(np.where(usage.weight, usage.psi, np.nan), psi, equal_nan=True)


@seeds
def test_variants_have_a_change_in_each_condition(tmp_path, seed):
    psi = np.random.default_rng(seed).random((7, 4))
    rows = [(n, f"G{n}", "ACGT", "ACG" + "A" * n, *each) for n, each in enumerate(psi)]
    header = "id", "gene", "ref_seq", "alt_seq", "ref_psi:K562", "alt_psi:K562", "ref_psi:A", "alt_psi:A"
    usage = read_usage(written(tmp_path / "assay.tsv", [header, *rows]))
    assert usage.conditions == ["k562", "a"]
    assert np.array_equal(usage.psi, psi[:, ::2])
    assert np.array_equal(usage.change, psi[:, 1::2] - psi[:, ::2])


@seeds
def test_rmats_counts_are_pooled_and_corrected_for_length(tmp_path, seed):
    chance = random.Random(seed)
    molecules = np.array([[chance.randint(1, 9) * depth for _ in range(2)] for depth in (1, 50)])
    cells = [
        f"{count * length},{2 * count * length}"
        for row in molecules
        for count, length in zip(row, (2, 1), strict=True)
    ]
    path = written(tmp_path / "SE.txt", [RMATS.split(), (0, "chr2", "-", 10, 20, 0, *cells, 200, 100)])
    usage = read_usage(path, ["KD", "control"])
    assert (usage.conditions, usage.places) == (["kd", "control"], [Place("chr2", "-", 19, 10)])
    assert usage.psi[0] == pytest.approx(molecules[:, 0] / molecules.sum(1))
    assert 0 < usage.weight[0, 0] < usage.weight[0, 1] < 1


@seeds
@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("layout", ["star", "gct"])
def test_a_sites_usage_is_the_share_of_molecules_that_use_it(tmp_path, seed, strand, layout):
    """The gene has a cassette exon, 300:360, and its last exon has a longer form."""
    isoforms = [[(160, 300), (360, 500)], [(160, 500)]], [[(560, 700)], [(560, 680)]]
    chance, reads, expected = random.Random(seed), {}, {}
    for condition in "ab":
        for event in isoforms:
            molecules = [chance.randint(1, 99), chance.randint(1, 99) * (condition == "a")]
            for introns, count in zip(event, molecules, strict=True):
                for start, end in introns:
                    reads[start, end, condition] = count
                    for site in (start - 1, end):
                        expected[site, condition] = expected.get((site, condition), 0) + count / sum(
                            molecules
                        )
    if layout == "star":
        files = []
        for name in "ab":
            code = chance.choice([0, "+-".index(strand) + 1])
            rows = [
                ("chr1", s + 1, e, code, 1, 1, n, 77, 30)
                for (s, e, of), n in reads.items()
                if of == name and n
            ]
            files.append(read_usage(written(tmp_path / name, rows), [name]))
    else:
        samples = [("SAMPID", "SMTSD"), ("s1", "B"), ("s2", "A"), ("s4", "A")]
        rows = [
            (f"chr1_{s + 1}_{e}", "G", reads[s, e, "b"], 1, 999, n - 1)
            for (s, e, of), n in reads.items()
            if of == "a"
        ]
        head = [["#1.2"], [len(rows), 4], ["Name", "Description", "s1", "s2", "s3", "s4"]]
        files = [
            read_usage(
                written(tmp_path / "j.gct", head + rows), (), read_samples(written(tmp_path / "s", samples))
            )
        ]
    genes = Annotation([toy.gene("G", "1", strand, (100, 160), (300, 360), (500, 560), (700, 760))])
    usage = site_usage("junctions", files, genes)
    found = {
        (place.acceptor or place.donor, condition): psi
        for place, row in zip(usage.places, usage.psi, strict=True)
        for condition, psi in zip(usage.conditions, row, strict=True)
    }
    assert found == pytest.approx(expected)
    left_of_introns = {place.donor if strand == "+" else place.acceptor for place in usage.places}
    assert left_of_introns == {159, 359, 559, None}


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        ("1 5 9 1 1 1 3 0 9\n", "", "holds 1 condition.*NAME="),
        ("1 5 9 1 1 1 3 0 9\n1 7 9 1\n", "a", "line 2: .* not as STAR writes"),
        ("1 9 5 1 1 1 3 0 9\n", "a", "line 1: 9-5 are not an intron's"),
        ("#1.2\n2 1\nName Description s\n1_5_9 G 3\n", "", "has 1 junctions, but its second line says 2"),
        ("#1.2\n1 1\nName Description s\nENSG1 G 3\n", "", "line 4: 'ENSG1' does not name a junction"),
        ("#1.2\n1 1\nName Description s\n1_5_9 G -3\n", "", "line 4: a count is negative"),
        (RMATS, "a", "holds 2 condition.*NAME,NAME="),
        (RMATS, "aA", "'A' has no name of its own"),
        (RMATS + "0 1 + 5 9 0 1,2 3 4 5 2 1\n", "ab", "line 2: .*different numbers of replicates"),
        (RMATS.replace("exonStart", "riExonStart"), "ab", "only that of skipped exons"),
        ("chrom start end strand liver\n1 5 9 + 85\n", "", "line 2: liver is '85'.*divide percentages"),
        ("chrom start end strand liver\n1 5 9 . 1\n", "", "line 2: strand is '.'"),
        ("variant label\n1-5-A-C 1\n", "a", "expected a measured delta_psi"),
    ],
)
def test_a_fault_is_named(tmp_path, text, names, message):
    (path := tmp_path / "usage").write_text(text.replace(" ", "\t"))
    with pytest.raises(SplicescapeError, match=message):
        read_usage(path, list(names))


def test_a_file_of_no_known_layout_hears_of_them_all(tmp_path):
    (tmp_path / "junctions").write_text("chr1,21,30,1,1,1,12,0,30\n")
    with pytest.raises(SplicescapeError, match=r"has no header.*STAR's SJ\.out\.tab or a GCT"):
        read_usage(tmp_path / "junctions", ["liver"])
