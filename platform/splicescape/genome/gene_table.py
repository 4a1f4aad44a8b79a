"""SpliceAI's gene table: one transcript a row, with 0-based starts."""

import csv
from collections.abc import Iterator

from splicescape.genome.isoforms import joined_exons
from splicescape.genome.transcript import Transcript
from splicescape.text.lines import LineError, NumberedLines, is_count, quoted

COLUMNS = ("NAME", "CHROM", "STRAND", "TX_START", "TX_END", "EXON_START", "EXON_END")


def is_table_header(line: str) -> bool:
    return "EXON_START" in line.upper() and "TX_START" in line.upper()


def read_gene_table(header: tuple[int, str], rows: NumberedLines, name: object) -> Iterator[Transcript]:
    titles = [title.lstrip("# ").upper() for title in _cells(*header, name)]
    if unclear := [column for column in COLUMNS if titles.count(column) != 1]:
        cause = f"a gene table needs one tab-separated column each of {', '.join(unclear)}"
        raise LineError(name, header[0], cause)
    places = [titles.index(column) for column in COLUMNS]
    for number, line in rows:
        if line.startswith("#"):
            continue
        cells = _cells(number, line, name)
        if len(cells) <= max(places) or any(cells[len(titles) :]):
            raise LineError(name, number, f"{len(cells)} tab-separated columns, not {len(titles)}")
        try:
            yield _transcript(*(cells[place] for place in places))
        except ValueError as error:
            raise LineError(name, number, str(error)) from error


def _cells(number: int, line: str, name: object) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter="\t"))]
    except csv.Error as error:
        raise LineError(name, number, str(error)) from error


def _transcript(
    gene: str, contig: str, strand: str, tx_start: str, tx_end: str, exon_starts: str, exon_ends: str
) -> Transcript:
    if not (gene and contig and (gene + contig).isprintable()):
        raise ValueError(f"NAME {quoted(gene)} or CHROM {quoted(contig)} is empty or not printable text")
    if strand not in ("+", "-"):
        raise ValueError(f"STRAND is {quoted(strand)}, not + or -")
    start, end = _position(tx_start, "TX_START"), _position(tx_end, "TX_END")
    starts = [_position(text, "EXON_START") for text in exon_starts.removesuffix(",").split(",")]
    ends = [_position(text, "EXON_END") for text in exon_ends.removesuffix(",").split(",")]
    if len(starts) != len(ends):
        raise ValueError(f"{gene} has {len(starts)} exon starts but {len(ends)} exon ends")
    exons = list(zip(starts, ends, strict=True))
    for low, high in [(start, end), *exons]:
        if low >= high:
            raise ValueError(f"{gene} has a start, {low}, that is not before its end, {high}")
    if min(starts) < start or max(ends) > end:
        raise ValueError(f"{gene} has an exon outside TX_START to TX_END, {start} to {end}")
    return Transcript(gene, gene, contig, "+" if strand == "+" else "-", start, end, joined_exons(exons))


def _position(text: str, column: str) -> int:
    if not is_count(text.strip()):
        raise ValueError(f"{column} has {quoted(text)}, which is not a position")
    return int(text)
