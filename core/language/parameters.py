"""The detector's parameters, labels and release. Reading them loads neither the model nor numba."""

import json
import tomllib
from pathlib import Path
from typing import NamedTuple

from bytecite.identity import canonical_json, id_of
from bytecite.recipe import UNICODE_VERSION

MODEL_SHA256 = "f4f4a2c3465ca1f081541037f9cac23021d68151c2f709c55ae5eedfca522963"
CALIBRATION_FILE = Path(__file__).with_name("calibration.json")

PARAMETERS = tomllib.loads(Path(__file__).with_name("parameters.toml").read_text(encoding="utf-8"))
CONTRASTS = tomllib.loads(Path(__file__).with_name("contrasts.toml").read_text(encoding="utf-8"))["contrasts"]
CALIBRATION: dict[str, list[int]] = json.loads(CALIBRATION_FILE.read_text(encoding="utf-8"))
PRIORS: dict[str, int] = {
    label: tier["cost"] for tier in PARAMETERS["priors"] for label in tier["labels"].split()
}

LABELS = ("und", *sorted(PRIORS.keys() - {"und"}))
UND = 0
LABEL_COUNT = len(LABELS)
LANES = 144
"""How many costs are handled at once: one for each label, then padding."""

START, END, LABEL, CONFIDENCE, RANGE_FIELDS = range(5)
"""The fields of a range."""

_DIGEST = id_of(
    canonical_json(
        {
            "parameters": PARAMETERS,
            "contrasts": CONTRASTS,
            "calibration": CALIBRATION,
            "unicode": UNICODE_VERSION,
        }
    )
)
RELEASE_PREFIX = "bytecite-language/"
METHOD_RELEASE = (
    f"{RELEASE_PREFIX}{PARAMETERS['revision']}+{_DIGEST[:12]} py3langid@sha256:{MODEL_SHA256[:16]}"
)


class Costs(NamedTuple):
    """See parameters.toml."""

    switch_at_word: int
    switch_at_clause: int
    switch_at_sentence: int
    switch_at_block: int
    foreign_word: int
    borrowed_latin_word: int
    word_as_und: int
    code_as_language: int
    statement_as_language: int
    capitalized_weight: int
    contrast: int
    outsider: int
    outsider_word: int


COSTS = Costs(**PARAMETERS["costs"])
