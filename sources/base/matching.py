"""Keys that join the records of one result, where its routes give it different digests."""

from ...warehouse.model import specs


def timing_match_key(result: specs.Result) -> str | None:
    """A timing's id and published figures. Unlike a commit, they survive an edit to a file beside it."""
    native = result.get("sourceNative")
    if not (native and (metrics := native.get("metrics"))):
        return None
    figures = ",".join(f"{name}={float(value)!r}" for name, value in sorted(metrics.items()))
    return f"{native['source']}/{native.get('externalId')}?{figures}"
