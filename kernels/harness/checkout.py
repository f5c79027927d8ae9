"""The code that a rerun times: a revision of a git repository, or a plain folder. None of it runs here."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import ClassVar

from . import sandbox
from .errors import OptionError, one_line
from .options import WorkloadOptions, option
from .processes import environment_without_secrets
from .workload import Fact

MAX_FILE_BYTES = 2**20

_GIT_TIMEOUT_S = 600
_GIT_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    "GIT_OPTIONAL_LOCKS": "0",
}
_ADDRESS = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True)
class Checkout:
    """Files on disk, and where they came from."""

    folder: Path
    origin: str  # for messages: an address without credentials, or a path
    repository: str | None  # for the result file, which holds no path of this machine
    commit: str | None  # None for a plain folder, and for a working tree with changes

    def notice(self, what: str, confined: bool) -> str:
        state = f"at commit {self.commit}" if self.commit else "as its files are now (no commit)"
        how = "in a sandbox" if confined else "with no sandbox"
        return f"Running {what} from {self.origin} {state}. This executes that code on this machine, {how}."

    def inside(self, *names: str) -> list[Path]:
        """These files and folders of the checkout, except links that point outside it."""
        root = self.folder.resolve()
        paths = (Path(os.path.realpath(root / name)) for name in names)
        return [path for path in paths if root in path.parents]

    def facts(self, confined: bool) -> dict[str, Fact]:
        """Which code runs and how, for the result file."""
        return {
            "commit": Fact(self.commit, "another commit"),
            "sandbox": Fact(confined, "the sandbox turned off" if confined else "the sandbox turned on"),
        }


@dataclass(frozen=True, kw_only=True)
class RerunOptions(WorkloadOptions):
    """The options of a workload that runs fetched code."""

    upstream: ClassVar[str]  # the default repository
    setting_prefix: ClassVar[str]  # of the settings that end in _REPO and _REVISION

    repo: str | None = option(
        None,
        "A git address, a clone or a plain folder, whose code is executed. "
        "Default: {cls.setting_prefix}_REPO, or {cls.upstream}.",
    )
    revision: str | None = option(None, "A branch, tag or commit. Default: a folder as it is, or HEAD.")
    timeout: int = option(300, "Seconds for one problem or program.", least=1, most=86400)
    sandbox: bool = option(True, "Use the sandbox, which keeps the code from your files and the network.")

    def validate(self) -> None:
        super().validate()
        self._source()

    def readable_software(self) -> list[Path] | None:
        """What confined code may read, or None with no sandbox. Raises `OptionError` if none can be had."""
        if not self.sandbox:
            return None
        if reason := sandbox.unavailable():
            raise OptionError(
                "sandbox",
                f"the code cannot be confined here, because {reason}. If you trust it, give --no-sandbox "
                "(in Python and Dagster, set sandbox to false)",
            )
        sandbox.create_gpu_devices()
        return sandbox.installed_software()

    def check_out(self, folders: Sequence[str], scratch: Path) -> Checkout:
        """Put these folders of the repository on disk. Raises `OptionError` if that fails."""
        repo, revision = self._source()
        local = Path(os.path.expanduser(repo))  # noqa: PTH111  (`Path.expanduser` can raise)
        if os.path.isdir(local):  # noqa: PTH112
            return _from_local(local.absolute(), revision, folders, scratch)
        if not _ADDRESS.match(repo):
            raise OptionError("repo", f"{repo} is neither a folder nor a git address")
        git = _Git(scratch / "repository.git")
        commit = git.fetch(repo, revision or "HEAD")
        address = _without_credentials(repo)
        recorded = None if repo.startswith("file:") else address
        return Checkout(git.extract(commit, folders, scratch / "checkout"), address, recorded, commit)

    def _source(self) -> tuple[str, str | None]:
        prefix = self.setting_prefix
        repo = self.repo or os.environ.get(f"{prefix}_REPO") or self.upstream
        revision = self.revision or (None if self.repo else os.environ.get(f"{prefix}_REVISION"))
        for name, value in (("repo", repo), ("revision", revision or "")):
            if value.startswith("-") or not value.isprintable():
                raise OptionError(name, f"git cannot take {_without_credentials(value)!r}")
        return repo, revision or None


def _from_local(folder: Path, revision: str | None, folders: Sequence[str], scratch: Path) -> Checkout:
    has_tree = (folder / ".git").exists()
    if not has_tree and not ((folder / "HEAD").is_file() and (folder / "objects").is_dir()):
        if revision not in (None, "HEAD"):
            raise OptionError("revision", f"{folder} is not a git repository, so it has no {revision!r}")
        return Checkout(folder, str(folder), None, None)
    git = _Git(folder / ".git" if has_tree else folder)
    origin = git.text("config", "remote.origin.url")
    repository = _without_credentials(origin) if _ADDRESS.match(origin) and "file:" not in origin else None
    if has_tree and revision is None:
        is_clean = any((folder / name).is_dir() for name in folders) and git.is_unchanged(folders, scratch)
        return Checkout(folder, str(folder), repository, (is_clean and git.commit("HEAD")) or None)
    if not (commit := git.commit(revision or "HEAD")):
        raise _no_revision(str(folder), revision or "HEAD")
    return Checkout(git.extract(commit, folders, scratch / "checkout"), str(folder), repository, commit)


def _no_revision(origin: str, revision: str) -> OptionError:
    return OptionError("revision", f"{origin} has no revision {revision!r}; name a branch, tag or commit")


def _without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@|\?[^\s']*", "", text)


class _Git:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def fetch(self, address: str, revision: str) -> str:
        """Fetch into a new repository, and return the revision's commit."""
        self._run("init", "--quiet", "--bare", "--template=")
        # One commit is quickest, but a server finds an abbreviated hash or `main~3` only in the history.
        if re.fullmatch(r"[\w./-]+", revision):
            self._run("fetch", "--quiet", "--depth=1", "--", address, revision, check=False)
            if commit := self.commit("FETCH_HEAD"):
                return commit
        refs = ("+HEAD:refs/upstream/HEAD", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        self._run("fetch", "--quiet", "--update-shallow", "--", address, *refs)
        if commit := self.commit(re.sub(r"^HEAD\b", "refs/upstream/HEAD", revision)):
            return commit
        raise _no_revision(_without_credentials(address), revision)

    def commit(self, revision: str) -> str:
        return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def is_unchanged(self, folders: Sequence[str], scratch: Path) -> bool:
        """True if these folders of the working tree are as committed. False if git cannot tell."""
        # `status` starts the filters that the clone configures, so it gets only git's own settings.
        settings = {name: os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME") if name in os.environ}
        environment = environment_without_secrets(scratch / "git-home") | settings
        status = ("-C", str(self._folder.parent), "status", "--porcelain", "--untracked-files=all")
        try:
            return not self._run(*status, "--", *folders, env=environment)
        except OptionError:
            return False

    def extract(self, commit: str, folders: Sequence[str], target: Path) -> Path:
        """Write the regular files of `folders`. Unlike `git checkout`, this runs no hook or filter."""
        listing = os.fsdecode(self._run("ls-tree", "-r", "-l", "-z", commit, "--", *folders))
        files = []
        for row in filter(None, listing.split("\0")):
            facts, _, path = row.partition("\t")
            mode, _, name, size = facts.split()
            is_inside = ".." not in PurePosixPath(path).parts
            if mode.startswith("100") and is_inside and size.isdecimal():
                files.append((path, name, int(size)))
        content = self._run("cat-file", "--batch", stdin="".join(f"{name}\n" for _, name, _ in files))
        target.mkdir()
        end = 0
        for path, _, length in files:
            start = content.index(b"\n", end) + 1
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (target / path).write_bytes(content[start : start + length])
            end = start + length + 1
        return target

    def text(self, *arguments: str) -> str:
        """What git prints, or nothing if it fails."""
        return self._run(*arguments, check=False).decode(errors="replace").strip()

    def _run(
        self, *arguments: str, stdin: str = "", check: bool = True, env: Mapping[str, str] = os.environ
    ) -> bytes:
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self._folder}", "-c", "core.fsmonitor=false", *arguments],
                input=stdin.encode(),
                capture_output=True,
                env={**env, **_GIT_ENVIRONMENT},
                timeout=_GIT_TIMEOUT_S,
            )
        except FileNotFoundError:
            raise OptionError("repo", "git is not installed; install it, or name a plain folder") from None
        except subprocess.TimeoutExpired:
            raise OptionError("repo", f"git took over {_GIT_TIMEOUT_S} s; name a local clone") from None
        if done.returncode and check:
            complaint = _without_credentials(done.stderr.decode(errors="replace").strip().partition("\n")[0])
            raise OptionError("repo", f"git could not read it ({one_line(complaint)}); check the address")
        return b"" if done.returncode else done.stdout


def read_source(path: Path, origin: str) -> bytes:
    """A source file of a checkout. Raises `OptionError` if it is unreadable or too large."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise OptionError("repo", f"{path.name} in {origin}: {error.strerror}") from error
    if len(content) > MAX_FILE_BYTES:
        raise OptionError("repo", f"{path.name} in {origin} is over {MAX_FILE_BYTES >> 20} MiB; leave it out")
    return content
