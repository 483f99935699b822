"""What decides a document's text and map."""

import functools
import importlib
import json
from dataclasses import asdict, dataclass

from bytecite.errors import Code, IngestError
from bytecite.identity import canonical_json, id_of
from bytecite.policy import TextIngestPolicy

UNICODE_VERSION = "18.0.0"
UTF8 = "utf-8"

# A step's release changes whenever its text or map can.
_DECODING = "strict-utf8/1"
_NORMALIZING = "lf+nfc/1"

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
    return _FORMAT_OF_EXTENSION.get(name[name.rfind(".") :].lower(), "text")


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


def resolve_encoding(label: str | None) -> str:
    """The canonical name of an encoding's label, or `declared`. No label means UTF-8."""
    if label is None or label == UTF8:
        return UTF8
    from bytecite.encodings.labels import DECLARED, resolve

    return DECLARED if label == DECLARED else resolve(label)


def is_cleaned(format: str, clean: bool) -> bool:
    """Markdown and code keep their text as it is, whatever is asked."""
    return bool(clean) and format in ("text", "html")


@functools.lru_cache(256)
def recipe_for(format: str, encoding: str, clean: bool) -> Recipe:
    """The recipe that this release follows for resolved choices."""
    steps, clean = [_DECODING], is_cleaned(format, clean)
    if encoding != UTF8:
        from bytecite.encodings.labels import decoder_release

        steps = [decoder_release(encoding)]
    if format == "html":
        steps.append(_release_of("formats.html"))
    steps.append(_NORMALIZING)
    if clean and format != "html":  # cleaning strips markup with the HTML scanner
        steps.append(_release_of("formats.html"))
    if clean:
        steps += [_release_of("cleaning"), _NORMALIZING]
    return Recipe(format, encoding, clean, tuple(steps))


def _release_of(package: str) -> str:
    return str(importlib.import_module(f"bytecite.{package}").RELEASE)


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
