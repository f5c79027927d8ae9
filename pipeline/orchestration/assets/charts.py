"""Charts of the CG speed-ups, as metadata for the UI."""

import base64
from functools import partial
from itertools import cycle, groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import dagster as dg

from ....warehouse import markup, pictures
from ....warehouse.storage.database import Database, Row
from ...report import contents

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A picture is stored with every materialization. The report has every configuration.
_MAX_CONFIGURATIONS = 2
_WORK_MARKERS = {"same": "o", "differs": "^", "unknown": "s"}


def cg_charts(db: Database, **wanted: Any) -> dict[str, dg.MetadataValue[Any]]:
    """Chart the first campaign, in the report's order, whose rows have the `wanted` values."""
    rows = [row for row in contents.rows(db, "cg_speedups") if wanted.items() <= row.items()]
    campaign = [row for row in rows if row["campaign"] == rows[0]["campaign"]]
    setups = islice(groupby(campaign, itemgetter("configuration", "candidate")), _MAX_CONFIGURATIONS)
    images = [_picture(list(setup)) for _, setup in setups]
    return {"chart": dg.MetadataValue.md("\n\n".join(images))} if images else {}


def _picture(rows: list[Row]) -> str:
    first = rows[0]
    title = "{candidate} against its peers, on {host} ({hardware})".format_map(first)
    subtitle = f"{first['configuration']}, measured on {str(first['observed_at'])[:10]}"
    if first["is_sample"]:
        subtitle += " (bundled sample)"
    draw = partial(_draw, rows, f"{markup.terminal(title)}\n{markup.terminal(subtitle)}")
    png = base64.b64encode(pictures.render(draw, "png", dpi=110)).decode()
    return f"![CG speed-ups](data:image/png;base64,{png})"


def _draw(rows: list[Row], title: str, figure: "Figure") -> None:
    """One solver against each peer, case by case, with each speed-up's interval."""
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator, NullFormatter

    cases, peers = (list(dict.fromkeys(row[key] for row in rows)) for key in ("case_name", "peer"))
    colours = dict(zip(peers, cycle(pictures.COLOURS)))
    figure.set_size_inches(7.5, 0.2 * len(rows) + 1.6)
    plot = figure.add_subplot(xscale="log", xlabel="Peer's time over solver's", ylim=(len(cases) - 0.5, -0.5))
    plot.axvline(1, color=pictures.GUIDE, linewidth=1)
    for row in rows:
        y = cases.index(row["case_name"]) + 0.7 * ((peers.index(row["peer"]) + 0.5) / len(peers) - 0.5)
        if row["speedup_low"]:
            plot.plot([row["speedup_low"], row["speedup_high"]], [y, y], color=colours[row["peer"]])
        plot.plot(row["speedup"], y, _WORK_MARKERS[row["work"]], color=colours[row["peer"]])
    plot.set_title(title, loc="left", fontsize=10)
    plot.set_yticks(range(len(cases)), list(map(markup.terminal, cases)))
    plot.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    plot.xaxis.set_major_formatter("{x:g}×")
    plot.xaxis.set_minor_formatter(NullFormatter())
    keys = {markup.terminal(peer): Line2D([], [], color=colour) for peer, colour in colours.items()}
    for work in sorted({row["work"] for row in rows}):
        keys[f"work: {work}"] = Line2D([], [], color=pictures.GUIDE, marker=_WORK_MARKERS[work], linestyle="")
    figure.legend([*keys.values()], [*keys], loc="outside right center")
