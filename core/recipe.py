"""What decides a document's text and map."""

import functools
import json
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath

from bytecite.errors import Code, IngestError
from bytecite.identity import canonical_json, id_of
from bytecite.policy import TextIngestPolicy

UNICODE_VERSION = "18.0.0"
UTF8 = "utf-8"

_EXTENSIONS = {
    "text": "",
    "html": ".html .htm .xhtml",
    "markdown": ".md .markdown",
    "code:python": ".py .pyi .pyw",
    "code:javascript": ".js .mjs .cjs .jsx",
    "code:typescript": ".ts .mts .cts",
    "code:tsx": ".tsx",
    "code:java": ".java",
    "code:go": ".go",
    "code:rust": ".rs",
}
FORMATS = tuple(_EXTENSIONS)
_FORMAT_OF_EXTENSION = {extension: name for name, known in _EXTENSIONS.items() for extension in known.split()}


def format_of(name: str) -> str:
    """The format that a file name's extension stands for, in any letter case."""
    return _FORMAT_OF_EXTENSION.get(PurePosixPath(name).suffix.lower(), "text")


def check_format(name: str) -> str:
    if name not in FORMATS:
        raise IngestError(Code.UNKNOWN_FORMAT, f"The format must be one of {', '.join(FORMATS)}.")
    return name


@dataclass(frozen=True)
class Recipe:
    """Resolved choices, never `auto` or `declared`, and the release of each step in the order that it ran."""

    format: str
    encoding: str
    clean: bool
    steps: tuple[str, ...]
    unicode: str = UNICODE_VERSION

    @staticmethod
    @functools.lru_cache(256)
    def parse(canonical: str) -> "Recipe":
        definition = json.loads(canonical)
        return Recipe(**definition | {"steps": tuple(definition["steps"])})

    @functools.cached_property
    def canonical(self) -> str:
        return canonical_json(asdict(self))

    @functools.cached_property
    def id(self) -> str:
        return id_of(self.canonical)


@functools.lru_cache(256)
def derivation_template(recipe_id: str, policy: TextIngestPolicy) -> tuple[str, str, str]:
    """The canonical JSON of a derivation record, cut where the normalized and the source digest go."""
    record = {
        "normalized_sha256": "|",
        "policy_id": policy_id(policy),
        "recipe_id": recipe_id,
        "source_sha256": "|",
    }
    before, between, after = canonical_json(record).split("|")
    return before, between, after


def policy_id(policy: TextIngestPolicy) -> str:
    return id_of(canonical_json(policy.definition()))
