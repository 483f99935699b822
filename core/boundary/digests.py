"""SHA-256 of every document in a batch."""

import ctypes
import functools
import hashlib
import importlib

import numpy as np

from bytecite.columns.texts import Bytes, Texts, frozen
from bytecite.kernels.compiler import kernel
from bytecite.kernels.simd import call_address

DIGEST_BYTES = 32

_ZERO, _BEFORE_LETTERS = ord("0"), ord("a") - 10
_CONTEXT_BYTES = 256  # more than OpenSSL's SHA256_CTX needs


def sha256(texts: Texts) -> Bytes:
    """A row of DIGEST_BYTES for each document."""
    if texts.size > 1 and (openssl := _openssl()):
        return _hash_all(texts, *openssl)
    data, edges = texts.data, texts.offsets.tolist()
    digests = [hashlib.sha256(data[edges[row] : edges[row + 1]].data).digest() for row in range(texts.size)]
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_BYTES)


def hexadecimal(digests: Bytes) -> Texts:
    return Texts(_spell(frozen(digests.reshape(-1))), np.arange(len(digests) + 1) * 2 * DIGEST_BYTES)


@functools.cache
def _openssl() -> tuple[int, ...]:
    """The functions under hashlib, which a kernel can call without the GIL. Some Pythons hide them."""
    try:
        library = ctypes.CDLL(getattr(importlib.import_module("_hashlib"), "__file__", None))
        functions = library.SHA256_Init, library.SHA256_Update, library.SHA256_Final
    except (ImportError, OSError, AttributeError):
        return ()
    return tuple(ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions)


@kernel
def _hash_all(texts: Texts, begin: int, update: int, finish: int) -> Bytes:
    count = len(texts.offsets) - 1
    # The context lives past the digests, so that it cannot be freed while only its address is in use.
    room = np.empty((count + _CONTEXT_BYTES // DIGEST_BYTES, DIGEST_BYTES), np.uint8)
    digests, data = np.int64(room.ctypes.data), np.int64(texts.data.ctypes.data)
    context = digests + count * DIGEST_BYTES
    for document in range(count):
        start, end = texts.offsets[document], texts.offsets[document + 1]
        call_address(begin, context, 0, 0)
        call_address(update, context, data + start, end - start)
        call_address(finish, digests + document * DIGEST_BYTES, context, 0)
    return room[:count]


@kernel
def _spell(data: Bytes) -> Bytes:
    digits = np.empty(2 * len(data), np.uint8)
    for at in range(len(data)):
        high, low = data[at] >> 4, data[at] & 15
        digits[2 * at] = high + (_BEFORE_LETTERS if high > 9 else _ZERO)
        digits[2 * at + 1] = low + (_BEFORE_LETTERS if low > 9 else _ZERO)
    return digits
