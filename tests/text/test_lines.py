import os
import random

import pytest

from splicescape.errors import SplicescapeError
from splicescape.text import lines
from splicescape.text.lines import numbered_lines


def read(path):
    return list(numbered_lines(path, "the file"))


def test_every_form_gives_the_same_lines(save, form):
    assert [line for _, line in read(save("a\tb\né\n", form))] == ["a\tb", "é"]


@pytest.mark.parametrize("seed", range(10))
def test_lines_keep_their_numbers_across_chunks(save, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(lines, "_CHUNK", chance.randint(1, 30))
    written = ["".join(chance.choices("a é", k=chance.randrange(9))) for _ in range(50)]
    path = save("\n".join(written), chance.choice(["plain", "crlf", "bgzip"]))
    assert read(path) == [(number, line) for number, line in enumerate(written, 1) if line.strip()]


@pytest.mark.parametrize(("packing", "lost"), [("gzip", 12), ("bgzip", 12), ("bgzip", 28)])
def test_a_truncated_file_is_refused(save, packing, lost):
    path = save("line\n" * 1000, packing)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(SplicescapeError, match="the file is truncated"):
        read(path)


def test_a_wrong_checksum_is_refused(save):
    path = save("line\n", "gzip")
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    with pytest.raises(SplicescapeError, match="the file is damaged"):
        read(path)


def test_the_limit_on_a_lines_length_is_exact(save, monkeypatch):
    monkeypatch.setattr(lines, "_CHUNK", 4)
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 10)
    assert read(save("abc\n" + "x" * 10 + "\n"))[1] == (2, "x" * 10)
    with pytest.raises(SplicescapeError, match="line 2: longer than the limit"):
        read(save("abc\n" + "x" * 11 + "\n"))


def test_what_is_not_a_file_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("pipe", "is a pipe"), ("absent", "No such file"), (".", "Is a directory")]:
        with pytest.raises(SplicescapeError, match=f"the file.*{cause}"):
            read(tmp_path / name)
