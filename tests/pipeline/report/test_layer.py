"""The section Model layers."""

import pytest
from browser import DESKTOP, offline_page
from made_up import write
from made_up_timings import table
from playwright.sync_api import expect
from report_reader import CUT_OFF

from kernelhouse.pipeline.report import layers
from kernelhouse.warehouse.storage.database import Database


def prepare_layers(house, folder):
    house.fetch("aiconfigurator", sample=True, publish=False)
    house.publish(outputs=True)


@pytest.fixture
def home(shared_home):
    return shared_home(prepare_layers)


def test_the_page_shows_the_figures_and_caveats_of_the_command_that_it_names(browser, home):
    with offline_page(browser, home.home.report, viewport=DESKTOP) as page:
        page.goto(home.home.report.as_uri())
        page.get_by_role("link", name="Model layers").click()
        page.get_by_label("Load").select_option("Decode, batch 1")
        shown = page.locator("#layer .card").inner_text()
        command = page.locator("#layer code").inner_text().split()
        for width in (900, 390, 320):
            page.set_viewport_size({"width": width, "height": 700})
            page.wait_for_function(f"() => !({CUT_OFF})().length")
        page.goto(f"{home.home.report.as_uri()}#view=layer&model=llama-3.1-8b&gpu=h100")
        expect(page.locator("#layer #choose-gpu")).to_have_value("H100")
        page.get_by_role("link", name="Sources", exact=True).click()
        assert "Apache-2.0" in page.locator("#sources .card", has_text="NVIDIA's aiconfigurator").inner_text()
        page.goto(f"{home.home.report.as_uri()}#view=layer&gpu=TPU")
        assert "no layer “TPU”" in page.locator("#layer [role=status]").inner_text()
    assert " ".join(command) == "kernelhouse layer Llama-3.1-8B --gpu H100 --phase decode --batch 1"
    done = home(*command[1:])
    assert set(done.out.split()) - set(shown.split()) <= {"time", "share", "bound"}
    assert all(caveat in shown for caveat in done.err.splitlines())


def test_kept_layers_still_get_a_timing_that_was_imported_since(house, home, tmp_path, monkeypatch):
    timed = table([("gemm", 64, 6144, 4096, "bf16", 21.0)], "name,m,n,k,dtype,time_us")
    house.copy_of(home).load(write(tmp_path / "mine.csv", timed), gpu="NVIDIA H100 80GB HBM3")
    with Database(house.home) as db:
        fresh = layers.for_the_script(db, tmp_path / "layers.json")
        monkeypatch.delattr(layers, "_from_the_library")
        assert layers.for_the_script(db, tmp_path / "layers.json") == fresh
    assert "yours, measured another way: 21" in fresh[0]["lines"][0]["details"][-1]
