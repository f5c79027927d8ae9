"""What it takes to lead a SOL-ExecBench board."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

from ...errors import InputError
from ...queries import history, lookup
from ...queries.answer import Answer
from ...storage.database import Database, Row
from .standings import FAMILY, NO_BOARDS

_SQL = Path(__file__).with_name("sql")
_OPEN = "An open board has no known entry, so any correct one would lead."


def easiest_targets(db: Database, user: str | None = None, gpu: str | None = None) -> Answer:
    """The current boards: open ones, then those where `user` is closest, then by lowest leading score."""
    entrant = None if user is None else history.entrant(db, user, FAMILY)
    query = db.file(_SQL / "targets.sql", user=entrant, gpu=gpu)
    if rows := query.rows():
        return Answer(rows, [_OPEN] if rows[0]["is_open"] else [], query)
    nothing = f"{user} leads every current board." if user else NO_BOARDS
    return Answer([], [f"No current board on {gpu} is left to take." if gpu else nothing], query)


def target(
    db: Database, kernel: str, user: str | None = None, gpu: str | None = None, trace: str | None = None
) -> Answer:
    """One row: what rank 1 takes on a kernel's current board, with its `cases` and the `user`'s place.

    `trace` names an import, whose times are set beside the cases' targets.
    """
    board, earlier = _board(db, kernel, gpu)
    entrants = db.sql(
        """SELECT implementation AS name, rank, score, latency_ns, run_digest
           FROM core.sol_places WHERE group_key = $group ORDER BY place""",
        group=board["group_key"],
    ).rows()
    estimate = None if trace is None else _estimate(db, board, trace)
    cases = db.file(
        _SQL / "target_cases.sql",
        score=board["leader_score"],
        problem=board["problem_key"],
        gpu=board["hardware"],
        trace=trace,
        host=estimate and estimate["host"],
        solution=estimate and estimate["implementation"],
    ).rows()
    beats_bound = [e for e in entrants if e["latency_ns"] and e["latency_ns"] < (board["bound_ns"] or 0)]
    # The mean time does not decide the score. If a lower rank already beats that mean, do not give it.
    overall = _mean_time([case["target_ns"] for case in cases])
    if overall and any(e["rank"] > 1 and (e["latency_ns"] or overall) < overall for e in entrants):
        overall = None
    board |= {
        "score_to_beat": board["leader_score"],
        "target_latency_ns": overall,
        "beats_bound": beats_bound,
        "earlier_board": earlier,
        "user": None if user is None else _place(db, user, board, entrants, cases, beats_bound),
        "trace": estimate,
        "cases": cases,
    }
    return Answer([board], list(_caveats(board)))


def _caveats(board: Row) -> Iterator[str]:
    user, cases = board["user"], board["cases"]
    if board["is_open"]:
        yield f"The {board['stack']} board is open: no entry is known, so any correct one would lead."
        if old := board["earlier_board"]:
            yield "On {stack}, which is not comparable, {leader} leads with {leader_score:.4f}.".format_map(
                old
            )
    elif board["leader_rank"] != 1:
        yield f"This is rank {board['leader_rank']}: the rows above it could not be read."
    if board["beats_bound"]:
        yield "A case's score is capped at 1, so time saved below its bound earns nothing."
    if not cases:
        yield "Its cases' bounds are not loaded. Run `kernelhouse run --only sol-execbench`."
    elif board["is_open"]:
        yield "A case scores 0.5 at its baseline, and 1 at its bound."
    else:
        yield (
            "Each target gives its case the leader's score. "
            "A gain on one case, as far as its bound, makes up for a loss on another."
        )
    if user and user["target_latency_ns"]:
        yield f"The time for {user['name']} to take the lead is an estimate: the same share off every case."
    elif cases and user and user["gap"]:
        yield (
            f"{user['name']}'s {len(cases)} case scores must gain {user['gap'] * len(cases):.4f} in all, and "
            "only cases slower than their bound can gain. At least one is slower than its target. "
            "Import a trace, and --trace shows which."
        )
    if board["trace"]:
        yield board["trace"]["note"]


def _board(db: Database, kernel: str, gpu: str | None) -> tuple[Row, Row | None]:
    """The board that `kernel` names and, if it is open, the kernel's last one with entrants."""
    groups = lookup.one_problem(db, kernel, gpu, source="sol-execbench")
    benchmark, words = groups[0]["benchmark"], kernel.lower().replace("sha256:", "").split()
    boards = db.sql(
        """FROM core.sol_boards WHERE benchmark = $benchmark AND (NOT $by_gpu OR hardware IN $gpus::VARCHAR[])
           ORDER BY core.sol_stack_order(stack) DESC, entrants DESC, hardware""",
        benchmark=benchmark,
        by_gpu=bool(gpu),
        gpus=[group["hardware"] for group in groups],
    ).rows()
    if not boards:
        raise InputError(f"No board of {benchmark} is loaded. Run `kernelhouse run --only sol-execbench`.")

    def is_named(board: Row) -> bool:
        key = (board["group_key"] or "").removeprefix("sha256:")
        return any(
            word == board["stack"].lower() or (len(word) >= 8 and key.startswith(word)) for word in words
        )

    board = next(filter(is_named, boards), boards[0])
    earlier = (
        {name: other[name] for name in ("stack", "leader", "leader_score", "entrants")}
        for other in boards
        if board["is_open"] and not other["is_open"] and other["hardware"] == board["hardware"]
    )
    return board, next(earlier, None)


