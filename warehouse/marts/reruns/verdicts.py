"""What a user's rerun says of the published numbers."""

from pathlib import Path

from ...storage.database import Database

_SQL = Path(__file__).parent / "sql"
IN_WORDS = {
    "reproduced": "reproduced within 10%",
    "differs": "more than 10% apart",
    "other_code": "of other code",
    "other_gpu": "on other hardware",
}


def describe_verdicts(db: Database, campaign: str) -> str:
    """One sentence that counts the campaign's rows of `replications` by verdict."""
    counts = []
    for row in db.file(_SQL / "verdicts.sql", campaign=campaign).rows():
        counts.append(f"{row['runs']} {IN_WORDS[row['verdict']]}")
        if row["verdict"] == "differs" and row["waiting"]:
            counts[-1] += f" ({row['waiting']} waiting on the host)"
    if counts:
        return f"Published runs: {', '.join(counts)}."
    if not db.file(_SQL / "timed.sql", campaign=campaign).rows():
        return "Nothing was timed, so no published run was checked."
    return "No published run of the same problem, mode and precision is loaded, so none was checked."
