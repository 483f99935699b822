"""The kernel that cuts documents into stretches of one language, a window of tokens at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bytecite.columns.texts import Bytes, Int64s, Texts
from bytecite.kernels.compiler import kernel, step
from bytecite.language.evidence import STRETCH, TALLY_SIZE, add_tokens, conclude
from bytecite.language.lexicon import ENTRIES, SPELLED, Lexicon, make_room
from bytecite.language.model import Model
from bytecite.language.paths import (
    LOOKAHEAD_TOKENS,
    WINDOW_TOKENS,
    Window,
    choose_labels,
    read_window,
    start_at_token,
    start_freely,
)
from bytecite.language.scoring import score_new_entries
from bytecite.language.shapes import NEVER
from bytecite.language.tokens import skip_blanks

_NO_LABEL = -1


class Stretches(NamedTuple):
    """Document `i` has `rows[firsts[i]:firsts[i + 1]]`, each a STRETCH."""

    rows: NDArray[np.void]
    firsts: Int64s


def find_stretches(model: Model, is_outsider: Bytes, texts: Texts) -> Stretches:
    """Each stretch reaches to the next. A document of white space has none."""
    lexicon, tally = Lexicon.for_text(len(texts.data)), np.zeros(TALLY_SIZE, np.int64)
    firsts = np.zeros(texts.size + 1, np.int64)
    return Stretches(_scan(model, is_outsider, texts, lexicon, Window.empty(), tally, firsts), firsts)


@kernel
def _scan(
    model: Model,
    is_outsider: Bytes,
    texts: Texts,
    lexicon: Lexicon,
    window: Window,
    tally: Int64s,
    firsts: Int64s,
) -> NDArray[np.void]:
    rows = np.empty(2 * WINDOW_TOKENS, STRETCH)
    for document in range(len(firsts) - 1):
        start, end = texts.offsets[document], texts.offsets[document + 1]
        count, label = firsts[document], _NO_LABEL
        window.starts[0], _ = skip_blanks(texts.data, start, end)
        start_freely(model, window)
        is_done = window.starts[0] == end
        while not is_done:
            if count + WINDOW_TOKENS > len(rows):
                rows = np.concatenate((rows, rows))
            settled, is_done = _label_window(model, lexicon, window, texts.data, end)
            token = 0
            while token < settled:
                if label == _NO_LABEL or (window.labels[token] != label and window.switches[token] != NEVER):
                    if label != _NO_LABEL:
                        conclude(model, is_outsider, tally, label, rows[count - 1])
                    rows[count].start = 0 if label == _NO_LABEL else window.starts[token] - start
                    count, label = count + 1, window.labels[token]
                following = _next_change(window, token, settled, label)
                add_tokens(model, lexicon, window, token, following, tally)
                token = following
            start_at_token(window, settled)
        if label != _NO_LABEL:
            conclude(model, is_outsider, tally, label, rows[count - 1])
        firsts[document + 1] = count
    return rows


@step
def _label_window(model: Model, lexicon: Lexicon, window: Window, data: Bytes, end: int) -> tuple[int, bool]:
    """Return how many tokens have their final labels, and whether they end the document."""
    make_room(lexicon, min(WINDOW_TOKENS, end - window.starts[0]))
    first_entry, first_byte = lexicon.used[ENTRIES], lexicon.used[SPELLED]
    count = read_window(model, lexicon, window, data, end)
    score_new_entries(model, lexicon, first_entry, first_byte)
    choose_labels(model, lexicon, window, count)
    is_done = window.starts[count] == end
    return count if is_done else count - LOOKAHEAD_TOKENS, is_done


@step
def _next_change(window: Window, token: int, end: int, label: int) -> int:
    token += 1
    while token < end and window.labels[token] == label:
        token += 1
    return token
