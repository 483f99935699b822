import pytest

import bytecite
from bytecite.encodings.declarations import declared_encoding


@pytest.mark.parametrize(
    ("page", "name"),
    [
        (b"<META CHARSET='Shift_JIS'>", "shift_jis"),
        (b'<meta content="text/html; charset=ISO-8859-1" http-equiv=Content-Type>', "windows-1252"),
        (b"<!--" + b" " * 5000 + b"--><meta charset=koi8-r>", "koi8-r"),
        (b"<meta charset=iso-8859-15>".rjust(1026), "iso-8859-15"),
        (b"<meta charset=utf-16>", "utf-8"),
        (b'<?xml version="1.0" encoding="EUC-KR"?><p>', "euc-kr"),
        (b"\xef\xbb\xbf<meta charset=koi8-r>", "utf-8"),
        (b"\xff\xfe\0\0", "utf-32le"),
        (b"<!-- <meta charset=koi8-r> -->", None),
        (b"<p>charset=koi8-r \xc1\xc2", None),
        (b"<meta charset=unheard-of>", None),
    ],
)
def test_a_page_declares_its_encoding_as_it_would_to_a_browser(page, name):
    assert declared_encoding(page, is_html=True) == name


def test_plain_text_declares_nothing_by_quoting_a_meta_tag():
    assert declared_encoding(b"<meta charset=koi8-r>", is_html=False) is None


@pytest.mark.parametrize("source", [b"<meta charset=koi8-r>\xc1", "\ufeffa".encode("utf-16le")])
def test_a_file_that_declares_its_encoding_is_told_how_to_get_in(source):
    with pytest.raises(bytecite.IngestError, match="--encoding declared"):
        bytecite.ingest(source, format="html")
