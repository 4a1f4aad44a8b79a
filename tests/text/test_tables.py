import csv
import gzip
import io
import random

import pytest

from splicescape.errors import SplicescapeError
from splicescape.text.tables import Table, write_table


def rows_of(tmp_path, content):
    path = tmp_path / "table.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(Table(path, ["id", "score"]))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("id\tscore\na b\t0.5\n", 2),
        ('\ufeff"ID","Score"\r\n"a b","0.5"\r\n', 2),
        ("id\tscore\na b\t0,500\n", 2),
        ("id;score\ra b;0,5\r", 2),
        ("Scores, by id\n\n#id\tscore\t\n\t\n a b \t5E-1\t\n", 5),
        (gzip.compress(b"id,score\nid,score\na b,.5"), 3),
    ],
)
def test_saved_forms_read_alike(tmp_path, content, line):
    [row] = rows_of(tmp_path, content)
    assert (row.line, row.text("id"), row.number("score")) == (line, "a b", 0.5)


def test_line_numbers_count_line_breaks_within_quotes(tmp_path):
    rows = rows_of(tmp_path, 'id,score\n"a\nb",NA\nc\n')
    assert [(row.line, row.number("score")) for row in rows] == [(2, None), (4, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no header"),
        ("id,score\na,1".encode("utf-16"), "not UTF-8"),
        ("id,score,Score\n", "line 1: two columns are named 'score'"),
        ("id,score\na,0,5\n", "line 2: 3 cells"),
        ('id,score\n"a,1\nb,2\n', "line 2: a quote is unclosed"),
        ("id\tscore\na\t1,234\n", "line 2: score is '1,234', not a number"),
        ("id\tscore\na\t1e999\n", "line 2: score is '1e999'"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(SplicescapeError, match=f"table.txt.*{message}"):
        [row.number("score") for row in rows_of(tmp_path, content)]


def test_counts_that_a_spreadsheet_may_have_rounded_are_refused(tmp_path):
    grouped, floated, *unclear = rows_of(
        tmp_path, "id\tscore\na\t2,776,626\nb\t12.0\nc\t2.78E+06\nd\t1.000\n"
    )
    assert (grouped.count("score"), floated.count("score")) == (2776626, 12)
    for row in unclear:
        with pytest.raises(SplicescapeError, match="not a whole number"):
            row.count("score")


@pytest.mark.parametrize("text", ["=1+1", "@A1", "-5A>G", "SEPT9", "007", "1E5", '=a\t"b"'])
def test_written_text_stays_text_and_reads_back(tmp_path, text):
    path = tmp_path / "out.tsv"
    write_table(path, ["id", "score"], [[text, -0.25]])
    [row] = Table(path, ["id"])
    assert row.cells == {"id": "'" + text, "score": "-0.25"}
    assert row.text("id") == text


@pytest.mark.parametrize("seed", range(10))
def test_random_cells_survive_any_delimiter_and_quoting(tmp_path, seed):
    chance, text = random.Random(seed), io.StringIO()
    names = ["x" + "".join(chance.choices("aé ,;|\t\"'#\n", k=5)) + "x" for _ in range(20)]
    rows = [(name, chance.uniform(-1, 1) * 10 ** chance.randint(-8, 8)) for name in names]
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=chance.choice("\t,;|"), quoting=quoting).writerows([("id", "score"), *rows])
    assert [(row.text("id"), row.number("score")) for row in rows_of(tmp_path, text.getvalue())] == rows
