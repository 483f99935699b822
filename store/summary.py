"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Summary:
    """Counts of sources, a record being one. Summaries add up, and keep the later `run_id`."""

    sources: int = 0
    ingested: int = 0
    unchanged: int = 0
    rejects: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    retired: int = 0
    restaged: int = 0
    """Rows of stored documents that a later stage's new method replaced."""
    run_id: str = ""

    @property
    def rejected(self) -> int:
        return self.rejects.total()

    @property
    def duplicates(self) -> int:
        """Sources at a new place, or changed at their old one, whose document was already stored."""
        return self.sources - self.ingested - self.unchanged - self.rejected

    def __add__(self, later: "Summary") -> "Summary":
        totals = {
            name: value + getattr(later, name) for name, value in vars(self).items() if name != "run_id"
        }
        return Summary(**totals, run_id=later.run_id or self.run_id)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "duplicates": self.duplicates,
            "rejected": self.rejected,
            "rejects": dict(sorted(self.rejects.items())),
            "skipped": self.skipped.total(),
            "skipped_by_reason": dict(sorted(self.skipped.items())),
        }


def run_id_for(commit: int, writer_id: str) -> str:
    """A run is known by the last commit that it made or saw."""
    return f"{commit}-{writer_id[:8]}"
