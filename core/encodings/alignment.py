"""Finding the source bytes of each character that a library has decoded.

The libraries give no offsets. But in valid text a character's width follows from its first bytes.
"""

from bytecite.columns.texts import Bytes, Int64s, Texts
from bytecite.kernels.compiler import kernel, step
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import (
    BLOCK,
    between,
    equal,
    first_bits,
    load_block,
    load_word,
    lowest_bit,
    shift_down,
)
from bytecite.maps.builder import Builder, Mapped, build, copy, cursor, discard, finish_document, replace_run

_UNCHANGED, _SINGLE_BYTE, _UTF16, _UTF32, _SHIFT_JIS, _EUC_JP, _EUC_KR, _GB18030, _BIG5, _ISO_2022_JP = range(
    10
)
_LAYOUTS = {
    "utf-8": _UNCHANGED,
    "utf-16le": _UTF16,
    "utf-16be": _UTF16,
    "utf-32le": _UTF32,
    "utf-32be": _UTF32,
    "shift_jis": _SHIFT_JIS,
    "euc-jp": _EUC_JP,
    "euc-kr": _EUC_KR,
    "gbk": _GB18030,
    "gb18030": _GB18030,
    "big5": _BIG5,
    "iso-2022-jp": _ISO_2022_JP,
}

_FIRST_LEAD = 0x81
_FIRST_KATAKANA, _LAST_KATAKANA = 0xA1, 0xDF  # Shift_JIS's single bytes
_JIS_X_0212_LEAD = 0x8F
_ZERO, _NINE = b"09"
_MACRON, _CARON = 0x304, 0x30C
_ESCAPE, _ESCAPE_BYTES = 0x1B, 3
_TO_ASCII, _TO_ROMAN, _TO_KATAKANA, _TO_OLD_KANJI, _TO_KANJI = (
    int.from_bytes(b"\x1b" + letters, "little") for letters in (b"(B", b"(J", b"(I", b"$@", b"$B")
)


def layout_of(encoding: str) -> int:
    return _LAYOUTS.get(encoding, _SINGLE_BYTE)


def align(sources: Texts, texts: Texts, layouts: Int64s, bom_sizes: Int64s) -> Mapped:
    """Map each text to its source. A text may stop short, and its last character may stand for an error."""
    segments = len(sources.data) // 2 + sources.size
    return build(
        sources, lambda builder: _align(builder, texts, layouts, bom_sizes), len(texts.data), segments
    )


@kernel
def _align(builder: Builder, texts: Texts, layouts: Int64s, bom_sizes: Int64s) -> None:
    for document, layout in enumerate(layouts):
        start, end = texts.offsets[document], texts.offsets[document + 1]
        discard(builder, cursor(builder) + bom_sizes[document])
        if layout == _UNCHANGED:
            copy(builder, cursor(builder) + end - start)
        elif layout in (_SINGLE_BYTE, _UTF16, _UTF32):
            _align_by_text(builder, texts.data, start, end, layout)
        else:
            source = builder.source.data[: builder.source.offsets[document + 1]]
            _align_by_source(builder, source, texts.data[:end], start, layout)
        finish_document(builder)


@step
def _align_by_text(builder: Builder, text: Bytes, start: int, end: int, layout: int) -> None:
    """Where a character's UTF-8 width gives its source width, a run ends wherever that width changes."""
    one = two = three = four = 0  # the first bytes of the last block's characters, by width
    for at in range(start, end + 1, BLOCK):
        block = load_block(text, at)
        one, after_one = _with_followers(between(block, 0x00, 0x7F), one, 1)
        two, after_two = _with_followers(between(block, 0xC0, 0xDF), two, 2)
        three, after_three = _with_followers(between(block, 0xE0, 0xEF), three, 3)
        four, after_four = _with_followers(between(block, 0xF0, 0xFF), four, 4)
        live = first_bits(end - at)
        run_ends = after_one & ~(one & live) | after_two & ~(two & live)
        run_ends |= after_three & ~(three & live) | after_four & ~(four & live)
        run_ends &= first_bits(end - at + 1)
        while run_ends:
            stop = at + lowest_bit(run_ends)
            size, width = stop - start, scalar_at(text, start)[1]
            count = size // 3 if width == 3 else size >> (width >> 1)  # no division by a variable
            unit = 1 if layout == _SINGLE_BYTE else 4 if layout == _UTF32 or width == 4 else 2
            _write_run(builder, text, start, size, width, count * unit)
            start, run_ends = stop, run_ends & run_ends - 1


