import bz2
import gzip
import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cohspark import Scorer, read
from cohspark.errors import InputError
from cohspark.settings import InputSettings
from cohspark.text.reader import PieceReader, Tally
from cohspark.text.sources import cut_into_pieces, find_sources

RECORDS = [{"id": "a", "text": 'Café, "one".\nNext; line.'}, {"id": "b", "text": "Two."}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
QUOTED = '"Café, ""one"".\nNext; line."'
SAME = {
    "clean.jsonl": LINES.encode(),
    "windows.jsonl": ("\ufeff\r\n" + LINES.replace("}\n", "}\r\n\r\n")).rstrip().encode(),
    "capitals.jsonl": LINES.replace('"text"', '"Text"').encode(),
    "array.json": json.dumps(RECORDS, indent=1).encode(),
    "array.jsonl": json.dumps(RECORDS, indent=1).encode(),
    "lines.json": LINES.encode(),
    "part-00000": LINES.encode(),
    "clean.csv": f"id,text\na,{QUOTED}\nb,Two.\n".encode(),
    "excel.csv": f"\ufeffMy texts;;\r\n;;\r\nID;Text;\r\na;{QUOTED};\r\n;;\r\nb;Two.;".encode(),
    "tabs.tsv": f"text\tid\n{QUOTED}\ta\nTwo.\tb\n".encode(),
    "a.jsonl.gz": gzip.compress(LINES.encode()),
    "a.jsonl.bz2": bz2.compress(LINES.encode()),
    "a.jsonl.xz": lzma.compress(LINES.encode()),
    "a.jsonl.zst": pa.compress(LINES.encode(), "zstd", asbytes=True),
}
VTT = """WEBVTT

NOTE not spoken

1
00:00:01.000 --> 00:00:04.000 align:start
<v Ann>The bridge is <i>closed</i>
until spring.

00:00:04.000 --> 00:00:06.500
Bob Lee: Bees make
honey &amp; wax.
"""


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def pairs(path, **options):
    return [{"id": document.name, "text": document.text} for document in read(path, InputSettings(**options))]


@pytest.mark.parametrize("name", SAME)
def test_files_as_users_save_them(tmp_path, name):
    assert pairs(saved(tmp_path, name, SAME[name])) == RECORDS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(tmp_path, encoding):
    path = saved(tmp_path, "old.jsonl", LINES.encode(encoding))
    assert pairs(path, encoding=encoding) == RECORDS
    with pytest.raises(InputError, match=r"old\.jsonl.*--encoding"):
        pairs(path)


def test_odd_names_are_read_and_bookkeeping_is_not(tmp_path):
    for name in (
        "_notes.txt",
        "a[1].txt",
        "a b:c.txt",
        "deep/er/x.md",
        "_SUCCESS",
        "x.txt.crc",
        ".hidden.txt",
        ".git/y.txt",
    ):
        saved(tmp_path, name, name)
    assert sorted(document.text for document in read(tmp_path)) == [
        "_notes.txt",
        "a b:c.txt",
        "a[1].txt",
        "deep/er/x.md",
    ]
    assert [document.text for document in read([tmp_path / "a[1].txt", f"{tmp_path}/**/*.md", tmp_path / "deep"])] == [
        "a[1].txt",
        "deep/er/x.md",
    ]


def test_a_file_that_is_not_read_is_an_error_until_excluded(tmp_path):
    saved(tmp_path, "a.txt", "Text."), saved(tmp_path, "b.pdf", "%PDF")
    with pytest.raises(InputError, match=r"b\.pdf.*pdftotext.*--exclude"):
        pairs(tmp_path)
    assert len(pairs(tmp_path, exclude=("*.pdf",))) == 1


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.bz2", "a.jsonl.xz", "a.jsonl.zst", "a.parquet"])
def test_a_truncated_file_fails_or_is_left_out_whole(tmp_path, name):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    path = saved(tmp_path, name, (SAME.get(name) or (tmp_path / name).read_bytes())[:-6])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        pairs(path)
    tally = Tally(InputSettings(max_bad_files=1))
    assert list(read(path, tally.settings, tally=tally)) == []
    assert name in tally.bad_files[0]


def test_each_bad_record_has_its_line_and_reason(tmp_path):
    lines = [
        '{"text": "a',
        '{"text": "a"}{"text": "b"}',
        '{"text": null}',
        "",
        '{"text": 3}',
        '{"text": "\\ud800"}',
        '{"body": "x"}',
        "[1]",
    ]
    documents = list(read(saved(tmp_path, "bad.jsonl", "\n".join(lines))))
    reasons = ["not valid JSON", "more than one", "is null", "a number", "surrogate", "found: body", "not text"]
    assert [document.row for document in documents] == [1, 2, 3, 5, 6, 7, 8]
    assert all(reason in document.error for reason, document in zip(reasons, documents, strict=True))


def test_a_table_without_the_text_column_lists_its_columns(tmp_path):
    pq.write_table(pa.table({"key": [1], "body": ["Hi."]}), tmp_path / "a.parquet")
    for path in (saved(tmp_path, "a.csv", "Report\nkey;body\n1;Hi.\n"), tmp_path / "a.parquet"):
        with pytest.raises(InputError, match=r"found: key, body.*--text-field"):
            list(read(path, columns=()))
        assert [record["text"] for record in pairs(path, text_field="body")] == ["Hi."]


def test_stray_quotes_never_swallow_rows(tmp_path):
    path = saved(tmp_path, "a.tsv", 'id\ttext\n1\t"Hi," he said.\n2\tTwo.\n')
    with pytest.raises(InputError, match=r"line 2.*tsv-unquoted"):
        pairs(path)
    assert [record["text"] for record in pairs(path, file_format="tsv-unquoted")] == ['"Hi," he said.', "Two."]


def test_a_document_past_the_limit_is_refused(tmp_path):
    path = saved(tmp_path, "big.txt", "A line.\n" * 100 + "x" * 500 + "\nLast.")
    (whole,) = read(path, InputSettings(max_document_bytes=99))
    assert "99 bytes" in whole.error and "--lines" in whole.error
    lines = list(read(path, InputSettings(max_document_bytes=99, lines=True)))
    assert [(line.row, line.text) for line in lines[-2:]] == [(101, ""), (102, "Last.")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.txt"])
@pytest.mark.parametrize("split", [7, 200, 10**6])
def test_pieces_tile_a_file(tmp_path, name, split):
    texts = [f"Zeile {number} ü" * (1 + number % 4) for number in range(40)]
    settings = InputSettings(lines=True)
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", row_group_size=6)
    (
        saved(tmp_path, "a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts)),
        saved(tmp_path, "a.txt", "\r\n".join(texts)),
    )
    (source,) = find_sources([tmp_path / name], settings)
    pieces = cut_into_pieces(source, settings, split, passages=False)
    assert [document.text for piece in pieces for document in PieceReader(piece, settings)] == texts


def test_a_large_pretokenized_file_gives_the_same_passages_however_it_is_split(tmp_path):
    text = "".join(f"w{number} é x\n" for number in range(120_000))
    settings = InputSettings(pretokenized=True)
    (source,) = find_sources([saved(tmp_path, "train.tok", text)], settings)
    whole, split = (
        [
            document.text
            for piece in cut_into_pieces(source, settings, size, passages=True)
            for document in PieceReader(piece, settings)
        ]
        for size in (10**9, 200_000)
    )
    assert whole == split and "".join(whole) == text and len(whole) > 10


SRT = (
    "1\r\n00:00:01,000 --> 00:00:04,000\r\nANN: The bridge is closed\r\nuntil spring.\r\n\r\n"
    "2\r\n00:00:04,000 --> 00:00:06,500\r\nBOB: Bees make honey, wax.\r\n"
)


@pytest.mark.parametrize(("name", "text"), [("a.vtt", VTT), ("a.srt", SRT)])
def test_transcripts(tmp_path, name, text):
    (document,) = read(saved(tmp_path, name, text))
    assert Scorer().tokenize(document) == [
        ["the", "bridge", "is", "closed", "until", "spring"],
        ["bees", "make", "honey", "wax"],
    ]
    assert Scorer().batch([document]).tokens.opens_paragraph.all()
    result = Scorer().segment(document, segments=2)
    assert [(segment.start_time, segment.end_time) for segment in result.segments] == [(1, 4), (4, 6.5)]
    assert "".join(result.chunks) == text and "-->" in result.chunks[1]


def test_plain_text_with_times_and_speakers(tmp_path):
    (document,) = read(saved(tmp_path, "a.txt", "[00:01] Ann: Hello there.\n[00:05] Bob: Hi.\n[01:07] Ann: Bye now.\n"))
    assert Scorer().tokenize(document) == [["hello", "there"], ["hi"], ["bye", "now"]]
    assert [cue[1] for cue in document.times] == [1, 5, 67]
