"""What is made from the list of sources."""

import shutil

import pytest

from kernelhouse.sources import registry
from kernelhouse.sources.base import code_digests
from kernelhouse.sources.base.source import ImportOptions
from kernelhouse.warehouse import InputError
from kernelhouse.warehouse.model.snapshots import Snapshot


def test_no_two_formats_or_settings_share_a_name():
    formats = [format for source in registry.SOURCES.values() for format in source.formats]
    names = [name for format in formats for name in (format.id, *format.aliases)]
    names += [setting.variable for setting in registry.SETTINGS]
    assert len(set(names)) == len(names)


def test_formats_name_only_options_that_an_import_has():
    used = {option for format in registry.FORMATS.values() for option in format.options}
    assert used == set(vars(ImportOptions()))


def test_settings_are_typed_and_a_bad_one_is_named(monkeypatch):
    monkeypatch.setenv("KERNELHOUSE_REQUEST_TIMEOUT_S", "2")
    interval, timeout = registry.SETTINGS[-2:]
    settings = registry.load_settings(request_interval_s=3, request_timeout_s=None)
    assert (settings[interval], settings[timeout]) == (3.0, 2.0)
    for overrides, cause in [
        ({"request_timeout_s": 0}, timeout.variable),
        ({"sol": "x"}, "no setting 'sol'"),
    ]:
        with pytest.raises(InputError, match=cause):
            registry.load_settings(**overrides)


def test_an_edit_changes_the_parser_version_only_of_the_snapshots_that_it_could_affect(tmp_path, monkeypatch):
    copy = shutil.copytree(
        code_digests._SOURCES, tmp_path / "sources", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(code_digests, "_SOURCES", copy)
    snapshots = {
        name: Snapshot(name, "fetch", "", "") for name in ("sol-execbench", "kernelindex", "cg-baseline")
    }
    snapshots["table"] = Snapshot("any", "import", "", "", options={"format": "timings-table"})

    def current():
        code_digests.code_digest.cache_clear()
        return {(name, registry.parser_version(snapshot)) for name, snapshot in snapshots.items()}

    def changed_by(package):
        before = current()
        (copy / package / "added.py").write_text("EDITED = True")
        return {name for name, _ in current() - before}

    try:
        assert changed_by("sol") == {"sol-execbench", "kernelindex"}
        assert changed_by("timings") == {"table"}
        assert changed_by("base") == set(snapshots)
    finally:
        code_digests.code_digest.cache_clear()
