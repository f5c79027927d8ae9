"""The errors that users see. Each message names the input, the place and the remedy."""


class KernelhouseError(Exception):
    """Something failed; what was already stored is intact."""

    exit_status = 1


class InputError(KernelhouseError):
    """A file, name or option cannot be used as given."""

    exit_status = 2
