"""Keeping a user's SQL from writing files, while it can still read them.

DuckDB's own switch for file access stops reading too. So the settings that name a file are locked, and the
statements that write are refused wherever they stand, since EXPLAIN, PREPARE and WITH can all hold one.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import duckdb

from ..errors import InputError

_HARMLESS_SETTINGS = """calendar default_collation default_null_order default_order disabled_optimizers
    enable_progress_bar errors_as_json explain_output file_search_path ieee_floating_point_ops
    integer_division lambda_syntax max_expression_depth max_memory max_temp_directory_size memory_limit
    null_order old_implicit_casting order_by_non_integer_literal pivot_filter_threshold pivot_limit
    preserve_identifier_case preserve_insertion_order scalar_subquery_error_on_multiple_rows schema
    search_path threads TimeZone worker_threads"""
_WRITING_STATEMENTS = {"ATTACH", "COPY", "COPY_DATABASE", "DETACH", "EXPORT", "LOAD"}
# Each word also makes a good column name, so it counts only with what follows it in the statement.
_WRITING_WORDS = re.compile(
    r"\b(COPY)\b[^;]* TO\b|\b(EXPORT|IMPORT|COPY FROM) DATABASE\b|\b(UPDATE EXTENSIONS)\b"
    r"|(?:^|[;()] |\b(?:EXPLAIN|ANALY[SZ]E|VERBOSE|AS|FORCE) )(ATTACH|INSTALL|LOAD) "
    r"(?![-+*/,)=<>;:]|FROM |AS )"
    r"|\b(?:CREATE|DROP)(?: OR REPLACE)?(?: PERSISTENT| TEMPORARY)? (SECRET)\b"
    # These run text as SQL, which cannot be checked beforehand.
    r"|\b(QUERY|JSON_EXECUTE_SERIALIZED_SQL|IMPORT_DATABASE|COPY_DATABASE|\w+_EXTERNAL_RESOURCE\w*"
    r"|ADD_GRAMMAR_EXTENSION) \("
)


def check(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    """Raise InputError if the SQL is empty, or could write a file."""
    found = _WRITING_WORDS.search(_words(sql))
    refused = {next(filter(None, found.groups()))} if found else set()
    if not refused:
        if not (statements := connection.extract_statements(sql)):
            raise InputError("The query is empty. Try: SELECT * FROM leaderboard LIMIT 5")
        refused = _WRITING_STATEMENTS.intersection(statement.type.name for statement in statements)
    if refused:
        raise InputError(
            f"{min(refused)} is not allowed in a read-only query. "
            "Use `--format csv` or `kernelhouse export`, or ATTACH the warehouse from your own database. "
            "If that word is a name of yours, choose another."
        )


def lock_settings(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute(f"SET allowed_configs = {_HARMLESS_SETTINGS.split()}; SET lock_configuration = true")


@contextmanager
def restoring_settings(connection: duckdb.DuckDBPyConnection, sql: str) -> Iterator[None]:
    """Undo what `sql` sets. Some settings, such as the order of nulls, reach every session."""
    if is_one_select(connection, sql):
        yield
        return
    settings = f"SELECT name, value FROM duckdb_settings() WHERE name IN {_HARMLESS_SETTINGS.split()}"
    before = connection.execute(settings).fetchall()
    try:
        yield
    finally:
        for name, value in set(before).difference(connection.execute(settings).fetchall()):
            connection.execute(f"SET GLOBAL {name} = ?", [value])


def is_one_select(connection: duckdb.DuckDBPyConnection, sql: str) -> bool:
    """DESCRIBE, SHOW and SUMMARIZE count as SELECT."""
    return [statement.type.name for statement in connection.extract_statements(sql)] == ["SELECT"]


def _words(sql: str) -> str:
    """The tokens in upper case, one space apart, with no comments and each string reduced to a quote."""
    text = sql.encode()
    tokens = [*duckdb.tokenize(sql), (len(text), None)]
    words = []
    for (start, kind), (end, _) in pairwise(tokens):
        word = text[start:end].decode(errors="replace").strip().upper()
        if kind == duckdb.token_type.string_const:
            words.append("'")
        elif word.startswith('"'):
            # A quoted name is never a keyword, but it can call a function.
            is_call = text[end : end + 1] in (b"(", b"/", b"-")
            words.append(re.sub(r"\W", "", word) if is_call else '"')
        elif kind != duckdb.token_type.comment:
            words.append(word)
    return " ".join(words)
