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

import parabench as pb
from board_results import OTHER_FINGERPRINT, fields, findings, save
from parabench_leaderboard import build_site

MARKUP = "\"><script>document.title='ran'</script><img src=x>"
SCRIPT_LINK = "javascript:document.title='ran'"
PHONE = {"width": 360, "height": 740}
OVERLAPPING_LABELS = """() => {
    const labels = [...document.querySelectorAll("svg text")].map(text => [text, text.getBoundingClientRect()]);
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    return labels.flatMap(([text, box], place) => labels.slice(0, place)
        .filter(([, other]) => overlap(box, other)).map(([other]) => [text.textContent, other.textContent]));
}"""
LOWEST_CONTRAST = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = colours => {
        for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
            .map(value => value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const layers = node => node ? [...layers(node.parentElement), getComputedStyle(node).backgroundColor] : [];
    const hasText = node => [...node.childNodes].some(child => child.nodeType === 3 && child.data.trim());
    return [...document.querySelectorAll("body :not(title)")].filter(hasText).map(node => {
        const colour = getComputedStyle(node)[node instanceof SVGElement ? "fill" : "color"];
        const ratio = luminance([colour]) / luminance(layers(node));
        return [Math.max(ratio, 1 / ratio), node.textContent];
    }).sort((a, b) => a[0] - b[0])[0];
}"""


def marked_up():
    """A result with markup in every text that its author chooses."""
    result = fields("tones", 3, method=MARKUP, variant=MARKUP, method_description=MARKUP, method_url=SCRIPT_LINK)
    result |= {
        "task": MARKUP,
        "complete": False,
        "fingerprint": "1" * 16,
        "seen_corpora": [MARKUP],
        "notes": [{"text": MARKUP, "names": [MARKUP]}],
    }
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
    results = [
        fields("tones", noise, variant=f"noise={noise}.0", provenance__cost_seconds=cost)
        for noise, cost in costs.items()
    ]
    results += [fields("tones", 1, method="other", self_reported=True, provenance__cost_seconds=None)]
    results += [fields("dealt", 3, variant=f"noise={n}", provenance__cost_seconds=60 + n) for n in range(3)]
    results += [fields("dealt", 1, variant="noise=0", findings=findings(), provenance__seed=1)]
    results += [fields("dealt", 9, variant="noise=0", trained_on=["tones"], fingerprint=OTHER_FINGERPRINT)]
    results += [
        fields("pitch", 0, variant="noise=0.0"),
        fields("pitch", 3),
        fields("clinic", 3, track="whole-test-set"),
        marked_up(),
    ]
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
    without_runs = {f"{name}.html" for name in pb.registry().all("task")} - {"avid.html"}
    for file in (file for file in site.rglob("*.html") if file.name not in without_runs):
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


def test_on_a_phone_every_score_of_the_overview_has_its_tasks_name(site, visit):
    cells = visit(site.as_uri(), "index.html", viewport=PHONE).locator("#overview td.score:visible").all()
    assert {cell.inner_text().split()[0] for cell in cells} >= {"tones", "pitch", "dealt"}
    assert all(cell.locator(".task").is_visible() for cell in cells)
    assert all(box["x"] + box["width"] <= PHONE["width"] for box in (cell.bounding_box() for cell in cells))


def pages_with_plots(site):
    reported = next(file for file in site.glob("results/dealt*.html") if "Measures with" in file.read_text("utf-8"))
    return [site / "index.html", site / "tasks/dealt.html", reported, next(site.glob("results/pitch*.html"))]


def test_no_labels_of_a_plot_overlap_at_any_width(site, visit):
    page = visit(site.as_uri(), "index.html")
    for file in pages_with_plots(site):
        page.goto(file.as_uri())
        for width in (340, 660, 940, 1400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(OVERLAPPING_LABELS) == [], (file, width)


def test_all_text_has_a_contrast_of_four_and_a_half_in_both_schemes(site, visit):
    page = visit(site.as_uri(), "index.html")
    for file in [*pages_with_plots(site), site / "tasks/avid.html"]:
        page.goto(file.as_uri())
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            contrast, text = page.evaluate(LOWEST_CONTRAST)
            assert contrast >= 4.5, (file, scheme, text)


def test_under_a_sub_path_sorting_and_filters_survive_back_and_reload(site, visit):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.parents[1])) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            page = visit(f"http://127.0.0.1:{server.server_port}/sub%20path/board", "")
            page.get_by_role("link", name="Tones", exact=True).first.click()
            page.get_by_role("button", name="Time").dblclick()
            page.get_by_placeholder("Filter methods").fill("noisy")
            assert entries(page) == ["3.0", "0.0", "9.0"]
            page.get_by_role("link", name="noisy", exact=True).first.click()
            page.wait_for_url("**/results/*")
            assert page.locator("h1").inner_text() == "noisy on Tones"
            for come_back in (page.go_back, page.reload):
                come_back()
                assert entries(page) == ["3.0", "0.0", "9.0"]
                assert page.get_by_placeholder("Filter methods").input_value() == "noisy"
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
    page.keyboard.press("Tab")
    page.keyboard.type("NOISY .0")
    assert entries(page) == ["0.0", "3.0", "9.0"]
    assert page.locator("output").first.inner_text() == "3 of 8"
    page.get_by_role("button", name="RMSE").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert entries(page) == ["3.0", "0.0", "9.0"]


def test_it_reads_without_javascript(site, visit):
    page = visit(site.as_uri(), "tasks/tones.html", java_script_enabled=False)
    assert entries(page) == ["0.0", "1.0", "3.0", "9.0"]
    assert page.locator("tbody svg.strip .interval").count() == 4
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
