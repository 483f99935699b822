"""From bytes in a named or declared encoding to UTF-8, strictly and with a map."""

import codecs
import functools
import re
from collections.abc import Callable

import numpy as np

from bytecite.columns.texts import Texts
from bytecite.encodings.alignment import align, layout_of
from bytecite.encodings.declarations import BOMS, declared_encoding, marked_encoding
from bytecite.encodings.labels import DECLARED, REPLACEMENT, UTF16, UTF32, WIDE_ENCODINGS, no_decoder
from bytecite.errors import Code, Errors, IngestError
from bytecite.maps.builder import Mapped
from bytecite.maps.chain import Chain
from bytecite.recipe import UTF8

_ERROR_MARK = "\ufffd"
_LONGEST_BOM = 4
_NUL = re.compile(b"\0")

# gb18030 alone can spell U+FFFD. Spelling its neighbour there leaves every sequence as valid as it was.
_GB18030_FFFD, _GB18030_FFFC = (character.encode("gb18030") for character in "\ufffd\ufffc")


def decode_as(sources: Texts, encoding: str, is_html: bool) -> tuple[Mapped, list[str], Errors]:
    """Return each source as UTF-8 without its BOM, the encoding that it was read in, and the rejects.

    Rejected rows are empty. A row that is declared as UTF-8, or not at all, passes unchanged and unchecked.
    """
    texts, names, bom_sizes = [], [], []
    errors: Errors = {}
    invalid = []
    data, offsets = sources.data.data, sources.offsets.tolist()
    for row in range(sources.size):
        source = data[offsets[row] : offsets[row + 1]]
        marked = marked_encoding(bytes(source[:_LONGEST_BOM]))
        name = _choose(source, encoding, marked, is_html)
        bom_size = len(BOMS[name]) if name == marked != UTF8 else 0
        if refusal := _refusal(source, name, marked):
            errors[row], text = refusal, b""
        else:
            text, is_valid = _transcode(source[bom_size:], name)
            if not is_valid:
                invalid.append(row)
        texts.append(text)
        names.append(UTF8 if name == REPLACEMENT else name)
        bom_sizes.append(bom_size)
    layouts = np.array([layout_of(name) for name in names], np.int64)
    chain = Chain(*align(sources, Texts.of(texts), layouts, np.array(bom_sizes, np.int64)))
    for row in invalid:
        message = f"These bytes are not {names[row]}. Name the file's real encoding with --encoding."
        offset = chain.source_offset(row, len(texts[row]) - len(_ERROR_MARK.encode()))
        errors[row] = IngestError(Code.INVALID_ENCODING, message, offset)
    return chain.without(invalid).mapped(), names, errors


def _choose(source: memoryview, encoding: str, marked: str | None, is_html: bool) -> str:
    if encoding == DECLARED:
        return marked or (is_html and declared_encoding(bytes(source), is_html)) or UTF8
    if encoding in (UTF16, UTF32):
        return marked if marked and marked.startswith(encoding) else f"{encoding}le"
    return encoding


def _refusal(source: memoryview, name: str, marked: str | None) -> IngestError | None:
    """Why the source must not be read as `name`, whether or not its bytes would pass."""
    if name in (UTF8, marked):
        return None
    if marked in WIDE_ENCODINGS:
        message = (
            f"{marked.upper()} byte-order mark, so this is not {name}. Run again with --encoding declared."
        )
        return IngestError(Code.UNSUPPORTED_BOM, message, 0)
    if marked == UTF8 or _is_utf8_beyond_ascii(source, name):
        message = f"This is UTF-8, and reading it as {name} would garble it. Run again without --encoding."
        return IngestError(Code.ENCODING_CONFLICT, message)
    return no_decoder() if name == REPLACEMENT else None


def _is_utf8_beyond_ascii(source: memoryview, name: str) -> bool:
    if name in WIDE_ENCODINGS and _NUL.search(source):  # UTF-8 text has none, and theirs seldom lacks one
        return False
    try:
        return len(str(source, UTF8)) < len(source)
    except UnicodeDecodeError:
        return False


def _transcode(source: memoryview, name: str) -> tuple[bytes, bool]:
    """The UTF-8, and whether the source is valid. If it is not, the UTF-8 ends at the first error's mark."""
    if name == UTF8:
        return bytes(source), True
    if name in WIDE_ENCODINGS:
        try:
            return str(source, name).encode(), True
        except UnicodeDecodeError as error:
            return (str(source[: error.start], name) + _ERROR_MARK).encode(), False
    decode = _whatwg_decoder(name)
    text = decode(source)[0]
    error_index = text.find(_ERROR_MARK)
    if error_index >= 0 and name in ("gb18030", "gbk"):
        error_index = decode(bytes(source).replace(_GB18030_FFFD, _GB18030_FFFC))[0].find(_ERROR_MARK)
    return (text.encode(), True) if error_index < 0 else (text[: error_index + 1].encode(), False)


@functools.cache
def _whatwg_decoder(name: str) -> Callable[[memoryview | bytes], tuple[str, int]]:
    """CPython's codecs of these names follow other standards. turbohtml's mark errors and never raise."""
    import turbohtml.detect  # noqa: F401  registers the codecs

    return codecs.getdecoder(f"whatwg-{name}")
