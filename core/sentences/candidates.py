"""A vector filter that passes over everything but tabs, line breaks and the marks that may end a sentence."""

from typing import Any

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import BLOCK, between, equal, load_block, lowest_bit

_TAB, _CR, _EXCLAMATION, _QUOTE, _DOT, _COLON, _SEMICOLON, _QUESTION = b'\t\r!".:;?'
_PARENTHESIS, _BRACKET, _BAR = b")]|"


@step
def next_candidate(data: Bytes, position: int) -> int:
    """The start of the next character that may matter, or a position past the text."""
    while position < len(data):
        block = load_block(data, position)
        found = between(block, _TAB, _CR) | between(block, _EXCLAMATION, _QUOTE) | equal(block, _DOT)
        found |= between(block, _COLON, _SEMICOLON) | equal(block, _QUESTION)
        found |= equal(block, _PARENTHESIS) | equal(block, _BRACKET) | equal(block, _BAR)
        if between(block, 0x80, 0xFF):
            found |= _wide_marks(block, load_block(data, position + 1), load_block(data, position + 2))
        if found:
            return position + lowest_bit(found)  # type: ignore[no-any-return]
        position += BLOCK
    return position


@step
def _wide_marks(first: Any, second: Any, third: Any) -> Any:
    """The UTF-8 prefixes under which Unicode keeps terminators, less the letters of widely used scripts."""
    found = equal(first, 0xC2) | equal(first, 0xCD) | equal(first, 0xE2)  # guillemets, Greek, punctuation
    found |= between(first, 0xDC, 0xDF)  # Syriac to N'Ko
    found |= equal(first, 0xD6) & equal(second, 0x89)  # Armenian
    found |= equal(first, 0xD8) & between(second, 0x9D, 0x9F) | equal(first, 0xDB) & equal(second, 0x94)
    danda = equal(second, 0xA5) & between(third, 0xA4, 0xA5)
    found |= equal(first, 0xE0) & (danda | equal(second, 0xA0) | equal(second, 0xBC))  # Samaritan, Tibetan
    found |= equal(first, 0xE1) & (equal(second, 0x81) | between(second, 0x8D, 0xB1))  # Myanmar to Ol Chiki
    found |= equal(first, 0xE3) & equal(second, 0x80) | equal(first, 0xEF)  # CJK and full-width forms
    found |= equal(first, 0xEA) & between(second, 0x93, 0xAF)  # Lisu to Meetei Mayek
    return found | equal(first, 0xF0) & between(second, 0x90, 0x9E)  # the scripts of plane 1
