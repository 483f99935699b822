"""Which files a run takes, and how it reads them."""

import functools
from dataclasses import dataclass

from bytecite.policy import DEFAULT_POLICY, TextIngestPolicy
from bytecite.sources.sieve import Sieve
from bytecite.sources.uris import location_of

_ESCAPED_GROWTH = 4
_OTHER_FIELDS_BYTES = 32 << 20


@dataclass(frozen=True)
class Selection:
    """Globs that match the end of a file's or a folder's path, and the rules for dot-names and links."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    hidden: bool = False
    follow_links: bool = False

    @property
    def is_narrowed(self) -> bool:
        return bool(self.include or self.exclude)

    def admits(self, uri: str) -> bool:
        """Whether `include` and `exclude` let a stored file through."""
        if not self.is_narrowed:
            return True
        folder, _, name = location_of(uri).rpartition("/")
        return _sieve_in(folder, self.include, self.exclude).along(name).refusal_of_file() is None


@functools.lru_cache(256)
def _sieve_in(folder: str, include: tuple[str, ...], exclude: tuple[str, ...]) -> Sieve:
    return Sieve.at("", "", include, exclude, takes_hidden=True).along(folder)


@dataclass(frozen=True)
class ReadOptions:
    """The top-level fields that make a record, and the bounds on a source."""

    text_field: str = "text"
    id_field: str = "id"
    keep_fields: tuple[str, ...] = ()
    policy: TextIngestPolicy = DEFAULT_POLICY

    @property
    def field_names(self) -> list[str]:
        """Each field to read, once, starting with the text's."""
        return list(dict.fromkeys((self.text_field, self.id_field, *self.keep_fields)))

    @property
    def max_record_bytes(self) -> int:
        """The bound on a whole record, which leaves room for its text's escapes and its other fields."""
        return _ESCAPED_GROWTH * self.policy.max_input_bytes + _OTHER_FIELDS_BYTES
