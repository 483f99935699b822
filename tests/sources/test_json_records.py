import json
import math
import random

import pytest

from bytecite.columns.texts import Texts
from bytecite.policy import TextIngestPolicy
from bytecite.sources.json_records import parse_messages
from bytecite.sources.json_syntax import MAX_DEPTH
from bytecite.sources.options import ReadOptions

PIECES = [
    *'ab "\\/\b\f\n\r\t\0\x1f\x7f\x80é\u07ff\u0800я語\u2028\ud7ff\ue000\uffff😀\U0010ffff',
    "u0041",
    "x" * 61,
]
SURROGATES = ["\ud800", "\udbff", "\udc00", "\udfff"]
EDITS = [*(bytes([byte]) for byte in b'{}[]",:\\u0189-+.eEdD \t\n\0\x80\xc3\xffntf'), b"", b"\\u", b"\\ud83d"]


def parse(*messages, **options):
    records = parse_messages(Texts.of(messages), ReadOptions(**options))
    for column in records[:3]:
        column.validate(full=True)
    return records


def random_string(rng):
    pieces = PIECES + SURROGATES * (rng.random() < 0.1)
    return "".join(rng.choices(pieces, k=rng.choice([0, 1, 3, 12, 70])))


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind == 0:
        return random_string(rng)
    if kind == 1:
        return rng.choice([None, True, False, math.nan, math.inf, -math.inf])
    if kind == 2:
        return rng.choice([0, -0.0, 7, -120, 10**30, 1.5, 1e-9, -2.5e30])
    values = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return values if kind == 3 else {random_string(rng): value for value in values}


def random_message(rng):
    names = rng.choices(["id", "tag", "text", "tex", "texts", ""], k=rng.randrange(4))
    members = [("text", random_string(rng)), *((name, random_value(rng)) for name in names)]
    rng.shuffle(members)
    style = {"ensure_ascii": rng.random() < 0.5, "indent": rng.choice([None, None, 1, "\t"])}
    body = rng.choice([",", " ,\r\n"]).join(
        f'"{name}":{json.dumps(value, **style)}' for name, value in members
    )
    message = bytearray(f"{{{body}}}".encode(errors="backslashreplace"))
    for _ in range(rng.choice([0, 0, 1, 2])):
        at = rng.randrange(len(message) + 1)
        message[at : at + rng.choice([0, 1, 1, 1, 1000])] = rng.choice(EDITS)
    return bytes(message)


def is_text(value):
    return isinstance(value, str) and not any("\ud800" <= character <= "\udfff" for character in value)


def assert_is_value(written, value):
    if value is None or value != value:
        assert written is None
    elif is_text(value):
        assert written == value
    else:
        assert json.dumps(json.loads(written)) == json.dumps(value)


@pytest.mark.parametrize("seed", range(4))
def test_random_and_damaged_records_read_as_the_json_module_reads_them(seed):
    rng = random.Random(seed)
    messages = [random_message(rng) for _ in range(5000)]
    texts, ids, fields, errors = parse(*messages, keep_fields=("tag",))
    assert 1000 < len(errors) < 4000
    for row, (message, text, record_id, kept) in enumerate(
        zip(messages, texts.to_pylist(), ids.to_pylist(), fields.to_pylist(), strict=True)
    ):
        try:
            record = json.loads(message.decode())
        except ValueError:
            record = None
        if isinstance(record, dict) and is_text(record.get("text")):
            assert (text, errors.get(row)) == (record["text"].encode(), None), message
            assert_is_value(record_id, None if record.get("id") == "" else record.get("id"))
            assert_is_value(dict(kept or []).get("tag"), record.get("tag"))
        else:
            assert (text, kept, errors[row].code) == (b"", None, "InvalidRecord"), message
            assert 0 <= errors[row].offset <= len(message)


def test_every_scalar_is_unescaped_in_either_letter_case():
    text = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
    lower = json.dumps(text[0x80:]).encode()
    upper = lower.upper().replace(b"\\U", b"\\u")
    records = parse(json.dumps({"text": text}).encode(), b'{"text":%s}' % upper)
    assert records.texts.to_pylist() == [text.encode(), text[0x80:].encode()]


