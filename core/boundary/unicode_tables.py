"""What the boundary needs to know of each scalar, derived from `regex` and `unicodedata2`."""

import functools
from typing import NamedTuple

import numpy as np
import regex
import unicodedata2
from numpy.typing import NDArray

from bytecite.boundary.grapheme_rules import AFTER_PLAIN, CLASS_BITS, CLASS_MASK, JOINS, Kind, transitions
from bytecite.columns.texts import frozen
from bytecite.errors import Code, IngestError
from bytecite.kernels.table_cache import Tables, cached_tables
from bytecite.recipe import UNICODE_VERSION

WHITE_SPACE = 1 << 7
"""In a scalar's properties, above its Kind."""

SUSPECT, PREPENDS = 2, 4
STEP_FLAGS = JOINS | SUSPECT | PREPENDS

# NFC may change a scalar's cluster only if the scalar before it weighs more than it tolerates.
_PLAIN_WEIGHT = 1
_OPEN_WEIGHT = 2  # the lightest mark weighs the same, which only makes for a needless look
_TOLERATES_ALL = 255
_SCALARS = 0x110000
_MOST_CLASSES = 256

_KINDS = {
    Kind.CONTROL: r"\p{GCB=Control}\p{GCB=CR}\p{GCB=LF}",
    **{
        Kind[name.upper()]: rf"\p{{GCB={name}}}" for name in ("Prepend", "Regional_Indicator", "Spacing_Mark")
    },
    **{Kind[name.upper()]: rf"\p{{GCB={name}}}" for name in ("L", "V", "T", "LV", "LVT", "ZWJ", "Extend")},
    Kind.CONJUNCT_EXTEND: r"\p{GCB=Extend}&&\p{InCB=Extend}",
    Kind.LINKER: r"\p{InCB=Linker}",
    Kind.LINKER_EXTEND: r"\p{GCB=Extend}&&\p{InCB=Linker}",
    Kind.CONSONANT: r"\p{InCB=Consonant}",
    Kind.PICTOGRAPH: r"\p{Extended_Pictographic}",
}


class UnicodeTables(NamedTuple):
    """`transitions` holds the cluster rules. `steps` is one machine for those and for NFC's quick check.

    `steps[state + classes[scalar]]` is the next state plus STEP_FLAGS. The state after a plain scalar is 0.
    """

    properties: NDArray[np.uint8]
    transitions: NDArray[np.uint16]
    classes: NDArray[np.uint8]
    steps: NDArray[np.uint32]


@functools.cache
def unicode_tables() -> UnicodeTables:
    releases = [regex.__version__, unicodedata2.unidata_version, *Kind.__members__]
    rules = frozen(transitions())
    return UnicodeTables(transitions=rules, **cached_tables(_derive, [*releases, rules.tobytes().hex()]))


def _derive() -> Tables:
    everything = np.arange(_SCALARS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")

    def having(members: str) -> NDArray[np.intp]:
        runs = regex.finditer(f"(?V1)[{members}]+", everything)
        return np.concatenate([np.arange(*run.span()) for run in runs])

    kinds = np.zeros(_SCALARS, np.uint32)
    for kind, members in _KINDS.items():
        kinds[having(members)] = kind
    marks = having(r"\P{ccc=0}")
    pairs = _composing_pairs(having(r"\p{NFD_QC=N}&&\P{NFC_QC=N}"))
    _check_clusters_contain_nfc(kinds, pairs, marks)

    weight = np.full(_SCALARS, _PLAIN_WEIGHT, np.uint32)
    tolerance = np.full(_SCALARS, _TOLERATES_ALL, np.uint32)
    weight[marks] = tolerance[marks] = [unicodedata2.combining(chr(mark)) + 1 for mark in marks]
    # A starter that can compose is harmless except straight after a scalar that it may compose with.
    starters = np.setdiff1d(having(r"\p{NFC_QC=M}&&\p{NFD_QC=Y}"), marks)
    openers = np.union1d(pairs[np.isin(pairs[:, 1], starters), 0], having(r"\p{GCB=L}\p{GCB=LV}"))
    tolerance[having(r"\P{NFC_QC=Y}")] = 0
    tolerance[starters] = _PLAIN_WEIGHT
    weight[openers] = np.maximum(weight[openers], _OPEN_WEIGHT)

    properties = kinds.astype(np.uint8)
    properties[having(r"\p{White_Space}")] |= WHITE_SPACE
    return {"properties": properties, **_machine(kinds, tolerance, weight)}


def _machine(*traits: NDArray[np.uint32]) -> Tables:
    """A class is a kind, a tolerance and a weight. A state is a weight and a state of the rules."""
    _, samples, classes = np.unique(traits[0] | traits[1] << 8 | traits[2] << 16, True, True)
    kinds, tolerance, weight = (np.resize(trait[samples], _MOST_CLASSES) for trait in traits)
    assert len(samples) <= _MOST_CLASSES
    weights, ranks = np.unique(weight, return_inverse=True)
    after = transitions().reshape(-1, CLASS_MASK + 1)[:, kinds].astype(np.int64)
    steps = (ranks * len(after) + (after >> CLASS_BITS)) * _MOST_CLASSES | after & JOINS
    steps |= PREPENDS * (kinds == Kind.PREPEND)
    by_weight = steps | SUSPECT * (weights[:, None, None] > tolerance)
    return {"classes": classes.astype(np.uint8), "steps": by_weight.ravel().astype(np.uint32)}


def _composing_pairs(composites: NDArray[np.intp]) -> NDArray[np.intp]:
    parts = (unicodedata2.decomposition(chr(composite)).split() for composite in composites)
    return np.array([[int(part, 16) for part in pair] for pair in parts if len(pair) == 2])


def _check_clusters_contain_nfc(
    kinds: NDArray[np.uint32], pairs: NDArray[np.intp], marks: NDArray[np.intp]
) -> None:
    """Cluster by cluster NFC equals whole-string NFC only if nothing composes or reorders across an edge."""
    rules = transitions()
    after_first = rules[AFTER_PLAIN + kinds[pairs[:, 0]]] & ~np.uint16(CLASS_MASK)
    joins = (
        np.concatenate([rules[after_first + kinds[pairs[:, 1]]], rules[AFTER_PLAIN + kinds[marks]]]) & JOINS
    )
    if not joins.all() or unicodedata2.unidata_version != UNICODE_VERSION:
        advice = f"Install releases of regex and unicodedata2 that both follow Unicode {UNICODE_VERSION}."
        raise IngestError(Code.MAPPING_INVARIANT, f"NFC would cross grapheme clusters. {advice}")
