"""What can go wrong with a corpus."""


class CorpusError(Exception):
    """A corpus cannot do what was asked. The message says why, and never holds content."""


class NotFound(CorpusError, KeyError):
    """No one document answers to a name."""

    def __str__(self) -> str:
        return str(self.args[0])


class Damaged(CorpusError):
    """A stored file is not what was committed."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return f"{self.path} {self.problem}. Run `bytecite verify`, and restore what it names from a copy."


class Missing(Damaged):
    """A part is not there. That is damage only if no later commit has replaced it."""
