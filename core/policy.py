"""The bounds within which a source is accepted."""

from dataclasses import dataclass, field, fields
from typing import Any

from bytecite.errors import Code, IngestError

MAX_CLUSTER_BYTES = 4096

_MIB = 1 << 20
_CEILINGS = {
    "max_input_bytes": 8 * _MIB,
    "max_output_bytes": 8 * _MIB,
    "max_lines": 1_000_000,
    "max_blocks": 250_000,
}
_LARGE_FACTOR = 32


@dataclass(frozen=True, slots=True)
class TextIngestPolicy:
    """Inclusive bounds. The defaults are also the ceilings, which only `large` raises."""

    max_input_bytes: int = _CEILINGS["max_input_bytes"]
    max_output_bytes: int = _CEILINGS["max_output_bytes"]
    max_lines: int = _CEILINGS["max_lines"]
    max_blocks: int = _CEILINGS["max_blocks"]
    allow_utf8_bom: bool = True
    is_large: bool = field(default=False, kw_only=True, repr=False)

    @classmethod
    def large(cls, **bounds: Any) -> "TextIngestPolicy":
        """A policy with 32 times the ceilings: 256 MiB, 32 million lines and 8 million blocks."""
        ceilings: dict[str, Any] = {name: ceiling * _LARGE_FACTOR for name, ceiling in _CEILINGS.items()}
        return cls(**ceilings | bounds, is_large=True)

    def validate(self) -> None:
        """Raise `InvalidPolicy` unless every bound is a whole number from one to its ceiling."""
        for name, ceiling in _CEILINGS.items():
            bound, highest = getattr(self, name), ceiling * (_LARGE_FACTOR if self.is_large else 1)
            if type(bound) is not int or not 0 < bound <= highest:
                advice = "" if self.is_large else " TextIngestPolicy.large() allows more."
                raise IngestError(
                    Code.INVALID_POLICY, f"{name} must be an integer from 1 to {highest}.{advice}"
                )
        if type(self.allow_utf8_bom) is not bool:
            raise IngestError(Code.INVALID_POLICY, "allow_utf8_bom must be True or False.")

    def definition(self) -> dict[str, Any]:
        return {member.name: getattr(self, member.name) for member in fields(self)}

    def exceeded(self, code: Code, bound: str, offset: int | None = None) -> IngestError:
        """The error for a source that is over the bound named `bound`."""
        advice = "" if self.is_large else " Split it, or run again with --large."
        return IngestError(code, f"Over the policy's {bound} of {getattr(self, bound)}.{advice}", offset)

    def input_too_large(self) -> IngestError:
        return self.exceeded(Code.INPUT_TOO_LARGE, "max_input_bytes")


DEFAULT_POLICY = TextIngestPolicy()


def check_policy(policy: object) -> None:
    """Raise `InvalidPolicy` for anything but a valid policy."""
    if not isinstance(policy, TextIngestPolicy):
        raise IngestError(Code.INVALID_POLICY, "The policy must be a TextIngestPolicy.")
    policy.validate()
