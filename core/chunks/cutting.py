"""Choosing where each chunk of a section starts and ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from bytecite.chunks.breaks import Breaks, Offsets, as_offsets
from bytecite.chunks.chunker import Chunker
from bytecite.chunks.encoders import Characters
from bytecite.chunks.fitting import SEAM_TOKENS, Fitter
from bytecite.chunks.sections import Section
from bytecite.document import TextDocument
from bytecite.errors import Code, IngestError
from bytecite.spans import NormalizedSpan

_LONGEST_WORD_BYTES = 64  # a longer run is text without spaces, and an overlap may start inside it

# Finding the very last word that fits costs more than it is worth, except when there are only a few.
_TIGHT_ROOM, _ROOM_PER_SLACK = 32, 6
_TIGHT_OVERLAP, _OVERLAP_PER_SLACK = 8, 4


class Piece(NamedTuple):
    start: int
    end: int
    tokens: int
    """Without special tokens."""


class Cutter:
    def __init__(self, doc: TextDocument, chunker: Chunker, sections: list[Section]) -> None:
        self._doc, self._chunker = doc, chunker
        self._breaks = Breaks(doc, [section.end for section in sections])
        text, count = doc.normalized, chunker.encoder.count
        is_cheap = isinstance(chunker.encoder, Characters)
        room, overlap = chunker.room, chunker.overlap
        slack = max(room - _TIGHT_ROOM, 0) // _ROOM_PER_SLACK
        adds_up_at = partial(_ends_a_word, text, chunker.encoder.seams) if chunker.encoder.seams else None
        self._fitter = Fitter(
            lambda start, end: count(text[start:end].decode()), room, slack, is_cheap, adds_up_at
        )
        # An overlap grows leftwards, so its fitter works on negated offsets.
        slack = max(overlap - _TIGHT_OVERLAP, 0) // _OVERLAP_PER_SLACK
        self._overlapper = Fitter(
            lambda end, start: count(text[-start:-end].decode()), overlap, slack, is_cheap
        )

    def cut(self, section: Section) -> list[Piece]:
        """Pieces that hold all of a section but its white space. Their starts and their ends increase."""
        pieces: list[Piece] = []
        done, stop = self._breaks.trim_end(section.start), self._breaks.trim_end(section.end)
        while done < stop:
            overlapping = self._overlapping(pieces[-1], stop) if pieces and self._chunker.overlap else None
            piece = overlapping or self._fresh(done, stop)
            if piece.end == section.heading_end < stop:
                piece = self._with_first_sentences(piece)
            pieces.append(piece)
            done = piece.end
        self._join_last(pieces)
        return pieces

    def _fresh(self, done: int, stop: int) -> Piece:
        start = self._breaks.trim_start(done)
        if piece := self._best(start, done, stop, self._breaks.kinds()):
            return piece
        offset = self._doc.original_cover_for(NormalizedSpan(start, stop)).start
        message = f"One character takes more than {self._chunker.max_tokens} tokens. Raise the chunk size."
        raise IngestError(Code.CHUNK_TOO_SMALL, message, offset)

    def _best(self, start: int, done: int, stop: int, kinds: Iterable[Offsets]) -> Piece | None:
        """Fit to the best kind of break past `done`. A unit that starts there is cut only if it must be."""
        resume = self._breaks.trim_start(done)
        for breaks in kinds:
            following = bisect_right(breaks, resume)
            starts_a_unit = done <= (breaks[following - 1] if following else 0)
            words = self._breaks.words if starts_a_unit else None
            if fit := self._fitter.farthest(start, breaks, resume, stop, words):
                return Piece(start, *fit)
            if following < len(breaks):
                stop = min(stop, breaks[following])
        return None

    def _overlapping(self, previous: Piece, stop: int) -> Piece | None:
        """The next piece, starting inside the previous one, unless that would cut a word that fits."""
        start = self._overlap_start(previous)
        if start is None:
            return None
        if piece := self._best(start, previous.end, stop, self._breaks.kinds(cutting_words=False)):
            return piece
        word = bisect_right(self._breaks.words, previous.end)
        word_start, word_end = self._breaks.word_starts[word], self._breaks.words[word]
        if word_start >= previous.end and self._fitter.fit(word_start, word_end):
            return None
        return self._best(start, previous.end, word_end, [self._breaks.clusters])

    def _overlap_start(self, previous: Piece) -> int | None:
        end, stop = -previous.end, -previous.start - 1
        fit = self._overlapper.farthest(end, self._negated_word_starts, end, stop)
        word = bisect_left(self._breaks.words, previous.end)
        word_start, word_end = self._breaks.word_starts[word], self._breaks.words[word]
        if fit is None and word_end - word_start > _LONGEST_WORD_BYTES:
            fit = self._overlapper.farthest(end, self._negated_clusters, end, min(stop, -word_start))
        return -fit.end if fit else None

    def _with_first_sentences(self, heading: Piece) -> Piece:
        """A heading need not stand alone before a block that will be cut in any case."""
        block_end = self._breaks.blocks[bisect_right(self._breaks.blocks, heading.end)]
        if self._fitter.fit(self._breaks.trim_start(heading.end), block_end):
            return heading
        return self._best(heading.start, heading.end, block_end, [self._breaks.sentences]) or heading

    def _join_last(self, pieces: list[Piece]) -> None:
        """The fitter stops when a piece is nearly full, which must not cut a section that fits."""
        most = self._chunker.room + self._chunker.overlap + SEAM_TOKENS
        while len(pieces) > 1 and pieces[-2].tokens + pieces[-1].tokens <= most:
            fit = self._fitter.fit(pieces[-2].start, pieces[-1].end)
            if fit is None:
                return
            pieces[-2:] = [Piece(pieces[-2].start, *fit)]

    @cached_property
    def _negated_word_starts(self) -> Offsets:
        return _negated(self._breaks.word_starts)

    @cached_property
    def _negated_clusters(self) -> Offsets:
        return _negated(self._breaks.clusters)


def _ends_a_word(text: bytes, seams: bytes, offset: int) -> bool:
    """In every tokenizer's eyes: no library's white space is printable, other than the space."""
    last = text[max(offset - 4, 0) : offset].decode(errors="ignore")[-1]
    return text[offset] in seams and last.isprintable() and last != " "


def _negated(offsets: Offsets) -> Offsets:
    return as_offsets(-np.asarray(offsets)[::-1])
