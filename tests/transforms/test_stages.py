"""The four stages' DoFns and their batches."""

import pickle
import random

import pytest

import bytecite
from bytecite import TextIngestPolicy, schemas
from bytecite.schemas.batches import errors_of
from bytecite.transforms import DecodeStrictFn, ExtractStructureFn, NormalizeWithMapFn, TagLanguagesFn
from bytecite.transforms.stage import BatchCoder
from bytecite.transforms.to_documents import documents_by_row
from tests import hostile
from tests.transforms.driving import batch_of, by_library, facts, four_fns, through

JAPANESE = "<meta charset=shift_jis><h1>見出し</h1><p>すべての人間は、生まれながらにして自由である。</p>"
SOURCES = {
    "plain.txt": b"The river runs through the old town. People walk along it.\n",
    "marked.txt": "\ufeffLe cafe\u0301 est ferme\u0301.\r\n\r\nNous reviendrons de-\r\nmain.\r".encode(),
    "page.HTML": b"<title>Tea</title><p>Tea &amp; <b>cake</b>.<script>x()</script><ul><li>One<li>Two</ul>",
    "blank.html": b"<p><!-- nothing -->",
    "legacy.html": JAPANESE.encode("shift_jis"),
    "wide.txt": "Wide text, with a mark.\r\n".encode("utf-16"),
    "notes.md": b"# Title\r\n\r\nSome *words* here.\r\n",
    "tool.py": b"def double(x):\r\n    return 2 * x\r\n",
    "latin.txt": b"caf\xe9 au lait",
    "nul.txt": b"a\0b",
    "empty.txt": b"",
    "spaces.txt": b" \n",
    "cluster.txt": ("e" + "\u0301" * 2100).encode(),
    "lines.md": b"# a\n" * 30,
    "lines.html": b"<p>a" * 30,
}


def outcomes(batches):
    found = {}
    for batch in batches:
        batch.validate(full=True)
        rows = errors_of(batch) | dict(documents_by_row(batch))
        assert len(rows) == len(batch)
        found |= {uri: facts(rows[row]) for row, uri in enumerate(batch["uri"].to_pylist())}
    return found


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clean": True},
        {"encoding": "declared"},
        {"encoding": "latin1", "clean": True},
        {"encoding": "utf-16"},
        {"format": "html", "encoding": "declared"},
        {"policy": TextIngestPolicy(max_lines=20, max_input_bytes=4000, allow_utf8_bom=False)},
        {"policy": TextIngestPolicy(max_blocks=1, max_output_bytes=100)},
        {"policy": TextIngestPolicy.large()},
    ],
    ids=str,
)
def test_stages_agree_with_the_library_whatever_the_batch_size(options):
    rng = random.Random(7)
    sources = SOURCES | {f"{n}.{rng.choice(['txt', 'html', 'md'])}": hostile.source(rng) for n in range(15)}
    expected = {uri: facts(by_library(uri, source, **options)) for uri, source in sources.items()}
    fns = [
        DecodeStrictFn(**{name: value for name, value in options.items() if name != "clean"}),
        NormalizeWithMapFn(clean=options.get("clean", False)),
        ExtractStructureFn("sentences,security"),
        TagLanguagesFn(),
    ]
    whole = batch_of(sources)
    for size in (1, 7, len(sources)):
        batches = [whole.slice(first, size) for first in range(0, len(whole), size)]
        assert outcomes(through(fns, *batches)) == expected


def test_each_stage_gives_its_public_schema():
    batches = [batch_of(SOURCES)]
    assert batches[0].schema == schemas.SOURCES
    after = (schemas.DECODED, schemas.NORMALIZED, schemas.STRUCTURED, schemas.TAGGED)
    for fn, schema in zip(four_fns(), after, strict=True):
        batches = through([fn], *batches)
        assert {batch.schema.equals(schema) for batch in batches} == {True}
        assert sum(map(len, batches)) == len(SOURCES)


def test_batches_survive_a_shuffle_or_a_slice_between_any_two_stages():
    coder, batches = BatchCoder(), [batch_of(SOURCES)]
    for fn in pickle.loads(pickle.dumps(four_fns())):
        halves = [half for batch in batches for half in (batch[:1], batch[1:])]
        batches = through(
            [fn], *(coder.decode(coder.encode(half)) for half in halves), *(b[:0] for b in halves)
        )
    assert outcomes(batches) == {uri: facts(by_library(uri, source)) for uri, source in SOURCES.items()}


def test_a_users_own_column_passes_through():
    batch = batch_of(SOURCES)
    for made in through(four_fns(), batch.append_column("mine", batch["uri"])):
        assert made["mine"] == made["uri"]


def test_no_encoding_or_recipe_is_left_as_declared():
    fns = [DecodeStrictFn(encoding="declared"), NormalizeWithMapFn()]
    sources = SOURCES | {"odd.html": b"<meta charset=iso-2022-kr>\xe9", "short.txt": b"\xff\xfeA"}
    rows = {row["uri"]: row for batch in through(fns, batch_of(sources)) for row in batch.to_pylist()}
    assert (rows["legacy.html"]["encoding"], rows["wide.txt"]["encoding"]) == ("shift_jis", "utf-16le")
    assert not [uri for uri, row in rows.items() if "declared" in f"{row['encoding']} {row['recipe']}"]


def test_a_remembered_encoding_applies_only_to_what_is_not_utf8_text():
    sources = {"old": b"caf\xe9", "converted": "café".encode(), "wide": "café"[:3].encode("utf-16le")}
    batch = batch_of(sources, encoding=["windows-1252", "windows-1252", "utf-16le"])
    texts = {uri: found["text"] for uri, found in outcomes(through(four_fns(), batch)).items()}
    assert texts == {"old": "café", "converted": "café", "wide": "caf"}


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([1], "NormalizeWithMap needs DecodeStrict before it"),
        ([0, 2], "ExtractStructure needs NormalizeWithMap before it"),
        ([0, 1, 3], "TagLanguages needs ExtractStructure before it"),
        ([0, 3], "TagLanguages needs NormalizeWithMap, then ExtractStructure before it"),
        ([0, 0], "through DecodeStrict already"),
        ([0, 1, 2, 1], "through NormalizeWithMap already"),
    ],
)
def test_a_stage_out_of_order_says_what_is_wrong(order, message):
    fns = four_fns()
    with pytest.raises(ValueError, match=message):
        through([fns[number] for number in order], batch_of(SOURCES))


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: DecodeStrictFn(TextIngestPolicy(max_lines=0)), "InvalidPolicy"),
        (lambda: DecodeStrictFn("shift_jis"), "InvalidPolicy"),
        (lambda: DecodeStrictFn(encoding="klingon"), "UnknownEncoding"),
        (lambda: DecodeStrictFn(format="pdf"), "UnknownFormat"),
        (lambda: TagLanguagesFn(["en", "tlh"]), "InvalidLanguageLabel"),
    ],
)
def test_a_wrong_argument_raises_before_any_pipeline_runs(make, code):
    with pytest.raises(bytecite.IngestError) as raised:
        make()
    assert raised.value.code == code
