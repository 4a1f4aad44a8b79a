"""The incremental engine against plain full passes, and the symmetries of its scores."""

import random

import numpy as np
import pytest

from plain_scoring import EVENTS, full_pass, plain_deltas
from splicescape.genome.sequence import decode, encode
from splicescape.models import winograd
from splicescape.models.config import BlockConfig, NetworkConfig
from splicescape.models.layouts import spliceai_layout, splicescape_layout
from splicescape.scoring import engine, stretches
from splicescape.scoring.engine import Edit, encode_edits
from toy_models import ToyGenome, gene, random_model, reverse_complement

LONG_KERNELS = NetworkConfig(
    blocks=(
        BlockConfig(kind="plain", width=8, feeds_latent=True),
        BlockConfig(kind="normalized", width=8, taps=21, dilation=10),
        BlockConfig(kind="normalized", width=8, taps=41, dilation=7, feeds_latent=True),
    ),
    latent_width=8,
    rectified_decoder=False,
)
MODELS = {
    "small": random_model,
    "ours": lambda: random_model(splicescape_layout(context=200, width=8)),
    "far-sighted": lambda: random_model(splicescape_layout(context=4000, width=8)),
    "spliceai": lambda: random_model(spliceai_layout(groups=1, negative_slope=0.1)),
    "winograd": lambda: random_model(LONG_KERNELS),
    "ensemble": lambda: random_model(members=3),
}
LENGTH = 400


def random_bases(chance, length):
    return "".join(chance.choices("ACGT", k=length))


def repetitive_genome(chance):
    """Indels can slide nearly everywhere. Two genes reach the contig's ends, and two end inside it."""
    contig = "".join(random_bases(chance, chance.randint(1, 3)) * chance.randint(1, 4) for _ in range(LENGTH))
    genes = [("A", "+", 0, 150), ("B", "-", 100, 300), ("C", "+", 250, 340), ("D", "-", 330, LENGTH)]
    return ToyGenome(
        {"1": contig[:LENGTH]}, tuple(gene(name, "1", strand, span) for name, strand, *span in genes)
    )


def random_variants(chance, genome, count):
    """(start, ref, alt) of every kind in turn. Half lie at the end of a transcript."""
    contig, variants = genome.contigs["1"], []
    ends = [at for each in genome.genes for at in (each.start, each.end)]
    while len(variants) < count:
        size = chance.choice([1, 1, 2, 3, 9, 70])
        at = chance.choice([chance.choice(ends) + chance.randint(-4, 2), chance.randrange(LENGTH)])
        at = min(max(at, 0), LENGTH - size - 1 if len(variants) % 6 > 1 else LENGTH - 1)
        base, bases = contig[at], contig[at : at + size + 1]
        ref, alt = [
            (base, random_bases(chance, 1)),
            (base, base + random_bases(chance, size)),
            (base, bases),
            (bases, base),
            (bases, random_bases(chance, size + 1)),
            (bases, random_bases(chance, chance.randint(1, 12))),
        ][len(variants) % 6]
        if ref != alt:
            variants.append((at, ref, alt))
    return variants


def named(variants):
    return [f"1-{start + 1}-{ref}-{alt}" for start, ref, alt in variants]


def columns(rows, *prefixes):
    return np.array([[row[f"{prefix}_{event}"] for prefix in prefixes for event in EVENTS] for row in rows])


@pytest.mark.parametrize(
    ("kind", "distance", "count"),
    [
        ("small", 0, 120),
        ("small", 7, 120),
        ("small", 500, 60),
        ("ours", 50, 24),
        ("spliceai", 50, 24),
        ("winograd", 300, 24),
        ("ensemble", 20, 24),
    ],
)
def test_scores_equal_those_of_plain_full_passes(scored, kind, distance, count):
    chance, model = random.Random(f"{kind}{distance}"), MODELS[kind]()
    genome = repetitive_genome(chance)
    variants = random_variants(chance, genome, count)
    rows = {
        (row["record"], row["gene"]): row for row in scored(named(variants), model, genome, distance=distance)
    }
    assert np.median(columns(rows.values(), "DS").max(1)) > 0.005
    for record, variant in enumerate(variants):
        for transcript in genome.genes:
            expected = plain_deltas(model, genome.contigs["1"], transcript, *variant, distance)
            row = rows.get((record, transcript.gene))
            assert (row is None) == (expected is None), (variant, transcript)
            for event, at_position in (expected or {}).items():
                found = [row[f"{prefix}_{event}"] for prefix in ("DS", "REF", "ALT")]
                assert found[0] == pytest.approx(max(at_position.values())[0], abs=1e-4), (
                    variant,
                    transcript,
                )
                assert found == pytest.approx(at_position[row[f"POS_{event}"]], abs=1e-4)
                assert row[f"DP_{event}"] == row[f"POS_{event}"] - (variant[0] + 1)


def assert_windows_equal_full_passes(model, bases, edits, distance):
    encoded = encode_edits(model.networks[0], encode(bases), edits, distance)
    margin = model.radius + distance
    for edit, *windows in zip(edits, encoded.ref_windows, encoded.alt_windows, strict=True):
        for rows, middle in zip(windows, (bases[edit.start : edit.end], decode(edit.bases)), strict=True):
            whole = bases[edit.start - margin : edit.start] + middle + bases[edit.end : edit.end + margin]
            expected = full_pass(model, whole)[model.radius : -model.radius]
            np.testing.assert_allclose(encoded.logits[rows].softmax(1), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["small", "ours", "spliceai", "winograd"])
