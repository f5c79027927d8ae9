"""An agent's SQL, run in a process of its own.

DuckDB's memory limit and its interrupt do not reach into one huge value, but a process's limits do.
"""

import json
import mmap
import resource
import signal
import sys
import threading
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from ...warehouse import markup
from ...warehouse.errors import InputError, KernelhouseError
from ...warehouse.marts.library.views import folder_of
from ...warehouse.opening import open_database
from ...warehouse.storage import read_only
from ...warehouse.storage.database import Database, literal
from ...warehouse.storage.home import Home
from . import replies

MEMORY_GB = 2
_THREADS = 4
_COUNTING_S = 2
_HINT = "Read only the warehouse's views: SHOW TABLES lists them, and DESCRIBE gives their columns."
OUT_OF_MEMORY = f"The query needs more than {MEMORY_GB} GB of memory. Filter or aggregate earlier."


def answer(db: Database, sql: str, limit: int, offset: int) -> replies.Reply:
    _confine(db)
    if not read_only.is_one_select(db.connection, sql):
        raise InputError(
            "Give one SELECT, DESCRIBE or SHOW statement. "
            "For a temporary table, use WITH. A PIVOT needs its values listed with IN."
        )
    read_only.check(db.connection, sql)
    names, rows = db.sql(sql).table()
    keys = markup.unique_names(names)
    found = list(islice(rows, offset, offset + limit + 1))
    lines = ((markup.json_value(dict(zip(keys, row, strict=True))), ()) for row in found[:limit])
    reply = replies.page(lines, db.caveats, {})
    has_all = len(found) <= limit and (found or not offset)
    return replies.with_total(reply, offset, offset + len(found) if has_all else _count(db, sql))


def _confine(db: Database) -> None:
    library = f"[{literal(f'{folder}/')}]" if (folder := folder_of(db)) else "[]"
    db.connection.execute(f"""
        SET memory_limit = '{MEMORY_GB}GB'; SET temp_directory = '';
        SET threads = least(current_setting('threads'), {_THREADS});
        SET allowed_directories = {library}; SET enable_external_access = false;
        SET lock_configuration = true""")
    # Twice DuckDB's limit, since threads' stacks and the rows in Python count too.
    for name, most in ((resource.RLIMIT_DATA, 2 * MEMORY_GB << 30), (resource.RLIMIT_CORE, 0)):
        soft, hard = resource.getrlimit(name)
        resource.setrlimit(name, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))


def _count(db: Database, sql: str) -> int | None:
    (timer := threading.Timer(_COUNTING_S, db.connection.interrupt)).start()
    try:
        return int(db.connection.sql(sql).aggregate("count(*)").fetchall()[0][0])
    except duckdb.Error:
        return None
    finally:
        timer.cancel()


def _open(home: str, converted_file: int | None, caveats: list[str]) -> Database:
    """Converting a snapshot takes seconds, so the server hands over the file that it converted."""
    if converted_file is None:
        return open_database(Home(home))
    with TemporaryDirectory() as folder, mmap.mmap(converted_file, 0, access=mmap.ACCESS_READ) as content:
        (path := Path(folder, "warehouse.duckdb")).write_bytes(content)
        db = Database(None, path)
    db.caveats = caveats
    return db


def main() -> None:
    """Read a request from stdin, and write a reply, or the text of an error, to stdout."""
    request = json.load(sys.stdin)
    signal.alarm(request.pop("alarm_s"))  # It ends the query even if the server is killed.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A terminal's Ctrl-C comes here too.
    outcome: replies.Reply | str
    try:
        outcome = answer(_open(**request.pop("database")), **request)
    except (duckdb.OutOfMemoryException, MemoryError):
        outcome = OUT_OF_MEMORY
    except duckdb.Error as error:
        outcome = f"{str(error)[:2000]}\n{_HINT}"
    except KernelhouseError as error:
        outcome = str(error)
    json.dump(outcome, sys.stdout)


if __name__ == "__main__":
    main()
