"""BCF to VCF text and back, through htslib."""

from pathlib import Path

import pysam
import pysam.bcftools

from splicescape.errors import SplicescapeError
from splicescape.genome.htslib import quiet_htslib
from splicescape.text.lines import NumberedLines, open_text


def is_bcf(path: Path, name: str) -> bool:
    with open_text(path, name) as text:
        return text.read(4) == "BCF\x02"


def bcf_lines(path: Path, name: str, genotypes: bool) -> NumberedLines:
    """Numbered as `bcftools view --no-version` prints them."""
    number = 0
    try:
        with quiet_htslib(), pysam.VariantFile(str(path.absolute())) as file:
            if not genotypes:
                file.subset_samples([])  # with `drop_samples`, they would still be printed
            header = str(file.header).removesuffix("\n").split("\n")
            yield from enumerate(header, 1)
            for number, record in enumerate(file, 1):
                yield len(header) + number, str(record).removesuffix("\n")
    except (OSError, ValueError) as error:
        raise SplicescapeError(
            f"{name} is truncated or damaged after {number} BCF records: {error}"
        ) from error


def convert_to_bcf(source: Path, destination: Path, name: str) -> None:
    """`name` is the user's file, to which any fault in `source` goes back. htslib prints its place."""
    # Not `VariantFile.write`, which adds and removes INFO/END, even where the header lacks it.
    arguments = ["--no-version", "-Ob", "-o", str(destination.absolute()), str(source.absolute())]
    try:
        pysam.bcftools.view(*arguments, catch_stdout=False)
    except pysam.SamtoolsError as error:
        raise SplicescapeError(
            f"{name} can't be written as BCF, which needs a well-formed header and values of the declared "
            "types: write VCF instead"
        ) from error
