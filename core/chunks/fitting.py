"""Finding how much text fits a number of tokens, while encoding little of it more than twice.

The tokens per byte of the last piece say which break to try. If that guess is off, only the differences to
other breaks are encoded. Counts need not add up, so the chosen piece is then encoded whole, unless they are
known to.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import NamedTuple

from bytecite.chunks.breaks import Offsets

SEAM_TOKENS = 2
"""How many fewer tokens two pieces may have when they are encoded as one."""

_FIRST_DENSITY, _LEAST_DENSITY = 1 / 4, 1 / 16
_GUESSES = 4  # after so many, double or halve, so that uneven text costs a logarithm
_DOUBT_TOKENS = 4
_TELLING_SHARE = 1 / 4  # of the room: fewer tokens say little about the text that follows them

# No longer piece is given to a tokenizer. Only a run that it drops or cannot read could have fitted.
_LONGEST_BYTES, _LONGEST_TOKEN_BYTES = 65_536, 128


class Fit(NamedTuple):
    end: int
    tokens: int


class Fitter:
    """Fits pieces into `room` tokens, as `count(start, end)` measures them.

    With `is_cheap`, it tries every break that could fit. Otherwise it stops when a piece is within `slack`
    tokens of full, or when the next stretch is clearly too long. `adds_up_at` tells the offsets at which a
    cut is known to change no count.
    """

    def __init__(
        self,
        count: Callable[[int, int], int],
        room: int,
        slack: int,
        is_cheap: bool,
        adds_up_at: Callable[[int], bool] | None = None,
    ) -> None:
        self._count, self._room, self._adds_up_at = count, room, adds_up_at
        self._slack = 0 if is_cheap else slack
        self._hope = 0.25 if is_cheap else 0.7  # of the density so far; a scalar has at most four bytes
        self._longest = _LONGEST_BYTES + _LONGEST_TOKEN_BYTES * room
        self._density = _FIRST_DENSITY
        self._start = self._end = self._tokens = 0  # the piece that was measured last
        self._counts: dict[int, int] = {}  # the exact ones of the pieces from its start, by their ends

    def farthest(
        self, start: int, breaks: Offsets, after: int, stop: int, words: Offsets | None = None
    ) -> Fit | None:
        """A piece from `start` to one of the `breaks` in `(after, stop]`, as far on as fits.

        Given the ends of `words`, it returns None only with proof that the first break does not fit.
        """
        low, high = bisect_right(breaks, after), bisect_right(breaks, min(stop, start + self._longest))
        end = self._search(start, breaks, low, high, words, self._estimate)
        if end > start and self._encode(start, end) > self._room:
            end = self._search(start, breaks, low, bisect_left(breaks, end), words, self._encode)
        return Fit(end, self._counts[end]) if end > start else None

    def fit(self, start: int, end: int) -> Fit | None:
        """The piece from `start` to `end`, if it fits."""
        if end - start > self._longest or (tokens := self._encode(start, end)) > self._room:
            return None
        return Fit(end, tokens)

    def _search(
        self,
        start: int,
        breaks: Offsets,
        low: int,
        high: int,
        words: Offsets | None,
        measure: Callable[[int, int], int],
    ) -> int:
        """The one of `breaks[low:high]` to end at, or `start` if none seems to fit."""
        end, used, tries, has_overflowed = start, 0, 0, False
        self._density = max(self._density, _LEAST_DENSITY)
        while low < high and used < self._room - self._slack:
            if tries < _GUESSES:
                target = end + (self._room - self._slack / 2 - used) / self._density
            else:
                target = breaks[(low + high) // 2] if has_overflowed else 2 * end - start
            index = bisect_right(breaks, target, low, high) - 1
            if index < low:
                index = low
                doubts = words if used < self._room * _TELLING_SHARE else None
                if not self._may_fit(used, breaks[low] - end) and (
                    doubts is None or self._has_overflowing_prefix(start, breaks[low], doubts)
                ):
                    break
            tokens = measure(start, breaks[index])
            tries += 1
            if tokens > self._room:
                high, has_overflowed = index, True
            else:
                end, used, low = breaks[index], tokens, index + 1
        return end

    def _may_fit(self, used: int, more_bytes: int) -> bool:
        return used + self._hope * self._density * more_bytes - _DOUBT_TOKENS <= self._room

    def _has_overflowing_prefix(self, start: int, end: int, words: Offsets) -> bool:
        """Whether some of a piece's first words are already too many. Spares encoding a long piece whole."""
        if self._start == start and self._end <= end and self._tokens > self._room:
            return True
        length = (self._room - self._slack / 2) / self._density
        while (word := bisect_left(words, start + length)) < len(words) and words[word] < end:
            if words[word] - start > self._longest or self._estimate(start, words[word]) > self._room:
                return True
            length = (words[word] - start) * (self._room + self._slack + _DOUBT_TOKENS) / max(self._tokens, 1)
        return False

    def _estimate(self, start: int, end: int) -> int:
        """Encode only the difference to the last piece, where that is small and decides the matter."""
        if start == self._start and end not in self._counts:
            seam, far = min(end, self._end), max(end, self._end)
            is_exact = self._adds_up_at and self._end in self._counts and self._adds_up_at(seam)
            if (far - seam) * (1 if is_exact else 2) < end - start:
                tokens = self._tokens + self._count(seam, far) * (1 if end == far else -1)
                if is_exact:
                    self._counts[end] = tokens
                elif not self._room < tokens <= self._room + SEAM_TOKENS:
                    return self._remember(start, end, tokens)
        return self._encode(start, end)

    def _encode(self, start: int, end: int) -> int:
        if start != self._start:
            self._counts.clear()
        if end not in self._counts:
            self._counts[end] = self._count(start, end)
        return self._remember(start, end, self._counts[end])

    def _remember(self, start: int, end: int, tokens: int) -> int:
        self._start, self._end, self._tokens = start, end, tokens
        earlier = max(self._room * _TELLING_SHARE - tokens, 0) / 2
        self._density = (max(tokens, 1) + earlier) / (end - start + earlier / self._density)
        return tokens
