"""The lists of formats and settings in `--help`. The registry is imported only when help is asked for."""

from typing import Any

from typer.core import TyperCommand


class WithFormats(TyperCommand):
    """A command whose help lists the file formats, and the options that each uses."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from ...sources.base.source import flag
        from ...sources.registry import FORMATS

        rows = [
            (format.id, " ".join([format.title, *map(flag, format.options)])) for format in FORMATS.values()
        ]
        with formatter.section("Formats, and the options that each uses"):
            formatter.write_dl(rows)
        super().format_epilog(ctx, formatter)


class WithSettings(TyperCommand):
    """A command whose help lists the sources' settings."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from ...sources.registry import SETTINGS

        rows = [(setting.variable, setting.description) for setting in SETTINGS]
        with formatter.section("Settings (`kernelhouse doctor` shows their values)"):
            formatter.write_dl(rows, col_max=34)
        super().format_epilog(ctx, formatter)
