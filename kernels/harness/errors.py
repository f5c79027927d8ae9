"""What can go wrong before and during a campaign."""

from pathlib import Path

MAX_REASON = 600


class OptionError(Exception):
    """One option cannot be used. Nothing was timed or written.

    `option` is its field's name, which is also its key in Dagster's launchpad.
    """

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(option, problem)
        self.option, self.problem = option, problem

    def __str__(self) -> str:
        return f"{self.option}: {self.problem}"


class IneligibleError(Exception):
    """A candidate cannot run this task on this machine; the message says why."""


class WorkerError(Exception):
    """A worker process ended, or was stopped, without a result."""


class CampaignError(Exception):
    """A campaign that had started could not go on, for example because its file could not be written."""


class Interrupted(KeyboardInterrupt):
    """The user stopped a campaign. Its finished steps are in the file at `path`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path


def describe(error: BaseException) -> str:
    """An exception as one line of bounded length, for a result file."""
    return one_line(f"{type(error).__name__}: {error}")


def one_line(text: str) -> str:
    """Untrusted text, made short and safe for a terminal."""
    line = " ".join(text.split())[:MAX_REASON]
    return "".join(character if character.isprintable() else "?" for character in line)
