"""Reading a git repository through a bare mirror. Nothing is checked out, and nothing in it runs."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...warehouse.model.addresses import public_setting
from .redaction import Redactor
from .source import FetchError

_TIMEOUT_S = 600
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "20",
}
_REFS = ("+HEAD:refs/upstream/HEAD", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_SETTINGS = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "log.showSignature=false")


class Mirror:
    """Use it while holding the writer's lock: it clears the locks that a killed git left."""

    def __init__(self, repository: str, cache: Path) -> None:
        local = Path(repository).expanduser() if repository.startswith("~/") else Path(repository)
        self._remote = str(local.absolute()) if os.path.exists(local) else repository  # noqa: PTH110
        self.url = public_setting(self._remote)
        self._folder = cache / f"git-{hashlib.sha256(self.url.encode()).hexdigest()[:16]}"

    def resolve(self, revision: str) -> str:
        """The commit that `revision` names upstream now."""
        self._refuse_options(revision)
        if re.fullmatch(r"[0-9a-f]{7,64}", revision) and (known := self._commit(revision)):
            return known
        self._update()
        if not (commit := self._commit(re.sub(r"^HEAD\b", "refs/upstream/HEAD", revision))):
            # A pull request, or a commit on no branch, has to be asked for by name.
            if re.fullmatch(r"[\w./-]+", revision):
                self._git(
                    "fetch", "--quiet", "--", self._remote, f"+{revision}:refs/upstream/asked", check=False
                )
                commit = self._commit("FETCH_HEAD")
            if not commit:
                raise FetchError(f"{self.url} has no revision {revision!r}. Name a branch, tag or commit.")
        return commit

    @property
    def shallow(self) -> bool:
        return (self._folder / "shallow").exists()

    def last_change(self, commit: str, path: str) -> tuple[str, str]:
        """The commit that last changed `path`, and its committer date."""
        changed, _, date = (
            self._git("log", "-1", "--format=%H %cI", commit, "--", path).decode().partition(" ")
        )
        return changed, date.strip()

    def files(self, commit: str, folder: str) -> dict[str, str]:
        """The path and object id of each file under `folder`."""
        listing = self._git("ls-tree", "-r", "-z", commit, "--", folder).decode(errors="replace")
        rows = [row.replace("\t", " ", 1).split(" ", 3) for row in listing.split("\0") if row]
        return {path: name for mode, _, name, path in rows if mode.startswith("100")}

    def read(self, objects: Sequence[str], limit: int) -> list[bytes | None]:
        """The content of each object; None for one larger than `limit` bytes."""
        sizes = self._git("cat-file", "--batch-check=%(objectsize)", stdin=objects).split()
        small = {name: int(size) for name, size in zip(objects, sizes, strict=True) if int(size) <= limit}
        output, contents, end = self._git("cat-file", "--batch", stdin=list(small)), {}, 0
        for name, size in small.items():
            start = output.index(b"\n", end) + 1
            contents[name], end = output[start : start + size], start + size + 1
        return [contents.get(name) for name in objects]

    def _refuse_options(self, revision: str) -> None:
        for what, value in (("repository", self._remote), ("revision", revision)):
            if value.startswith("-") or not value.isprintable():
                raise FetchError(
                    f"{public_setting(value)!r} is not a git {what}. Correct the setting or option."
                )

    def _commit(self, revision: str) -> str:
        if not self._folder.exists():
            return ""
        arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        commit = self._git(*arguments, check=False).decode().strip()
        # A killed fetch can leave a commit without its history.
        whole = commit and self._git("rev-list", "--objects", "--count", commit, check=False)
        return commit if whole else ""

    def _update(self) -> None:
        for lock in self._folder.rglob("*.lock"):
            lock.unlink()
        if self.shallow or not (self._folder / "objects").is_dir():
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._git("init", "--quiet", "--bare", "--template=")
        options = ("--quiet", "--prune", "--update-shallow", "--no-write-fetch-head")
        self._git("fetch", *options, "--", self._remote, *_REFS)

    def _git(self, *arguments: str, stdin: Sequence[str] = (), check: bool = True) -> bytes:
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self._folder}", *_SETTINGS, *arguments],
                input="".join(f"{line}\n" for line in stdin).encode(),
                capture_output=True,
                env=os.environ | _ENVIRONMENT,
                timeout=_TIMEOUT_S,
            )
        except FileNotFoundError:
            raise FetchError("git is not installed, or not on PATH. Install it.") from None
        except subprocess.TimeoutExpired:
            raise FetchError(f"git took over {_TIMEOUT_S} s on {self.url}. Use a local clone.") from None
        if done.returncode and check:
            (redactor := Redactor()).watch(self._remote)
            first_line = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            complaint = redactor.text(first_line.replace(self._remote, self.url))
            raise FetchError(f"git could not read {self.url} ({complaint}). Check the address and network.")
        return b"" if done.returncode else done.stdout


class PartialMirror(Mirror):
    """A throwaway mirror of one commit, which has only the files that `download` asked for.

    A server that cannot filter sends the commit's whole tree.
    """

    def __init__(self, repository: str, folder: Path) -> None:
        super().__init__(repository, folder)
        self._empty()

    def resolve(self, revision: str) -> str:
        """A branch, a tag or a whole commit id costs no download."""
        self._refuse_options(revision)
        if re.fullmatch(r"[0-9a-f]{40}", revision):
            return revision
        names = (f"refs/tags/{revision}^{{}}", f"refs/tags/{revision}", f"refs/heads/{revision}", revision)
        listed = self._git("ls-remote", "--", self._remote, *names).decode(errors="replace").splitlines()
        commits = {name: commit for commit, _, name in (line.partition("\t") for line in listed)}
        if commit := next((commits[name] for name in names if name in commits), None):
            return commit
        self._fetch(_REFS, "--filter=tree:0")
        asked = re.sub(r"^HEAD\b", "refs/upstream/HEAD", revision) + "^{commit}"
        if not (
            found := self._git("rev-parse", "--verify", "--quiet", "--end-of-options", asked, check=False)
        ):
            raise FetchError(f"{self.url} has no revision {revision!r}. Name a branch, tag or commit.")
        self._empty()  # Else git would take the commit for fetched, and never ask for its tree.
        return found.decode().strip()

    def files(self, commit: str, folder: str = ".") -> dict[str, str]:
        self._fetch([commit], "--depth=1", "--filter=blob:none")
        return super().files(commit, folder)

    def download(self, objects: Sequence[str]) -> None:
        if objects:
            self._fetch(list(dict.fromkeys(objects)), "--filter=blob:none")

    def _empty(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._git("init", "--quiet", "--bare", "--template=")

    def _fetch(self, wanted: Sequence[str], *limits: str) -> None:
        options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--stdin", *limits]
        if Path(self._remote).is_dir():  # Git serves a local clone itself, and by default without filters.
            options.append("--upload-pack=git -c uploadpack.allowFilter=true upload-pack")
        # Without the first, a server would leave out the files of the commit that we say we have.
        settings = ("fetch.negotiationAlgorithm=noop", f"remote.origin.url={self._remote}")
        self._git(*(word for s in settings for word in ("-c", s)), "fetch", *options, "origin", stdin=wanted)