def test_every_base_of_every_window_equals_a_full_pass(kind):
    chance, model, distance = random.Random(kind), MODELS[kind](), 320
    bases = random_bases(chance, 2 * (model.radius + distance) + 400)
    edits = [
        Edit(start, start + removed, encode(random_bases(chance, added)))
        for removed, added in [(1, 1), (1, 1), (8, 8), (2, 9), (300, 2), (2, 65), (2, 300)]
        for start in [model.radius + distance + chance.choice([0, 400 - removed])]
    ]
    assert_windows_equal_full_passes(model, bases, edits, distance)


@pytest.mark.parametrize("kind", ["small", "far-sighted", "winograd"])
@pytest.mark.parametrize("distance", [0, 50, 500])
def test_scattered_edits_equal_full_passes_though_the_reference_between_them_is_dropped(kind, distance):
    chance, model = random.Random(f"{kind}{distance}"), MODELS[kind]()
    margin = model.radius + distance
    bases = random_bases(chance, 2 * margin + 36_100)
    edits = [
        Edit(start, start + removed, encode(random_bases(chance, added)))
        for removed, added in [(1, 1)] * 8 + [(3, 3), (40, 40), (90, 90), (5, 2), (2, 7), (100, 2)]
        for start in [margin + chance.choice([0, 36_000, *chance.sample(range(36_000), 6)])]
    ]
    assert_windows_equal_full_passes(model, bases, edits, distance)


@pytest.mark.parametrize(
    ("kind", "module", "name"),
    [("winograd", winograd, "_convolve_planes"), ("far-sighted", engine, "_add_convolved")],
)
def test_the_models_here_do_take_the_short_cuts(monkeypatch, kind, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(1) or real(*arguments))
    encode_edits(MODELS[kind]().networks[0], encode("ACGT" * 3000), [Edit(6000, 6001, encode("T"))], 320)
    assert calls


@pytest.mark.parametrize("kind", ["small", "far-sighted", "winograd"])
def test_a_reference_of_several_parts_has_no_seams(kind):
    model, bases = MODELS[kind](), random_bases(random.Random(0), 46_000)
    assert_windows_equal_full_passes(model, bases, [Edit(23_000, 23_001, encode("T"))], 18_000)


def test_scores_do_not_depend_on_what_else_is_scored(scored, monkeypatch):
    chance, model = random.Random(1), random_model()
    genome = repetitive_genome(chance)
    variants = named(random_variants(chance, genome, 60))
    together = scored(variants, model, genome, distance=20)
    monkeypatch.setattr(stretches, "_MOST_PATCH_ROWS", 1)
    alone = scored(variants, model, genome, distance=20)
    np.testing.assert_allclose(columns(alone, "DS", "POS"), columns(together, "DS", "POS"), atol=1e-5)


def spellings(contig, start, ref, alt):
    """Every way to write the change with up to 12 more bases on each side."""
    altered, growth = contig[:start] + alt + contig[start + len(ref) :], len(alt) - len(ref)
    return [
        (low, contig[low:high], altered[low : high + growth])
        for low in range(max(start - 12, 0), start + len(ref) + 12)
        for high in range(low + 1 + max(-growth, 0), min(start + len(ref) + 12, len(contig)) + 1)
        if contig[:low] == altered[:low] and contig[high:] == altered[high + growth :]
    ]


def test_every_spelling_of_a_change_scores_the_same(scored):
    chance, model = random.Random(2), random_model()
    genome = repetitive_genome(chance)
    groups = [spellings(genome.contigs["1"], *each) for each in random_variants(chance, genome, 36)]
    results = {}
    for row in scored(named(each for group in groups for each in group), model, genome, distance=10):
        values = (row["gene"], row["probability"], row["effect"], *columns([row], "DS", "POS")[0])
        results.setdefault(row["record"], []).append(values)
    records = iter(range(sum(map(len, groups))))
    for group in groups:
        assert len(group) > 1
        assert len({tuple(results[next(records)]) for _ in group}) == 1, group[0]


def test_the_strands_mirror_each_other(scored):
    chance, model = random.Random(3), random_model()
    genome = repetitive_genome(chance)
    variants = random_variants(chance, genome, 120)
    mirror = ToyGenome(
        {"1": reverse_complement(genome.contigs["1"])},
        tuple(
            gene(each.gene, "1", "-" if each.strand == "+" else "+", (LENGTH - each.end, LENGTH - each.start))
            for each in genome.genes
        ),
    )
    mirrored = [
        (LENGTH - start - len(ref), reverse_complement(ref), reverse_complement(alt))
        for start, ref, alt in variants
    ]
    rows = scored(named(variants), model, genome, distance=20)
    images = scored(named(mirrored), model, mirror, distance=20)
    compared = 0
    for row, image in zip(rows, images, strict=True):
        assert (row["record"], row["gene"]) == (image["record"], image["gene"])
        for event in EVENTS:
            here, there = row[f"POS_{event}"], LENGTH + 1 - image[f"POS_{event}"]
            if len(row["alt"]) > len(row["ref"]):
                anchors = insertion_neighbours(genome.contigs["1"], *variants[row["record"]])
                if here in anchors or there in anchors:
                    continue
            compared += 1
            assert row[f"DS_{event}"] == pytest.approx(image[f"DS_{event}"], abs=1e-5)
            assert here == there
    assert compared > 2 * len(rows)


def insertion_neighbours(contig, start, ref, alt):
    """The 1-based positions on both sides of the leftmost and the rightmost place of the inserted bases."""
    altered = contig[:start] + alt + contig[start + len(ref) :]
    head = max(at for at in range(LENGTH + 1) if altered.startswith(contig[:at]))
    tail = min(at for at in range(LENGTH + 1) if altered.endswith(contig[at:]))
    return {head, head + 1, tail, tail + 1}
