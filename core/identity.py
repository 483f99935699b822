"""Ids as digests of canonical JSON."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

Definition = Mapping[str, Any]


def canonical_json(definition: Definition) -> str:
    return json.dumps(definition, sort_keys=True, separators=(",", ":"))


def id_of(canonical: str) -> str:
    """The id of a definition that is already canonical JSON."""
    return hashlib.sha256(canonical.encode()).hexdigest()
