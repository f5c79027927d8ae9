"""Charts of the CG speed-ups, as metadata for the UI."""

from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from dagster import MetadataValue

from ...warehouse.storage.database import Database, Row
from ..report import contents

# A picture is stored with every materialization. The report has every configuration.
_MAX_CONFIGURATIONS = 2


def cg_charts(db: Database, **wanted: Any) -> dict[str, MetadataValue[Any]]:
    """Chart the first campaign, in the report's order, whose rows have the `wanted` values."""
    rows = [row for row in contents.rows(db, "cg_speedups") if wanted.items() <= row.items()]
    campaign = [row for row in rows if row["campaign"] == rows[0]["campaign"]]
    setups = islice(groupby(campaign, itemgetter("configuration", "candidate")), _MAX_CONFIGURATIONS)
    pictures = [_picture(list(setup)) for _, setup in setups]
    return {"chart": MetadataValue.md("\n\n".join(pictures))} if pictures else {}


def _picture(rows: list[Row]) -> str:
    from ..report import charts  # Altair takes a second to load, and the UI loads this module often.

    first = rows[0]
    title = "{candidate} against its peers, on {host} ({hardware})".format_map(first)
    subtitle = f"{first['configuration']}, measured on {str(first['observed_at'])[:10]}"
    if first["is_sample"]:
        subtitle += " (bundled sample)"
    return f"![CG speed-ups]({charts.cg_picture(rows, title, subtitle=subtitle)})"
