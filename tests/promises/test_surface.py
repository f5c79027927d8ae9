"""Every name that a release's user docs showed is still there."""

from pathlib import Path

import pytest
import surface

PROMISED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
OF_THE_FLEET = {line for line in PROMISED if line.startswith("fleet ")}


def test_no_promised_name_is_lost(tmp_path):
    assert len(PROMISED) > 500
    present = surface.everything_but_the_fleet(surface.example_home(tmp_path))
    assert sorted(PROMISED - OF_THE_FLEET - present) == []


def test_no_name_of_the_fleet_is_lost():
    pytest.importorskip("dagster_celery")
    assert OF_THE_FLEET
    assert sorted(OF_THE_FLEET - set(surface.fleet())) == []
