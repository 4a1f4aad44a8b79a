import numpy as np
import pytest
import torch

import splicescape
from plain_scoring import full_pass
from splicescape import SpliceModel, SplicescapeError
from splicescape.genome.sequence import decode, encode
from splicescape.genome.variant import Variant
from splicescape.models.config import ModulatorConfig
from splicescape.models.layouts import spliceai_layout, splicescape_layout
from splicescape.models.modulator import Modulator
from splicescape.scoring.scaffold import scaffolded_slice
from toy_models import DONOR, background, motif_model, planted, random_model, saved, toy_genome

CONTIG = toy_genome().contigs["1"]
REF, EXON = CONTIG[450:620], (50, 110)


@pytest.fixture
def model(tmp_path):
    return splicescape.load_model(saved(motif_model(), tmp_path / "model"))


@pytest.fixture
def files(tmp_path):
    return toy_genome().write(tmp_path)


def test_a_landscape_marks_each_exons_first_and_last_base(model):
    landscape = model.landscape(REF)
    assert (landscape.shape, landscape.dtype) == ((170, 3), np.float32)
    assert np.argwhere(landscape[:, 1:] > 0.5).tolist() == [[50, 0], [109, 1]]
    np.testing.assert_allclose(landscape.sum(1), 1, atol=1e-6)


def test_rna_and_lower_case_read_as_dna(model):
    np.testing.assert_array_equal(model.landscape(REF.lower().replace("t", "u")), model.landscape(REF))


@pytest.mark.parametrize("length", [0, 1, 70_000])
def test_a_landscape_of_any_length_equals_a_full_pass(length):
    module, bases = random_model(members=2), (background(1000) * 70)[:length]
    np.testing.assert_allclose(SpliceModel(module, "").landscape(bases), full_pass(module, bases), atol=1e-4)


@pytest.mark.parametrize("layout", [splicescape_layout(200, 8), spliceai_layout(1)])
def test_moving_the_input_only_moves_the_landscape(layout):
    model = SpliceModel(random_model(layout), "")
    reach, bases = model.module.radius, background(600)
    still = model.landscape(bases)[reach + 16 : -reach]
    assert still.std(0).min() > 0.005
    for shift in range(1, 17):
        moved = model.landscape(bases[shift:] + "C" * shift)[reach + 16 - shift : -reach - shift]
        np.testing.assert_allclose(moved, still, atol=1e-5)


@pytest.mark.parametrize(
    ("sequence", "fault"), [(">chr1\nACGT", "'>' at offset 0"), ("AC GT", "' ' at offset 2")]
)
def test_what_is_not_a_base_is_refused(model, sequence, fault):
    with pytest.raises(SplicescapeError, match=fault):
        model.landscape(sequence)


@pytest.mark.parametrize("exon", [EXON, None])
def test_pairs_score_in_their_own_order(model, exon):
    other = planted(background(2000), 1500, DONOR)
    pairs = [
        (REF, planted(REF, 110, "A"), 1),
        (other, planted(other, 1505, "C"), 0.5),
        (REF, REF, 0),
        (REF, REF[:80] + REF[83:], 0),
        (REF, REF[:80] + f"C{DONOR}C" + REF[80:], 1),
        (REF, REF[1:], 0),
        (REF, REF + "C", 0),
        (REF, "", 1),
        (REF.lower(), planted(REF, 110, "A"), 1),
    ]
    refs, alts, expected = zip(*pairs, strict=True)
    np.testing.assert_allclose(model.score_pairs(refs, alts, [exon] * len(refs)), expected, atol=1e-3)


def test_a_pair_scores_as_the_same_variant_in_a_genome(files):
    model, premrna = SpliceModel(random_model(), ""), CONTIG[200:1160]
    alts = [planted(premrna, 360, "A"), premrna[:361] + premrna[363:]]
    table = splicescape.score_variants(["1-561-G-A", "1-561-GTA-G"], *files, model)
    np.testing.assert_allclose(model.score_pairs([premrna] * 2, alts), table["probability"], atol=1e-5)


def test_the_largest_delta_of_a_bare_pair_is_read_between_3000_bases_of_intron():
    model, alt = SpliceModel(random_model(splicescape_layout(4000, 8)), ""), planted(REF, 110, "A")
    before, after = (
        model.landscape(decode(scaffolded_slice(encode(each), -3000, 3170)))[3000:3170, 1:]
        for each in (REF, alt)
    )
    assert model.score_pairs([REF], [alt]) == pytest.approx([np.abs(after - before).max()], abs=1e-5)


def test_no_pairs_give_no_scores(model):
    assert model.score_pairs([], []).shape == (0,)


