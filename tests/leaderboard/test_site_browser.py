"""The site in headless Chromium, opened from disk and from under a sub-path of a local server."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

from board_results import fields, save
from parabench_leaderboard.site.pages import build_site

MARKUP = "\"><script>document.title='ran'</script><img src=x>"
SCRIPT_LINK = "javascript:document.title='ran'"
PHONE = {"width": 360, "height": 740}


def marked_up():
    """A result with markup in every text that its author chooses."""
    result = fields("tones", 3, method=MARKUP, variant=MARKUP, method_description=MARKUP, method_url=SCRIPT_LINK)
    result |= {"task": MARKUP, "complete": False, "notes": [{"text": MARKUP, "names": [MARKUP]}]}
    result["card"] |= dict.fromkeys(("title", "description", "protocol_notes", "licence", "citation", "obtain"), MARKUP)
    result["card"] |= {"url": SCRIPT_LINK, "published": [dict.fromkeys(("system", "source", "caveat"), MARKUP)]}
    result["card"]["published"][0]["score"] = 60
    result["provenance"] |= {"hardware": MARKUP, "options": {MARKUP: MARKUP}, "models": {MARKUP: MARKUP}}
    for fold in result["folds"]:
        fold |= {"name": MARKUP, "choices": {MARKUP: MARKUP}}
        fold["figures"][1] |= dict.fromkeys(("title", "x_label", "y_label"), MARKUP)
    return result


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, costs = tmp_path_factory.mktemp("served"), {0: 90.0, 3: 1200.0, 9: 5.0}
    results = [fields("tones", noise, provenance__cost_seconds=cost) for noise, cost in costs.items()]
    results += [fields("tones", 1, method="other", self_reported=True, provenance__cost_seconds=None)]
    results += [fields("pitch", 0), fields("pitch", 3), fields("clinic", 3, track="whole-test-set"), marked_up()]
    return build_site(save(*results, folder=folder / "runs"), folder / "sub path" / "board").parent


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on a console error, and on a request that leaves the site."""
    faults, pages = [], []

    def stop(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(root, name, **settings):
        page = browser.new_page(**settings)
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.route(lambda url: not url.startswith(root), stop)
        page.goto(f"{root}/{name}")
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def entries(page):
    names = page.locator("table").first.locator("tbody tr:visible .variant")
    return [name.removeprefix("noise=") for name in names.all_inner_texts()]


def test_every_kind_of_page_loads_fits_a_phone_and_links_to_what_exists(site, visit):
    page, links, ids = visit(site.as_uri(), "index.html", viewport=PHONE), set(), {}
    measured = ("tones", "pitch", "clinic")
    files = [*site.glob("*.html"), *site.glob("results/*.html"), *(site / f"tasks/{name}.html" for name in measured)]
    for file in [*files, site / "tasks/avid.html"]:
        page.goto(file.as_uri())
        found = page.evaluate("""() => ({
            width: document.documentElement.scrollWidth,
            links: [...document.querySelectorAll("a:not([rel])")]
                .map(link => new URL(link.getAttribute("href"), location).href),
            ids: [...document.querySelectorAll("[id]")].map(element => element.id)})""")
        assert found["width"] == PHONE["width"], file
        links |= set(found["links"])
        ids[file] = found["ids"]
    assert len(links) > 50
    for link in map(urlsplit, links):
        target = Path(unquote(link.path))
        assert site in target.parents
        assert target.is_file()
        assert not link.fragment or link.fragment in ids[target]


def test_a_phone_shows_an_entrys_scores_side_by_side_under_their_tasks(site, visit):
    table = visit(site.as_uri(), "index.html", viewport=PHONE).locator("table").first
    heads, cells = (
        [cell.bounding_box() for cell in table.locator(f"{part} tr:first-child .score").all()]
        for part in ("thead", "tbody")
    )
    assert len({cell["y"] for cell in cells}) == 1
    assert all(60 < cell["width"] <= PHONE["width"] - cell["x"] for cell in cells)
    assert [cell["x"] for cell in cells] == pytest.approx([head["x"] for head in heads], abs=3)


def test_it_works_under_a_sub_path_of_a_server(site, visit):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.parents[1])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = visit(f"http://127.0.0.1:{server.server_port}/sub%20path/board", "")
            for name in ("Tones", "other"):
                page.get_by_role("link", name=name, exact=True).first.click()
                page.wait_for_load_state()
            assert page.locator("h1").inner_text() == "other on Tones"
        finally:
            server.shutdown()


def test_columns_sort_by_value_with_empty_cells_last(site, visit):
    page = visit(site.as_uri(), "tasks/tones.html")
    assert entries(page) == ["0.0", "1.0", "3.0", "9.0"]
    page.get_by_role("button", name="Time").click()
    assert entries(page) == ["9.0", "0.0", "3.0", "1.0"]
    page.get_by_role("button", name="Time").click()
    assert entries(page) == ["3.0", "0.0", "9.0", "1.0"]
    assert page.locator("th[aria-sort=descending]").inner_text() == "Time"
    page.get_by_role("button", name="Method").click()
    assert entries(page) == ["0.0", "3.0", "9.0", "1.0"]


def test_the_overview_filters_and_sorts_by_keyboard(site, visit):
    page = visit(site.as_uri(), "index.html")
    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "Skip to the content"
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("NOISY 0")
    assert entries(page) == ["0.0", "3.0", "9.0"]
    assert page.locator("output").first.inner_text() == "3 of 5"
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert entries(page) == ["3.0", "0.0", "9.0"]


def test_it_reads_without_javascript(site, visit):
    page = visit(site.as_uri(), "tasks/tones.html", java_script_enabled=False)
    assert entries(page) == ["0.0", "1.0", "3.0", "9.0"]
    assert page.locator("svg.strip .interval").count() == 4
    assert page.locator("input:visible, button:visible").count() == 0


def test_it_follows_the_colour_scheme(site, visit):
    page, brightness = visit(site.as_uri(), "index.html"), {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        brightness[scheme] = page.evaluate(
            "['backgroundColor', 'color'].map(name => +getComputedStyle(document.body)[name].match(/\\d+/g)[1])"
        )
    assert brightness["light"][0] > 200 > 50 > brightness["light"][1]
    assert brightness["dark"][1] > 200 > 50 > brightness["dark"][0]


def test_names_and_links_from_results_stay_text(site, visit):
    [result], [task] = site.glob("results/script*.html"), site.glob("tasks/script*.html")
    for file in (site / "index.html", site / "downloads.html", task, result):
        page = visit(site.as_uri(), file.relative_to(site).as_posix())
        assert MARKUP in page.locator("main").inner_text()
        assert page.locator("main :is(script, img), a[href^=javascript]").count() == 0
        assert page.title() != "ran"
    assert SCRIPT_LINK in page.locator("main").inner_text()
