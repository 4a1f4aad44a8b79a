"""The wrong thing gets one line and a non-zero exit, and an earlier output survives."""

import gzip
import shutil
import subprocess

import pytest

import servers
import toy_models as toy
from pipelines.commands import COMMAND, refused
from pipelines.toy_inputs import snvs


@pytest.fixture
def score(inputs, tmp_path):
    """Takes the arguments that replace good ones."""
    out = tmp_path / "out" / "scored.vcf"
    out.parent.mkdir()
    out.write_text("earlier")
    good = ["score", *inputs.genes, "--model", inputs.model, "-I", inputs.vcf, "-O", out]
    yield lambda *wrong: refused(*good, *wrong)
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]


def test_a_vcf_whose_alleles_are_of_another_build(score, tmp_path):
    other = toy.ToyGenome({"2": toy.background(1000, seed=9)}, ())
    vcf = toy.write_vcf(tmp_path / "in.vcf", [snvs(other, "2", start)[0] for start in range(300, 400)])
    assert "different genome builds" in score("-I", vcf)


def test_a_vcf_whose_contigs_are_of_another_build(score, tmp_path):
    vcf = toy.write_vcf(tmp_path / "in.vcf", ["2 261 G C"], "##contig=<ID=2,length=242193529>\n")
    assert "242,193,529 bases" in score("-I", vcf)


def test_an_annotation_of_another_build(score, inputs, tmp_path):
    moved = {name: f"ACG{bases}" for name, bases in inputs.genome.contigs.items()}
    fasta, gtf = toy.ToyGenome(moved, inputs.genome.genes).write(tmp_path)
    assert "are GT-AG" in score("-R", fasta)
    assert "are GT-AG" in refused("prepare", "-R", fasta, "-A", gtf, "--out", tmp_path / "windows")
    assert not (tmp_path / "windows").exists()


def test_no_contig_in_common(score, tmp_path):
    assert "no contig in common" in score("-I", toy.write_vcf(tmp_path / "in.vcf", ["scaffold9 5 A C"]))
    (tmp_path / "other.fa").write_text(">scaffold9\nACGT\n")
    assert "no contig in common" in score("-R", tmp_path / "other.fa")


@pytest.mark.parametrize(("option", "role"), [("-I", "dense_vcf"), ("-R", "fasta"), ("-A", "gtf")])
def test_a_truncated_gzip(score, inputs, tmp_path, option, role):
    source = getattr(inputs, role)
    (cut := tmp_path / f"{source.name}.gz").write_bytes(gzip.compress(source.read_bytes())[:-100])
    message = score(option, cut)
    assert str(cut) in message and "truncated" in message


def test_a_malformed_line(score, tmp_path):
    vcf = toy.write_vcf(tmp_path / "in.vcf", ["2 261 G C", "2 two G C"])
    assert f"{vcf}, line 4" in score("-I", vcf)


def test_an_output_that_is_the_input(score, inputs, tmp_path):
    vcf = shutil.copy(inputs.vcf, tmp_path)
    (link := tmp_path / "link.vcf").symlink_to(vcf)
    assert "would overwrite the input" in score("-I", vcf, "-O", link)
    assert link.read_text() == inputs.vcf.read_text()


@pytest.mark.parametrize("model", ["best", "models:/absent@champion", "models:/absent/3"])
def test_an_unknown_model(score, model):
    assert score("--model", model).startswith(f"error: {model}: ")


def test_a_newer_format_version(score, tmp_path):
    model = toy.saved(toy.motif_model(), tmp_path / "model")
    for path in (model / "config.json", tmp_path / "manifest.json"):
        path.write_text('{"format_version": 99}')
    assert "upgrade Splicescape" in score("--model", model)
    assert "upgrade Splicescape" in refused("pretrain", "--windows", tmp_path)


def test_nan_from_a_model(score, tmp_path):
    model = toy.motif_model()
    model.networks[0].decoder.bias[1] = float("nan")
    assert "NaN" in score("--model", toy.saved(model, tmp_path / "model"))


def test_a_distance_beyond_the_limit(score):
    assert "10000" in score("-D", 10_001)


@pytest.mark.integration
@pytest.mark.parametrize("option", ["-I", "-O", "-R", "--model"])
def test_a_missing_bucket(score, bucket, option):
    assert "bucket 'absent' does not exist" in score(option, "s3://absent/name.vcf")


@pytest.mark.integration
@pytest.mark.skipif(not servers.has_seaweedfs(), reason="moto accepts any credentials")
def test_wrong_credentials(score, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "check the AWS credentials" in score("-O", f"{bucket}/out.vcf")


def test_the_installed_command_exits_with_one_line(inputs, tmp_path):
    command = [COMMAND, "score", *inputs.genes, "-I", tmp_path / "absent.vcf"]
    job = subprocess.run(command, capture_output=True, text=True)
    assert (job.returncode, job.stdout) == (1, "")
    assert job.stderr == f"error: {tmp_path}/absent.vcf: no such file\n"


def test_a_bad_or_missing_setting_is_named_by_its_option():
    assert refused("promote") == "error: --labels: required, but not given"
    assert refused("pretrain", "--windows", "w", "--learning-rate", 0).startswith("error: --learning-rate: ")