@pytest.mark.parametrize("escape", ["\\", '"', "\n", "é", "😀", "\\\\\\"])
def test_an_escape_is_read_at_every_place_in_a_block(escape):
    texts = ["x" * before + escape + "y" * after for before in range(140) for after in (0, 1, 70)]
    records = parse(*(json.dumps({"text": text}).encode() for text in texts))
    assert records.texts.to_pylist() == [text.encode() for text in texts]


def test_a_message_never_borrows_its_ending_from_the_next():
    whole = b'{"a":[true,-Infinity,1e+5],"text":"\\ud83d\\ude00\\n"}'
    halves = [half for cut in range(1, len(whole)) for half in (whole[:cut], whole[cut:])]
    assert len(parse(*halves).errors) == len(halves)


@pytest.mark.parametrize(
    ("message", "offset", "words"),
    [
        (b"", 0, "not a JSON object"),
        (b' ["private"]', 1, "not a JSON object"),
        (b'{"text": "private', 17, "cut short"),
        (b'{"text": "private\xd1', 18, "cut short"),
        (b'{"text": "private\xe9"}', 17, "UTF-8"),
        (b'{"text": "private", "other": "\xff"}', 30, "UTF-8"),
        (b'{"text": "private"}\r{"text": "b"}', 20, "Only LF"),
        (b'{"text": "private",}', 19, "not valid JSON"),
        (b'{"text": "private\\x"}', 17, "not valid JSON"),
        (b'{"text": "private\t"}', 17, "not valid JSON"),
        (b'{"body": "private"}', 0, "--text-field"),
        (b'{"inner": {"text": "private"}}', 0, "--text-field"),
        (b'{"text": null}', 0, "is null"),
        (b'{"text": ["private"]}', 0, "not a string"),
        (b'{"text": "private\\ud800"}', 0, "surrogate"),
    ],
)
def test_a_bad_record_says_what_is_wrong_and_where_without_content(message, offset, words):
    error = parse(message).errors[0]
    assert (error.code, error.offset) == ("InvalidRecord", offset)
    assert words in error.message
    assert "private" not in repr(error)


def test_nesting_is_refused_just_past_its_limit():
    records = parse(
        *(b'{"text":"a","b":%s%s}' % (b"[" * n, b"]" * n) for n in (MAX_DEPTH, MAX_DEPTH + 1, 10**6))
    )
    assert [(row, "levels deep" in error.message) for row, error in records.errors.items()] == [
        (1, True),
        (2, True),
    ]


def test_a_rejected_record_keeps_an_id_only_if_it_was_read_whole():
    messages = [b'{"id":"a","text":"cut', b'{"id":12', b'{"id":"\xff","text":"b"}', b'{"text":1,"id":12}']
    assert parse(*messages).ids.to_pylist() == ["a", None, None, "12"]


def test_names_match_after_unescaping_and_one_field_can_have_several_roles():
    options = {"text_field": "té", "id_field": "té", "keep_fields": ("té", "n", "n", "absent")}
    records = parse(b'{"t\\u00e9": "a\\tb", "n": [1, 2]}', **options)
    assert [column.to_pylist() for column in records[:3]] == [
        [b"a\tb"],
        ["a\tb"],
        [[("té", "a\tb"), ("n", "[1, 2]")]],
    ]


def test_the_size_bound_is_on_the_unescaped_text():
    messages = [json.dumps({"id": n, "text": "é" * n}).encode() for n in (5, 6, 1)]
    texts, ids, _, errors = parse(*messages, policy=TextIngestPolicy(max_input_bytes=10))
    assert (texts.to_pylist(), ids.to_pylist()) == (["ééééé".encode(), b"", "é".encode()], ["5", "6", "1"])
    assert {row: error.code for row, error in errors.items()} == {1: "InputTooLarge"}


def test_no_messages_give_no_rows():
    assert [len(column) for column in parse(keep_fields=("a",))] == [0, 0, 0, 0]
