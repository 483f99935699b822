from bytecite.schemas.sources import SOURCES
from bytecite.sources.buses.messages import message_batch
from bytecite.sources.options import ReadOptions


def test_a_plain_message_is_its_own_source():
    payloads = [b'{"text": "one"}', b"\xff", b""]
    batch = message_batch(["a", "b", "c"], payloads, None)
    assert batch.schema == SOURCES
    assert batch["source"].to_pylist() == batch["message"].to_pylist() == payloads
    assert batch["offsets_in"].to_pylist() == ["message"] * 3


def test_a_json_message_gives_its_field_and_a_bad_one_is_rejected_alone():
    payloads = [b'{"key": 7,\n "body": "caf\\u00e9", "by": "us"}', b'{"body": ', b'{"key": "x"}']
    batch = message_batch(["a", "b", "c"], payloads, ReadOptions("body", "key", ("by",)))
    good, *bad = batch.to_pylist()
    assert (good["source"], good["record"], good["fields"]) == ("café".encode(), "7", [("by", "us")])
    assert (good["offsets_in"], good["error_code"]) == ("field", None)
    assert [(row["error_code"], row["error_offset"]) for row in bad] == [("InvalidRecord", None)] * 2
    assert bad[0]["error_message"].endswith("See byte 9 of the message.")
    assert batch["message"].to_pylist() == payloads
