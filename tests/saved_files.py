"""The ways in which a file reaches us."""

import gzip

import pysam
import pytest


def _bgzip(path, data):
    with pysam.BGZFile(str(path), "wb", None) as file:
        file.write(data)


_WRITERS = {
    "plain": lambda path, data: path.write_bytes(data),
    "gzip": lambda path, data: path.write_bytes(gzip.compress(data)),
    "bgzip": _bgzip,
    "crlf": lambda path, data: path.write_bytes(data.replace(b"\n", b"\r\n")),
    "byte-order mark": lambda path, data: path.write_bytes(b"\xef\xbb\xbf" + data),
    "blank lines": lambda path, data: path.write_bytes(b"\n" + data.replace(b"\n", b"\n\n")),
    "no last newline": lambda path, data: path.write_bytes(data.removesuffix(b"\n")),
}


@pytest.fixture(params=_WRITERS)
def form(request):
    return request.param


@pytest.fixture
def save(tmp_path):
    """Writes text in one of the forms. The name never gives the format away."""

    def write(text, form="plain", name="input"):
        path = tmp_path / "files" / name
        path.parent.mkdir(exist_ok=True)
        _WRITERS[form](path, text.encode("utf-8", "surrogateescape"))
        return path

    return write


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"