@step
def _with_followers(starts: int, earlier_starts: int, width: int) -> tuple[int, int]:
    """`starts`, and the mask of the bytes just after the characters of this width."""
    return starts, starts << width | shift_down(earlier_starts, BLOCK - width)


@step
def _align_by_source(builder: Builder, source: Bytes, text: Bytes, start: int, layout: int) -> None:
    """Walk both sides a run at a time, in an encoding whose lead bytes or escapes give the widths."""
    escaped_unit = 1
    while start < len(text):
        position = cursor(builder)
        if layout == _ISO_2022_JP:
            position, escaped_unit = _after_escape(source, position, escaped_unit)
        scalar, width = scalar_at(text, start)
        if _is_second_scalar(layout, scalar):
            position -= 2
        discard(builder, position)
        unit = _source_width(layout, load_word(source, position), escaped_unit)
        if width == 1:
            size = source_size = _ascii_bytes(source, position, text, start)
        else:
            size, source_size = width, unit
            while start + size < len(text):
                scalar, next_width = scalar_at(text, start + size)
                word = load_word(source, position + source_size)
                if next_width != width or _source_width(layout, word, escaped_unit) != unit:
                    break
                if word & 0xFF == _ESCAPE or _is_second_scalar(layout, scalar):
                    break
                size, source_size = size + width, source_size + unit
        _write_run(builder, text, start, size, width, source_size)
        start += size


@step
def _source_width(layout: int, word: int, escaped_unit: int) -> int:
    lead, second = word & 0xFF, word >> 8 & 0xFF
    if lead < _FIRST_LEAD:
        return escaped_unit
    if layout == _SHIFT_JIS and _FIRST_KATAKANA <= lead <= _LAST_KATAKANA:
        return 1
    if layout == _EUC_JP and lead == _JIS_X_0212_LEAD:
        return 3
    return 4 if layout == _GB18030 and _ZERO <= second <= _NINE else 2


@step
def _is_second_scalar(layout: int, scalar: int) -> bool:
    """Four Big5 pairs each decode to a letter and a mark, and no other gives these marks."""
    return layout == _BIG5 and scalar in (_MACRON, _CARON)


@step
def _after_escape(source: Bytes, position: int, unit: int) -> tuple[int, int]:
    """Step over an ISO-2022-JP escape, if one is here, and give the width of the characters from now on."""
    escape = load_word(source, position) & first_bits(8 * _ESCAPE_BYTES)
    if escape in (_TO_KANJI, _TO_OLD_KANJI):
        return position + _ESCAPE_BYTES, 2
    if escape in (_TO_ASCII, _TO_ROMAN, _TO_KATAKANA):
        return position + _ESCAPE_BYTES, 1
    return position, unit


@step
def _ascii_bytes(source: Bytes, position: int, text: Bytes, start: int) -> int:
    """How much ASCII the text has here, up to a block and short of the source's next escape."""
    stops = between(load_block(text, start), 0x80, 0xFF) | ~first_bits(len(text) - start)
    return int(lowest_bit(stops | equal(load_block(source, position), _ESCAPE) & ~1))


@step
def _write_run(builder: Builder, text: Bytes, start: int, size: int, width: int, source_size: int) -> None:
    if width == 1 and size == source_size:
        copy(builder, cursor(builder) + size)
    else:
        replace_run(builder, cursor(builder) + source_size, text, start, size, width)
