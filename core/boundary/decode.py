"""The first stage: from source bytes to valid UTF-8, or to a reason why not."""

from typing import NamedTuple

import numpy as np

from bytecite.boundary.digests import sha256
from bytecite.boundary.utf8 import BOM, EMPTY, HAS_BOM, HAS_NUL, MALFORMED, survey
from bytecite.columns.texts import Bytes, Texts
from bytecite.errors import Code, Errors, IngestError
from bytecite.kernels.compiler import kernel
from bytecite.maps.builder import Builder, build, copy, discard, finish_document
from bytecite.maps.chain import Chain
from bytecite.policy import TextIngestPolicy
from bytecite.recipe import UTF8

_BOM_BYTES = len(BOM)
_FOREIGN_BOMS = (
    (b"\x00\x00\xfe\xff", "UTF-32BE"),
    (b"\xff\xfe\x00\x00", "UTF-32LE"),
    (b"\xfe\xff", "UTF-16BE"),
    (b"\xff\xfe", "UTF-16LE"),
)
_DECLARED_ADVICE = "Run again with --encoding declared."


class Decoded(NamedTuple):
    """`chain` holds valid UTF-8 without a BOM or NUL. An oversized source's digest means nothing."""

    chain: Chain
    digests: Bytes
    had_utf8_bom: Bytes
    encodings: list[str]
    errors: Errors


def decode(sources: Texts, policy: TextIngestPolicy, encoding: str, is_html: bool, errors: Errors) -> Decoded:
    """Decode a batch as a resolved `encoding` or `declared`. Rows in `errors` stay rejected."""
    errors = dict(errors)
    if len(sources.data) > policy.max_input_bytes:
        oversized = np.flatnonzero(sources.sizes > policy.max_input_bytes).tolist()
        errors = dict.fromkeys(oversized, policy.input_too_large()) | errors
        sources = Chain(sources).without(oversized).texts
    chain, encodings = Chain(sources).without(errors), [encoding] * sources.size
    if encoding != UTF8:
        from bytecite.encodings.decoding import decode_as

        transcoded, encodings, undecodable = decode_as(chain.texts, encoding, is_html)
        chain, errors = chain.then(transcoded), undecodable | errors
    findings, anything = survey(chain.texts)
    if anything:
        if encoding != UTF8:  # a U+FEFF that a decoder gave is text
            findings[np.array(encodings) != UTF8] &= ~np.uint8(HAS_BOM)
        errors = _reject(chain, findings, policy, is_html, errors)
        chain = _drop_boms(chain, findings, errors)
    return Decoded(chain, sha256(sources), findings & np.uint8(HAS_BOM), encodings, errors)


def _reject(chain: Chain, findings: Bytes, policy: TextIngestPolicy, is_html: bool, errors: Errors) -> Errors:
    bom_is_fine = (findings == HAS_BOM) & (chain.texts.sizes > _BOM_BYTES) & policy.allow_utf8_bom
    for row in np.flatnonzero((findings != 0) & ~bom_is_fine).tolist():
        if row not in errors:
            errors[row] = _fault(chain, row, findings.item(row), policy, is_html)
    return errors


def _fault(chain: Chain, row: int, finding: int, policy: TextIngestPolicy, is_html: bool) -> IngestError:
    """The first rule that a document breaks, in the order of the checks."""
    data = chain.texts.document(row)
    if finding & HAS_BOM and not policy.allow_utf8_bom:
        return IngestError(Code.UTF8_BOM_FORBIDDEN, "The policy forbids a UTF-8 byte-order mark.", 0)
    if finding & MALFORMED:
        return _malformed(data, is_html)
    if finding & HAS_NUL:
        advice = "It may be binary, or UTF-16 without a byte-order mark, which needs --encoding."
        return IngestError(
            Code.DISALLOWED_NUL, f"NUL in the text. {advice}", chain.source_offset(row, data.index(0))
        )
    return empty_text()


def empty_text() -> IngestError:
    return IngestError(Code.EMPTY_TEXT, "There is no text.")


def _malformed(data: bytes, is_html: bool) -> IngestError:
    for mark, name in _FOREIGN_BOMS:
        if data.startswith(mark):
            return IngestError(Code.UNSUPPORTED_BOM, f"{name} byte-order mark. {_DECLARED_ADVICE}", 0)
    advice = "If it is text in another encoding, run again with --encoding LABEL."
    if is_html:
        from bytecite.encodings.declarations import declared_encoding

        if (declared := declared_encoding(data, is_html)) not in (None, UTF8):
            advice = f"The page declares {declared}. {_DECLARED_ADVICE}"
    try:
        data.decode()
    except UnicodeDecodeError as error:  # it holds the content, so only its numbers leave this block
        offset, size = error.start, error.end - error.start
    return IngestError(Code.INVALID_UTF8, f"A sequence of {size} B is not UTF-8. {advice}", offset)


def _drop_boms(chain: Chain, findings: Bytes, errors: Errors) -> Chain:
    findings[list(errors)] = EMPTY
    if not (findings & HAS_BOM).any():
        return chain.without(errors)
    texts = chain.texts
    return chain.then(
        build(texts, lambda builder: _copy_bodies(builder, findings), len(texts.data), texts.size)
    )


@kernel
def _copy_bodies(builder: Builder, findings: Bytes) -> None:
    offsets = builder.source.offsets
    for document in range(len(findings)):
        if findings[document] != EMPTY:
            discard(builder, offsets[document] + (_BOM_BYTES if findings[document] & HAS_BOM else 0))
            copy(builder, offsets[document + 1])
        finish_document(builder)
