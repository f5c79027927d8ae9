"""The views, column descriptions and queries that know one benchmark.

Each folder has `views/*.sql`, which the build runs in the order of their names across all marts, and
`schema.toml`, which describes those views.
"""

from pathlib import Path

MARTS = Path(__file__).parent
