"""What is made from the list of sources."""

import pytest

from kernelhouse.sources import registry
from kernelhouse.sources.base.source import ImportOptions
from kernelhouse.warehouse import InputError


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
