"""Every view of the report, wholly unfolded: nothing is cut off, and Back finds it as it was left."""

from urllib.parse import parse_qsl

import pytest
from browser import offline_page
from playwright.sync_api import expect
from report_reader import CUT_OFF, Reader, group_id

OTHER_SCREENS = [("full", 390), ("full", 900), ("full", 1280), ("troubled", 320)]
ADDRESSES = "links => links.map(link => link.getAttribute('href').slice(1))"
LINKS = "section:not([hidden]) a[href^='#view=']"


def every_view(reader, house):
    """Opens and unfolds each view of the navigation, each kind of page that those link to, and a group of
    each family. Yields the state of each."""
    states = [dict(parse_qsl(address)) for address in reader("nav a").evaluate_all(ADDRESSES)]
    fullest = "SELECT arg_max(group_key, (runs, group_key)) FROM groups GROUP BY family ORDER BY family"
    states += [{"group": key[7:19]} for key in house.column(fullest)]
    kinds = {(state.get("view"), *sorted(state)) for state in states}
    for state in states:
        reader.open(**state)
        reader.unfold()
        yield state
        for linked in (dict(parse_qsl(address)) for address in reader(LINKS).evaluate_all(ADDRESSES)):
            if (kind := (linked["view"], *sorted(linked))) not in kinds:
                kinds.add(kind)
                states.append(linked)


@pytest.mark.parametrize(
    ("home", "width"),
    [("full", 320), *(pytest.param(*case, marks=pytest.mark.slow) for case in OTHER_SCREENS)],
)
def test_nothing_is_cut_off_and_back_finds_every_view_as_it_was_left(browser, request, home, width):
    house = request.getfixturevalue(home)
    with offline_page(browser, house.home.report, viewport={"width": width, "height": 700}) as page:
        reader, found, unfolded = Reader(page, house.home.report), {}, 0
        for state in every_view(reader, house):
            reader.wait_for_charts()
            found[str(state)] = page.evaluate(CUT_OFF)

            page.evaluate("scrollTo(0, document.body.scrollHeight)")
            before = reader.shown()
            unfolded += reader("section:not([hidden]) :is(details[open], .more[hidden])").count()
            # Another address of the same view, so that the view is drawn again.
            reader.open(**state | {"q": "elsewhere"})
            reader.back()
            assert reader.shown() == before, state
        assert len(found) > reader("nav a").count() > 1 and unfolded > 10
        assert {state: parts for state, parts in found.items() if parts} == {}


def test_a_table_follows_the_windows_width(desktop, full):
    desktop.open(group=group_id(full))
    header, size = desktop(".board thead"), desktop.page.viewport_size
    try:
        desktop.page.set_viewport_size(size | {"width": 900})
        expect(header).to_be_hidden()
    finally:
        desktop.page.set_viewport_size(size)
    expect(header).to_be_visible()


def test_the_colours_follow_the_readers_scheme(reader):
    colour = "rgb(16, 19, 24)" if reader.is_phone else "rgb(245, 246, 248)"
    expect(reader("body")).to_have_css("background-color", colour)


@pytest.mark.slow
def test_back_from_another_site_finds_the_page_as_it_was_left(browser, report, full):
    group = group_id(full, "007_softmax")
    with offline_page(browser, report, f"#group={group}") as page:
        reader = Reader(page, report)
        folded = reader.shown()
        reader.unfold()
        reader(".board tr").last.scroll_into_view_if_needed()
        before = reader.shown()
        page.goto("about:blank")
        page.go_back()
        assert reader.shown() == before != folded
