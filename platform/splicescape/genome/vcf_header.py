"""A VCF header: what it declares, and the lines that it lacks."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from splicescape.errors import SplicescapeError
from splicescape.text.lines import LineError, NumberedLines, is_count, quoted

_FIXED_COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
_DECLARATION = re.compile(r"##(contig|INFO|FILTER|FORMAT)=<(.*)")
_PROPERTY = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|[^,>]*)')
_DECLARABLE_NAME = re.compile(r'[^\s,"<>]+')
_UNDESCRIBED = 'Description="Not declared in the input"'

# The reserved keys of the specification, whose Number and Type htslib checks.
_RESERVED = {
    "INFO": {
        "1,String": "AA",
        "A,String": "CIGAR",
        "1,Integer": "AN DP END MQ0 NS",
        "4,Integer": "SB",
        "A,Integer": "AC",
        "R,Integer": "AD ADF ADR",
        "1,Float": "BQ MQ",
        "A,Float": "AF",
    },
    "FORMAT": {
        "1,String": "GT FT",
        "1,Integer": "DP GQ LEN MQ PQ PS",
        "2,Integer": "HQ",
        "A,Integer": "EC",
        "R,Integer": "AD ADF ADR",
        "G,Integer": "PL PP",
        "G,Float": "GL GP",
    },
}


@dataclass(frozen=True, slots=True)
class NamesInUse:
    """What records refer to: whole FILTER and FORMAT columns, and INFO keys with any `=` after them."""

    contigs: dict[str, None] = field(default_factory=dict)
    filters: set[str] = field(default_factory=set)
    info_keys: set[str] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class VcfHeader:
    meta_lines: list[str]
    columns: list[str]

    @classmethod
    def read(cls, lines: NumberedLines, name: str) -> "VcfHeader":
        """Takes lines up to and including #CHROM."""
        meta_lines = []
        for number, line in lines:
            if line.startswith("##"):
                meta_lines.append(line.rstrip(" \t"))
            elif line.upper().startswith("#CHROM"):
                columns = line.rstrip(" \t").split("\t")
                fixed = [column.upper() for column in columns[:9]]
                if fixed not in (_FIXED_COLUMNS[:8], _FIXED_COLUMNS):
                    cause = f"the columns must be {' '.join(_FIXED_COLUMNS[:8])}, then FORMAT and any samples"
                    raise LineError(name, number, f"{cause}, with tabs between them")
                return cls(meta_lines, fixed + columns[9:])
            elif line.startswith("#"):
                meta_lines.append("##comment=" + line[1:].strip())  # htslib refuses a line with one #
            else:
                raise LineError(
                    name, number, f"{quoted(line)} is not a VCF header: no #CHROM line precedes it"
                )
        raise SplicescapeError(f"{name} is empty or not a VCF file: it has no #CHROM line")

    @property
    def contig_lengths(self) -> dict[str, int]:
        return {
            properties["ID"]: int(properties["length"])
            for kind, properties in map(_declaration, self.meta_lines)
            if kind == "contig" and is_count(properties.get("length", ""))
        }

    def annotated(
        self,
        used: NamesInUse,
        fields: Mapping[str, str],
        meta: Mapping[str, str],
        contig_length: Callable[[str], int | None],
    ) -> Iterator[str]:
        """The header's lines, then the missing ones, then `fields` and `meta` in place of earlier ones."""
        versions = [line for line in self.meta_lines if line.startswith("##fileformat=VCF")]
        yield versions[0] if versions else "##fileformat=VCFv4.2"  # htslib needs it first
        declared = {("FILTER", "PASS"), *(("INFO", key) for key in fields)}
        replaced = ("##fileformat=", *(f"##{key}=" for key in meta))
        for line in self.meta_lines:
            kind, properties = _declaration(line)
            declared.add((kind, properties["ID"]))
            if not (line.startswith(replaced) or (kind == "INFO" and properties["ID"] in fields)):
                yield line
        for kind, key, details in _needed(used, contig_length):
            if (kind, key) not in declared and key != "." and _DECLARABLE_NAME.fullmatch(key):
                yield f"##{kind}=<ID={key}{details}>"
        for key, description in fields.items():
            escaped = _one_line(description).replace("\\", "\\\\").replace('"', '\\"')
            yield f'##INFO=<ID={key},Number=.,Type=String,Description="{escaped}">'
        for key, value in meta.items():
            yield f"##{key}={_one_line(value)}"
        yield "\t".join(self.columns)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _declaration(line: str) -> tuple[str, dict[str, str]]:
    """The kind and properties of a line like `##INFO=<ID=...>`. Other lines have an empty kind and ID."""
    match = _DECLARATION.match(line)
    properties = {key: value.strip() for key, value in _PROPERTY.findall(match[2])} if match else {}
    return (match[1], properties) if match and "ID" in properties else ("", {"ID": ""})


def _needed(used: NamesInUse, contig_length: Callable[[str], int | None]) -> Iterator[tuple[str, str, str]]:
    """The kind, ID and other properties of a declaration for every name in use."""
    for contig in used.contigs:
        length = contig_length(contig)
        yield "contig", contig, f",length={length}" if length else ""
    for key in sorted({key for column in used.filters for key in column.split(";")}):
        yield "FILTER", key, f",{_UNDESCRIBED}"
    for key in sorted({key.removesuffix("=") for key in used.info_keys}):
        yield "INFO", key, _typed("INFO", key, ".,String" if f"{key}=" in used.info_keys else "0,Flag")
    for key in sorted({key for column in used.formats for key in column.split(":")}):
        yield "FORMAT", key, _typed("FORMAT", key, ".,String")


def _typed(kind: str, key: str, default: str) -> str:
    shape = next((shape for shape, keys in _RESERVED[kind].items() if key in keys.split()), default)
    number, type_ = shape.split(",")
    return f",Number={number},Type={type_},{_UNDESCRIBED}"
