"""`cite`, `find`, `show` and `sql`, and the corpus methods under them, on one real corpus."""

import dataclasses
import json
import os
import random
import shutil
from collections import Counter

import pytest

import bytecite
from bytecite import Citation, IngestError, NormalizedSpan, TextQuote
from bytecite.store import Corpus, CorpusError, citing, part_writer, searching
from bytecite.store.part_reader import PartReader
from bytecite.store.sql import run_query
from tests import hostile
from tests.command import run, run_process

NOTES = (
    "\ufeff🫖 Tea is served at the cafe\u0301\r\n  by the lock.\r\n\r\n"
    "The gate is shut at nine every evening.\r\n"
)
PAGE = b"<h1>Lock</h1>\n<p>Salt &amp; pepper</p>"
ACTIVE = "\x1b]0;title\x07 \x9b31m \u202eprivate [bold]words[/bold]"
ACTIVE_NAME = "a\x1b[31m\u202e'.txt"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Inputs and a corpus with many row groups, an older revision, and a name that is SQL and a glob."""
    folder = tmp_path_factory.mktemp("lookups") / "o'k [1]; x=1"
    inputs, rng = folder / "in", random.Random(0)
    inputs.mkdir(parents=True)
    records = (json.dumps({"id": str(id), "text": f"{hostile.text(rng)}{id}"}) for id in range(600))
    (inputs / "records.jsonl").write_text("\n".join(records))
    (inputs / "page.html").write_bytes(PAGE)
    (inputs / ACTIVE_NAME).write_bytes(ACTIVE.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(part_writer, "ROW_GROUP_BYTES", 4096)
        for notes in ("An older note about the ferry.", NOTES):
            (inputs / "notes.txt").write_bytes(notes.encode())
            run("ingest", inputs, "--to", folder / "corpus", "--extract", "sentences")
    return folder


@pytest.fixture(scope="module")
def corpus(folder):
    return Corpus.open(folder / "corpus")


@pytest.fixture(scope="module")
def documents(folder):
    lines = (folder / "in" / "records.jsonl").read_text().split("\n")
    return list(bytecite.ingest_many([json.loads(line)["text"].encode() for line in lines]))


@pytest.fixture
def command(folder, monkeypatch):
    monkeypatch.chdir(folder / "in")

    def output(name, *arguments, status=0):
        ended = run(name, folder / "corpus", *arguments, status=status)
        return ended.json if "--json" in arguments else ended.out + ended.err

    return output


UNIT_SPANS = {
    "byte": (26, 31),
    "scalar": (23, 27),
    "utf16": (24, 28),
    "grapheme": (23, 27),
    "source": (29, 35),
}


@pytest.mark.parametrize("unit", UNIT_SPANS)
def test_cite_takes_any_unit(command, folder, unit):
    document = bytecite.ingest(NOTES.encode())
    place = {"uri": str(folder / "in" / "notes.txt"), "record": None, "line": None, "offsets_in": "file"}
    assert command("cite", "notes.txt", *UNIT_SPANS[unit], "--unit", unit, "--json") == {
        "source_sha256": document.source_sha256,
        "recipe_id": document.recipe_id,
        "text": "café",
        "normalized": [26, 31],
        "source": [29, 35],
        "line": 1,
        "column": 24,
        "places": [place],
    }


@pytest.mark.parametrize(
    ("arguments", "loads"),
    [
        (["cite", "corpus", "in/page.html", 0, 4, "--unit", "grapheme"], {"pyarrow"}),
        (["find", "corpus", "Salt & pepper"], {"pyarrow"}),
        (["inspect", "in/page.html", "--chunk-tokens", 9], {"pyarrow", "numba"}),
    ],
    ids=["cite", "find", "inspect"],
)
def test_a_lookup_loads_only_what_it_needs(folder, arguments, loads):
    ended = run_process(*arguments, cwd=folder, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in ended.err.splitlines()}
    assert imported & {"pyarrow", "numba", "apache_beam", "pandas"} == loads


def test_cite_says_that_a_records_offsets_are_not_the_files(command):
    [place] = command("cite", "records.jsonl#7", 0, 1, "--unit", "grapheme", "--json")["places"]
    assert (place["record"], place["line"], place["offsets_in"]) == ("7", 8, "field")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["notes.txt", 1, 2, "--unit", "utf16"], "utf16 offset 1 is inside a character"),
        (["notes.txt", 0, 999], "not a range"),
        (["notes.txt", 5, 5], "nonempty"),
        (["page.html", 0, 4, "--unit", "source"], "No text came from"),
    ],
)
def test_cite_refuses_what_is_not_a_span(command, arguments, message):
    assert message in command("cite", *arguments, status=1)


def test_cite_resolves_a_stored_sentence(command):
    query = "SELECT unnest(sentences[-1]) FROM structure NATURAL JOIN sources WHERE uri LIKE '%notes.txt'"
    [sentence] = command("sql", query, "--json")
    cited = command("cite", "notes.txt", sentence["normalized_start"], sentence["normalized_end"], "--json")
    assert cited["text"] == "The gate is shut at nine every evening."
    assert cited["source"] == [sentence["source_start"], sentence["source_end"]]


def test_find_gives_source_bytes_that_are_a_citation(command, corpus):
    [match] = command("find", "the café by the lock", "--json")["matches"]
    assert NOTES.encode()[slice(*match["source"])].decode() == "the cafe\u0301\r\n  by the lock"
    assert match["how"] == "retyped" and match["places"][0]["uri"].endswith("notes.txt")
    assert corpus.resolve([Citation.from_json(match)])[0].text == match["text"]


def test_find_narrows_by_kind_document_and_limit(command):
    def found(*flags):
        answer = command("find", "lock", *flags, "--json")
        return sorted(match["text"] for match in answer["matches"]), answer["truncated"]

    assert found() == (["lock"], False)
    assert found("--match", "loose", "--limit", 2) == (["Lock", "lock"], False)
    assert found("--match", "loose", "--doc", "page.html") == (["Lock"], False)
    assert found("--match", "loose", "--limit", 1)[1]
    assert found("--prefix", "a") == ([], False)


def test_find_says_when_a_revision_has_been_replaced(command):
    assert "no place holds now" in command("find", "older note")


@pytest.mark.parametrize("quote", ["\udcff", "(?i)a[", "x" * 5000, "\\"])
def test_find_takes_any_quote_as_text(command, quote):
    assert command("find", quote, "--match", "loose", "--json")["matches"] == []


@pytest.mark.parametrize("match", ["exact", "retyped", "loose"])
def test_a_corpus_search_equals_searching_each_document(corpus, documents, match, monkeypatch):
    monkeypatch.setattr(searching, "_PIECE_BYTES", 30_000)
    rng, ours = random.Random(1), {document.source_sha256 for document in documents}
    for quoted in rng.sample(documents, 8):
        quote = quoted.text[rng.randrange(quoted.scalars) :][:6]
        hits = [hit for hit in corpus.find(quote, match=match) if hit.citation.source_sha256 in ours]
        expected = [
            (document.cite(span, quote=False), text, cover, how)
            for document in documents
            for text, span, cover, how in document.find_quote(quote, match=match)
        ]
        assert Counter(map(tuple, hits)) == Counter(expected)


def test_many_citations_resolve_as_each_would_and_no_row_group_is_read_twice(corpus, documents, monkeypatch):
    rng, reads, read = random.Random(2), Counter(), PartReader.row_groups
    cited = []
    for document in rng.choices(documents, k=3000):
        span = document.convert(*sorted(rng.sample(range(document.scalars + 1), 2)), "scalar", "byte")
        cited.append((document, document.cite(NormalizedSpan(*span))))

    def counted(reader, numbers, columns=None):
        reads.update((reader.part.path, number) for number in numbers if reader.part.table != "index")
        return read(reader, numbers, columns)

    monkeypatch.setattr(PartReader, "row_groups", counted)
    monkeypatch.setattr(citing, "_PIECE_ROW_GROUPS", 2)
    passages = corpus.resolve(citation for _, citation in cited)
    assert passages == [document.resolve(citation) for document, citation in cited]
    assert len(reads) > 6 and set(reads.values()) == {1}


def test_a_bad_citation_is_an_error_in_its_own_place(corpus):
    good = bytecite.ingest(NOTES.encode()).cite(NormalizedSpan(5, 8))
    changes = [{"source_sha256": "0" * 64}, {"recipe_id": "0" * 64}, {"quote": TextQuote("Gin")}]
    changes += [
        {"normalized": NormalizedSpan(*span)} for span in [(1, 8), (0, 2), (5, 999), (2**30, 2**31 - 1)]
    ]
    bad = [dataclasses.replace(good, **change) for change in changes]
    *errors, passage = corpus.resolve([*bad, good])
    assert [error.code for error in errors] == ["CitationMismatch"] * 3 + ["InvalidNormalizedSpan"] * 4
    assert passage.text == "Tea"
    assert all(isinstance(corpus.resolve([citation])[0], IngestError) for citation in bad)
    assert corpus.resolve([]) == []


def test_show_lists_lines_with_their_offsets_blocks_and_marks(command):
    rows = [line.partition("│ ") for line in command("show", "notes.txt", "--span", 34, 36).splitlines()]
    margins = {text: margin.split() for margin, bar, text in rows if bar}
    assert margins["  by the lock."] == ["2", "32", "37", "en", "~>"]
    assert margins["The gate is shut at nine every evening."] == ["4", "48", "55", "2", "en", "~"]
    assert {"normalized": [29, 31], "source": [32, 35]} in command("show", "notes.txt", "--json")["rewrites"]


def test_show_writes_the_page(command, tmp_path):
    assert command("show", "page.html", "--html", tmp_path / "p.html", "--json")["name"].endswith("page.html")
    assert (tmp_path / "p.html").read_text("utf-8").startswith("<!doctype html>")
    assert "inside a character" in command("show", "notes.txt", "--span", 1, 4, status=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["cite", ACTIVE_NAME, 0, len(ACTIVE.encode())],
        ["find", ACTIVE],
        ["show", ACTIVE_NAME],
        ["sql", "SELECT uri, text, [text] FROM current_documents WHERE text LIKE '%private%'"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_nothing_from_a_text_or_a_name_acts_on_the_terminal(command, arguments):
    printed = command(*arguments)
    assert not set(printed) & set("\x1b\x07\x9b\u202e")
    assert "\\u202eprivate [bold]words[/bold]" in printed


def test_the_views_hold_the_current_documents_blocks_and_ranges(corpus, documents):
    def rows(query):
        return run_query(corpus, query).rows

    assert rows("SELECT (SELECT count(*) FROM documents), count(*) FROM current_documents") == [(604, 603)]
    blocks = set(rows("SELECT source_sha256, number, text FROM blocks"))
    for document in documents:
        for block in document.blocks:
            assert (
                document.source_sha256,
                block.number,
                document.normalized_slice(block.normalized),
            ) in blocks
    assert rows("SELECT label FROM language_ranges WHERE text LIKE '%gate is shut%'") == [("en",)]
    for view in ("blocks", "language_ranges"):
        assert rows(f"SELECT * FROM {view} WHERE text LIKE '%older note%'") == []


@pytest.mark.timeout(60)
def test_the_blocks_of_a_long_text_are_cut_without_a_copy_of_it_for_each(tmp_path):
    (tmp_path / "long.txt").write_text("".join(f"é{number:>14}\n\n" for number in range(200_000)), "utf-8")
    run("ingest", tmp_path / "long.txt", "--to", tmp_path / "corpus", "--language", "none")
    query = "SELECT count(*) FROM blocks WHERE text[2:]::INT = number - 1"
    assert run_query(Corpus.open(tmp_path / "corpus"), query).rows == [(200_000,)]


def test_sql_cuts_spans_by_bytes(command):
    query = """SELECT span_text(text, 6, 10) AS one, span_texts(text, nodes) AS each
        FROM structure NATURAL JOIN documents WHERE nodes IS NOT NULL"""
    assert command("sql", query, "--json") == [{"one": "Salt", "each": ["Lock", "Salt & pepper"]}]
    command("sql", "SELECT span_texts('é', [{normalized_start: 0, normalized_end: 1}])", status=1)


def test_sql_gives_any_value_as_json(command):
    query = (
        "SELECT 1 AS a, 2 AS a, 'nan'::DOUBLE AS n, 'x'::BLOB AS b, DATE '2020-01-02' AS d, {k: [1.5]} AS s"
    )
    assert command("sql", query, "--json") == [
        {"a": 1, "a_1": 2, "n": "nan", "b": "78", "d": "2020-01-02", "s": {"k": [1.5]}}
    ]


def test_a_failed_query_names_its_fault_and_no_content(command):
    assert '"nope" not found' in command("sql", "SELECT nope FROM documents", status=1)
    assert "absent/x.csv" in command("sql", "COPY sources TO 'absent/x.csv'", status=1)
    printed = command("sql", "SELECT text::INT FROM documents WHERE text LIKE '%words[%'", status=1)
    assert "ConversionException" in printed and "private" not in printed


def test_sql_reads_the_commit_and_not_the_folder(folder, tmp_path):
    shutil.copytree(folder / "corpus", tmp_path / "copy")
    part = max((tmp_path / "copy" / "documents").glob("*.parquet"), key=lambda path: path.stat().st_size)
    shutil.copy(part, part.with_name("left-over.parquet"))
    assert run_query(Corpus.open(tmp_path / "copy"), "SELECT count(*) FROM documents").rows == [(604,)]
    part.unlink()
    for _ in range(20):  # a failure races with the threads of the scan
        with pytest.raises(CorpusError, match="is missing"):
            run_query(Corpus.open(tmp_path / "copy"), "SELECT count(*) FROM documents")


def test_sql_filters_on_a_column_that_it_does_not_return(folder):
    rows = run_query(Corpus.open(folder / "corpus"), "SELECT record FROM sources WHERE line = 8").rows
    assert rows == [("7",)]


def test_a_corpus_in_a_bucket_is_queried_and_searched(folder, gcs):
    for path in (folder / "corpus").rglob("*.*"):
        gcs.put(path.relative_to(folder).as_posix(), path.read_bytes())
    corpus = Corpus.open(f"{gcs.url}/corpus")
    assert run_query(corpus, "SELECT number FROM blocks WHERE text = 'Salt & pepper'").rows == [(2,)]
    [hit] = corpus.find("Salt & pepper")
    assert PAGE[slice(*corpus.resolve([hit.citation])[0].original_cover)] == b"Salt &amp; pepper"
