"""A PostgreSQL table that holds each result file from when a worker sends it until it is archived."""

import zlib

import sqlalchemy as sql

from ....warehouse.errors import KernelhouseError
from .settings import PREFIX, FleetSettings

_RESULTS = sql.Table(
    "kernelhouse_mailbox",
    sql.MetaData(),
    sql.Column("number", sql.BigInteger, primary_key=True),
    sql.Column("pool", sql.Text, nullable=False),
    sql.Column("content", sql.LargeBinary, nullable=False),
)


class Mailbox:
    def __init__(self, settings: FleetSettings) -> None:
        # No connection is kept: a campaign may take hours.
        self._engine = sql.create_engine(
            settings.postgres_url.get_secret_value(),
            poolclass=sql.NullPool,
            connect_args={"connect_timeout": 10},
        )

    def require(self) -> None:
        """Make the table on first use."""
        try:
            with self._engine.begin() as connection:
                # Machines that start together would race to make it.
                connection.execute(
                    sql.select(sql.func.pg_advisory_xact_lock(sql.func.hashtext(_RESULTS.name)))
                )
                _RESULTS.create(connection, checkfirst=True)
        except sql.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise KernelhouseError(
                f"PostgreSQL cannot be used: {cause}\nStart it, or correct {PREFIX}POSTGRES_URL."
            ) from None

    def send(self, pool: str, content: bytes) -> None:
        with self._engine.begin() as connection:
            connection.execute(_RESULTS.insert().values(pool=pool, content=zlib.compress(content)))

    def waiting(self) -> list[int]:
        """The numbers of the files in the mailbox, oldest first."""
        with self._engine.connect() as connection:
            return list(connection.scalars(sql.select(_RESULTS.c.number).order_by(_RESULTS.c.number)))

    def read(self, number: int) -> tuple[str, bytes]:
        """A file's pool and content. The content itself names its workload."""
        with self._engine.connect() as connection:
            row = connection.execute(_RESULTS.select().where(_RESULTS.c.number == number)).one()
        return row.pool, zlib.decompress(row.content)

    def delete(self, number: int) -> None:
        with self._engine.begin() as connection:
            connection.execute(_RESULTS.delete().where(_RESULTS.c.number == number))
