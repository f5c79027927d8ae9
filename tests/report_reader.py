"""Reading the report in a browser's tab."""

from urllib.parse import urlencode

from playwright.sync_api import expect

HOSTILE = '</script><script>alert(1)</script><img src="http://127.0.0.1:9/x" onerror=alert(2)><!--'
RIVAL = "Qian & Hubert @ CI"
CUT_OFF = """() => {
    const all = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
    const overflowing = all("html, header, nav, .card, .scrolls, .tiles, .choices, li, td, dd, p, h2, h3")
        .filter(e => e.scrollWidth > e.clientWidth + 1);
    const outside = all(".chart :is(.mark-symbol path, text):not([opacity='0'])").filter(part => {
        const [box, frame] = [part, part.closest(".chart")].map(e => e.getBoundingClientRect());
        return box.width && (box.left < frame.left - 2 || box.right > frame.right + 2);
    });
    return [...overflowing, ...outside].map(e => `${e.tagName}: ${e.textContent.trim().slice(0, 80)}`);
}"""


class Reader:
    def __init__(self, page, file):
        self.page, self.file = page, file
        self.is_phone = page.viewport_size["width"] < 600

    def __call__(self, selector):
        return self.page.locator(selector)

    def open(self, **state):
        """Follow a link, without loading the file again."""
        self.page.evaluate(
            """address => {
                const link = document.body.appendChild(document.createElement("a"));
                link.href = address;
                // As a real click does. Or the keys would go where an earlier test left the focus.
                document.activeElement.blur();
                link.click();
                link.remove();
                scrollTo(0, 0);
            }""",
            f"#{urlencode(state)}",
        )

    def search(self, text):
        """Type a search, and return the names of the problems that it lists."""
        self("#q").fill(text)
        return self("#problems .name").all_text_contents()

    def cells(self, selector):
        """The text of the first table inside `selector`, row by row."""
        return self(f"{selector} tbody").first.evaluate(
            "body => [...body.rows].map(row => [...row.cells].map(cell => cell.textContent.trim()))"
        )

    def back(self):
        """Go back, and wait until the page has drawn that address."""
        self.page.evaluate(
            """new Promise(done => {
                addEventListener("popstate", () => done(), {once: true});
                history.back();
            })"""
        )

    def shown(self):
        """The scroll position, and the text of each row, item and button that is not folded away."""
        return self.page.evaluate(
            """[scrollY, ...[...document.querySelectorAll("main :is(tr, li, button)")]
                .filter(part => part.checkVisibility()).map(part => part.textContent)]"""
        )

    def unfold(self):
        """Open every folded section and press every "Show all", and then those that they bring."""
        self.page.evaluate(
            """async () => {
                const folds = () => [...document.querySelectorAll("details:not([open]) > summary, button")]
                    .filter(fold => fold.matches("summary") || fold.textContent.startsWith("Show all"))
                    .filter(fold => fold.checkVisibility());
                for (let closed; (closed = folds()).length; ) {
                    await Promise.all(closed.map(fold => new Promise(done => {
                        if (fold.matches("button")) done();
                        else fold.parentNode.addEventListener("toggle", done, {once: true});
                        fold.click();
                    })));
                }
            }"""
        )

    def wait_for_charts(self):
        expect(self("section:not([hidden]) .chart:not(:has(svg)):visible")).to_have_count(0)


def group_id(house, benchmark="007_rms_norm", stack="v1.1"):
    sql = "SELECT group_key FROM groups WHERE benchmark = $benchmark AND (facets ->> 'stack') = $stack"
    return house.one(sql, benchmark=benchmark, stack=stack)[7:19]