def _estimate(db: Database, board: Row, trace: str) -> Row:
    """The estimate of the best solution that the import named `trace` has for this board."""
    found = db.sql(
        """SELECT name, host, implementation, estimated_score,
                  CASE WHEN stack = $stack THEN estimated_rank END AS estimated_rank,
                  cases_beating_bound, clocks_locked, note
           FROM sol_estimates JOIN (
               SELECT name, host, benchmark, implementation, hardware,
                      sum(estimated_score) FILTER (beats_bound IS NOT true) AS within_bounds
               FROM sol_trace_cases WHERE name = $trace AND problem_key = $problem AND hardware = $gpu
               GROUP BY ALL
           ) USING (name, host, benchmark, implementation, hardware)
           ORDER BY estimated_score DESC, within_bounds DESC, host, implementation LIMIT 1""",
        stack=board["stack"],
        trace=trace,
        problem=board["problem_key"],
        gpu=board["hardware"],
    ).rows()
    if not found:
        raise InputError(
            f"No import named {trace!r} has a case of {board['benchmark']} on {board['hardware']}. "
            '`kernelhouse sql "FROM sol_estimates"` lists the traces.'
        )
    return found[0]


def _place(
    db: Database, user: str, board: Row, entrants: Sequence[Row], cases: Sequence[Row], capped: Sequence[Row]
) -> Row:
    # Names from every board, so that an entrant who is not on this one is not taken for a longer name.
    names = history.entrants_named(db, user, FAMILY)
    found = [e for e in entrants if e["name"] in names]
    if len(found) > 1:
        raise lookup.candidates(
            f"{user!r} matches {len(found)} entrants. Name one:", [e["name"] for e in found]
        )
    if not found:
        return {"name": names[0] if len(names) == 1 else user} | dict.fromkeys(
            ("rank", "score", "latency_ns", "run_digest", "gap", "target_latency_ns")
        )
    [place] = found
    gap = round(board["leader_score"] - place["score"], 9)
    needed = None if gap <= 0 or place in capped else _latency_to_lead(place, cases)
    return place | {"gap": gap, "target_latency_ns": needed}


def _latency_to_lead(place: Row, cases: Sequence[Row]) -> float | None:
    """An estimate, as boards give no case's time: it takes each case to have the entry's mean score."""
    needed = _mean_time([case["target_ns"] for case in cases])
    if not (needed and place["latency_ns"] and place["score"] > 0):
        return None
    shortfall = 1 / place["score"] - 1
    now = _mean_time([c["bound_ns"] + (c["baseline_ns"] - c["bound_ns"]) * shortfall for c in cases])
    return place["latency_ns"] * needed / now if now and needed < now else None


def _mean_time(times: Sequence[float | None]) -> float | None:
    """The geometric mean, as a board's latency is. None unless every time is known."""
    known = [time for time in times if time and time > 0]
    return geometric_mean(known) if known and len(known) == len(times) else None
