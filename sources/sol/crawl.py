"""Fetching the leaderboard: the kernels, and each one's definition, boards and submissions."""

import json
from typing import TypeVar
from urllib.parse import quote

from pydantic import SecretStr

from ...warehouse.model.addresses import public
from ...warehouse.model.snapshots import ArchivedFile, Recorder
from ..base.http import Client, HostDownError, StatusError
from ..base.rows import Row, why
from ..base.settings import Setting
from ..base.source import SAMPLE, FetchContext, FetchError
from .api_replies import STACKS, WINDOW, Board, Definition, ListedKernel, Listing, Page, data

URL = Setting(
    "sol_url", "SOL-ExecBench's API.", "https://research.nvidia.com/benchmarks/sol-execbench/api", "url"
)
TOKEN: Setting[SecretStr | None] = Setting(
    "sol_token",
    "A bearer token for SOL-ExecBench's /submissions, which serves each kernel's newest 50.",
    None,
    "secret",
    if_unset="Not set. If the site asks for one, only its boards are fetched: each user's best. "
    "A token adds each kernel's newest 50 submissions, and no older ones.",
)
PAGE_SIZE = 50
MAX_PAGES = 2000
_PASSES = 3
_FAILURES_IN_A_ROW = 3
Reply = TypeVar("Reply", bound=Row)


def fetch(context: FetchContext) -> None:
    with Client(context.settings, context.settings[TOKEN]) as client:
        crawl, failures = _Crawl(context, client), 0
        for kernel in context.track(crawl.get(Listing, "listing", "/kernels").kernels):
            try:
                crawl.kernel(kernel)
                failures = 0
            except HostDownError:
                raise
            except FetchError as error:
                context.recorder.errors.append(f"Kernel {kernel.id}: {error}")
                if (failures := failures + 1) == _FAILURES_IN_A_ROW:
                    raise FetchError(f"Gave up after {failures} kernels in a row failed.") from None


def sample(recorder: Recorder) -> None:
    base = URL.default
    for reply in json.loads((SAMPLE / "sol-execbench.json").read_bytes())["replies"]:
        body = json.dumps({"data": reply["data"]}).encode()
        recorder.add(reply["name"], base + reply["path"], body, part=str(reply["kernel"]))


class _Crawl:
    def __init__(self, context: FetchContext, client: Client) -> None:
        self._context, self._recorder, self._client = context, context.recorder, client
        base, _, self._users_query = context.settings[URL].partition("?")
        self._base = base.rstrip("/")
        self._submissions_are_open = True
        self._earlier = context.interrupted.parts() if context.interrupted else {}

    def get(self, model: type[Reply], name: str, path: str, part: str = "") -> Reply:
        """Fetch, archive, and only then validate."""
        url = self._base + path
        if self._users_query:
            url += ("&" if "?" in path else "?") + self._users_query
        # Only /submissions gets the token. The rest is public, and an expired token would break it.
        body = self._client.get(url, data, with_token=model is Page)
        self._recorder.add(name, public(url), body, part)
        try:
            return model.model_validate(data(body))
        except ValueError as error:
            raise FetchError(f"{public(url)} has changed its format: {why(error)}.") from None

    def kernel(self, kernel: ListedKernel) -> None:
        part, start = str(kernel.id), len(self._recorder.entries)
        self._boards(kernel, STACKS)
        if self._resume(kernel, self._recorder.entries[start:]):
            return
        self.get(Definition, "definition", f"/kernels/{kernel.id}", part)
        if self._submissions_are_open:
            try:
                stacks = self._submissions(kernel)
            except StatusError as error:
                if not 400 <= error.status < 500:
                    raise
                self._submissions_are_open = False
                self._recorder.notes.append(
                    f"/submissions answered HTTP {error.status}, so only the boards were fetched: each "
                    f"user's best. A valid KERNELHOUSE_SOL_TOKEN may add each kernel's newest {WINDOW} "
                    "submissions; the site serves no older ones."
                )
            else:
                self._boards(kernel, tuple(sorted(stacks - set(STACKS))))
                # Tells a resumed fetch that this kernel is done, and the reader its submission count.
                self._recorder.add("finished", public(self._base), kernel.model_dump_json().encode(), part)

    def _boards(self, kernel: ListedKernel, stacks: tuple[str, ...]) -> None:
        for gpu in kernel.gpu_types:
            for stack in stacks:
                query = f"{quote(gpu, safe='')}?evaluation_stack_version={quote(stack, safe='')}"
                try:
                    self.get(
                        Board,
                        f"board/{gpu}/{stack}",
                        f"/leaderboard/kernel/{kernel.id}/{query}",
                        str(kernel.id),
                    )
                except StatusError as error:
                    if error.status not in (400, 404, 422):
                        raise

    def _resume(self, kernel: ListedKernel, boards: list[ArchivedFile]) -> bool:
        """Reuse what an interrupted fetch got of this kernel, if its boards and count are unchanged."""
        earlier, interrupted = self._earlier.get(str(kernel.id), []), self._context.interrupted
        if not (
            interrupted
            and earlier
            and earlier[-1].name == "finished"
            and earlier[-1].url == public(self._base)
            and interrupted.read(earlier[-1]) == kernel.model_dump_json().encode()
            and earlier[: len(boards)] == boards
        ):
            return False
        for entry in earlier[len(boards) :]:
            self._recorder.keep(entry)
        return True

    def _submissions(self, kernel: ListedKernel) -> set[str]:
        """Fetch every page, and return the stacks that they name.

        Pages are cut from a live list. A new row pushes known ones onto later pages, which is
        harmless; a deleted one pulls an unseen row onto a page already read, so we start over.
        """
        stacks: set[str] = set()
        for _ in range(_PASSES):
            seen: set[str] = set()
            totals: list[int] = []
            offset = 0
            while not totals or offset < totals[-1]:
                path = f"/submissions?kernel_id={kernel.id}&offset={offset}&limit={PAGE_SIZE}"
                page = self.get(Page, "submissions", path, str(kernel.id))
                totals.append(page.total)
                if not page.submissions:
                    break
                if page.ids() <= seen and len(set(totals[-2:])) == 1 and len(page.submissions) > 1:
                    raise FetchError(f"the page at offset {offset} only repeats earlier rows.")
                if len(totals) == MAX_PAGES:
                    raise FetchError(f"it has more than the limit of {MAX_PAGES} pages.")
                seen |= page.ids()
                offset += len(page.submissions)
                named = (
                    row.get("evaluation_stack_version") for row in page.submissions if isinstance(row, dict)
                )
                stacks |= {stack for stack in named if isinstance(stack, str) and stack.isprintable()}
            shrank = totals != sorted(totals)
            if not shrank and len(seen) == offset:
                return stacks
        if shrank:
            raise FetchError("its submissions kept changing while their pages were read. Try again later.")
        return stacks