def test_arrays_serve_as_lists(model):
    scores = model.score_pairs(np.array([REF]), np.array([planted(REF, 110, "A")]), np.array([EXON]))
    assert scores == pytest.approx([1], abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((REF, REF), "lists of sequences"),
        (([REF], [REF, REF]), "1 refs, 2 alts"),
        (([""], ["A"]), r"refs\[0\] is empty"),
        (([REF], ["AC-T"]), r"alts\[0\] has '-'"),
        (([REF], [float("nan")]), r"alts\[0\] is nan, not a string"),
        (([REF], [REF], [(50, 171)]), "not within 170 bases"),
        (([REF] * 2, [REF] * 2, EXON), r"exons\[0\] is 50, not a start and an end"),
        ((["A" * 30_000], ["C" * 30_000]), "differ over more than 25,000"),
    ],
)
def test_bad_pairs_are_named(model, arguments, message):
    with pytest.raises(SplicescapeError, match=message):
        model.score_pairs(*arguments)


@pytest.mark.parametrize(
    "variants",
    ["1-561-G-A", ["chr1:561 G>A"], Variant("1", 560, "G", "A"), iter([Variant("1", 560, "G", "A")])],
)
def test_variants_come_alone_or_listed(files, tmp_path, variants):
    table = splicescape.score_variants(variants, *files, saved(motif_model(), tmp_path / "model"))
    assert table.select(["position", "effect"]).to_pylist() == [{"position": 561, "effect": "donor_loss"}]


def test_a_spelling_that_leaves_out_bases_is_completed_from_the_genome(files, model):
    short, full = splicescape.score_variants(["1:g.562_563del", "1-561-GTA-G"], *files, model).to_pylist()
    assert short == full | {"record": 0}


def test_no_variants_give_the_same_columns(files, model):
    empty = splicescape.score_variants([], *files, model)
    assert (len(empty), empty.schema) == (0, splicescape.score_variants("1-561-G-A", *files, model).schema)


def test_a_whole_distance_may_be_any_kind_of_number(files, model):
    assert len(splicescape.score_variants("1-561-G-A", *files, model, distance=50.0)) == 1


@pytest.mark.parametrize(
    ("variant", "options", "message"),
    [("rs123", {}, "'rs123' is not a variant"), ("1-561-G-A", {"distance": -1}, "distance: .*, not -1")],
)
def test_bad_arguments_are_named(files, model, variant, options, message):
    with pytest.raises(SplicescapeError, match=message):
        splicescape.score_variants([variant], *files, model, **options)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(SplicescapeError, match="nowhere: no such model"):
        splicescape.load_model(tmp_path / "nowhere")


@pytest.mark.parametrize("options", [{}, {"distance": 0}, {"mask": True}])
def test_a_modulator_changes_only_the_probability_and_the_effect(files, options):
    module = random_model()
    variants = ["1-561-G-A", "1-561-GTA-G", "1-2440-C-CAA", f"1-201-{CONTIG[200]}-N", "1-561-G-G"]
    plain = splicescape.score_variants(variants, *files, SpliceModel(module, ""), **options)
    torch.manual_seed(0)
    module.attach(Modulator(ModulatorConfig(), module.config.network.latent_width).eval())
    modulated = splicescape.score_variants(variants, *files, SpliceModel(module, ""), **options)
    assert modulated.drop(["probability", "effect"]) == plain.drop(["probability", "effect"])
    *changed, unchanged = modulated["probability"].to_pylist()
    assert unchanged == 0
    assert all(0 < each < 1 for each in changed)
    assert changed != plain["probability"].to_pylist()[:-1]


def test_a_delta_profile_shows_the_lost_donor_and_nothing_else(model):
    expected = np.zeros((len(REF), 2))
    expected[EXON[1] - 1, 1] = -1
    np.testing.assert_allclose(model.delta_profile(REF, planted(REF, 110, "A"), EXON), expected, atol=1e-3)


def test_a_modulator_moves_the_profile_at_its_sites_and_only_if_perturbed():
    model, alt = SpliceModel(random_model(), ""), planted(REF, 110, "A")
    plain = model.delta_profile(REF, alt, EXON)
    modulator = Modulator(ModulatorConfig(), model.module.config.network.latent_width).eval()
    modulator.to_sites.weight.data.normal_(generator=torch.Generator().manual_seed(0))
    model.module.attach(modulator)
    moved = np.argwhere(model.delta_profile(REF, alt, EXON) != plain).tolist()
    assert [EXON[0], 0] in moved and [EXON[1] - 1, 1] in moved and len(moved) <= 6
    assert not model.delta_profile(REF, REF, EXON).any()
