import pytest

from bytecite import IngestError
from bytecite.encodings.labels import resolve


@pytest.mark.parametrize(
    ("label", "name"),
    [("Latin1", "windows-1252"), (" Shift-JIS\n", "shift_jis"), ("UTF8", "utf-8"), ("UTF-32BE", "utf-32be")],
)
def test_a_label_resolves_in_any_letter_case(label, name):
    assert resolve(label) == name


@pytest.mark.parametrize(
    "label", ["", "utf-7", "rot13", "cp437", "\u212aoi8-r", "replacement", "hz-gb-2312", 8]
)
def test_what_the_standard_cannot_decode_is_unknown(label):
    with pytest.raises(IngestError) as caught:
        resolve(label)
    assert caught.value.code == "UnknownEncoding"
