"""The word lists of contrasts.toml as a trie over a word's bytes."""

import string
from typing import Any

import numpy as np

from bytecite.kernels.table_cache import Tables, cached_tables
from bytecite.language.parameters import CONTRASTS, LABELS, LANES

NO_CONTRAST, OF_UNKNOWN_LANGUAGE = range(2)
ROOT = len(CONTRASTS) + 1
"""A lower node ends the walk: it is NO_CONTRAST, or the number of a contrast from 1."""

_NOT_LETTERS = np.frombuffer((string.punctuation + " ").encode(), np.uint8)


def contrast_tables() -> Tables:
    """`contrast_trie` by node and byte, and `is_against` by contrast and lane."""
    return cached_tables(_derive, [repr((CONTRASTS, LABELS, LANES))])


def _derive() -> Tables:
    is_against = np.zeros((ROOT, LANES), np.bool_)
    nodes = [np.full(256, NO_CONTRAST, np.uint16) for _ in range(ROOT + 1)]
    nodes[ROOT][np.frombuffer(b"\"'(", np.uint8)] = ROOT
    words = []
    for number, contrast in enumerate(CONTRASTS, 1):
        is_against[number, [LABELS.index(label) for label in contrast["against"].split()]] = True
        words += [(form, number) for word in contrast["words"].split() for form in (word, word.capitalize())]
    for word, number in sorted(words, key=lambda pair: len(pair[0].rstrip("*")), reverse=True):
        node = _node_for(nodes, word.rstrip("*"))
        # Longer words came first, and keep their own way on from here.
        is_free = node == NO_CONTRAST
        node[is_free if word.endswith("*") else _NOT_LETTERS[is_free[_NOT_LETTERS]]] = number
    return {"contrast_trie": np.concatenate(nodes), "is_against": is_against.ravel()}


def _node_for(nodes: list[Any], word: str) -> Any:
    node = nodes[ROOT]
    for byte in word.encode():
        if node[byte] == NO_CONTRAST:
            node[byte] = len(nodes)
            nodes.append(np.full(256, NO_CONTRAST, np.uint16))
        node = nodes[node[byte]]
    return node
