"""Uses reports in headless Chromium, offline: browse.py RACE_FOLDER PODS_FOLDER FLOOD_FOLDER SCREENSHOTS."""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"]
MARKUP = "</style></pre><script>document.title = 'taken'</script><img src=x onerror=alert(1)>"
MOST_TABS = 200
MOST_ROWS_LAID_OUT = 1000


def tab_to(page: Page, target: Locator) -> None:
    for _ in range(MOST_TABS):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"the keyboard does not reach {target}")


def brightness(page: Page, style: str) -> float:
    colour: str = page.evaluate("style => getComputedStyle(document.body)[style]", style)
    return sum(int(part) for part in colour.removeprefix("rgb(").removesuffix(")").split(",")) / 765


def middle(element: Locator) -> float:
    box = element.bounding_box()
    assert box, f"{element} is not shown"
    return box["x"] + box["width"] / 2


def check_the_race(page: Page, screenshots: Path) -> None:
    expect(page.locator(".sentence")).to_contain_text("only rendered files leave Draft")
    expect(page.locator(".command")).to_contain_text("shakedown replay shakedown-out/")
    expect(page.locator(".row.fault").first).to_be_visible()
    lanes = [page.locator(".heads").get_by_text(name, exact=True) for name in ("packages", "API server")]
    assert abs(middle(page.locator(".row.violation i")) - sum(map(middle, lanes)) / 2) < 2

    page.screenshot(path=screenshots / "race.png", full_page=True)
    assert brightness(page, "color") < 0.3 and brightness(page, "backgroundColor") > 0.7
    page.emulate_media(color_scheme="dark")
    assert brightness(page, "color") > 0.7 and brightness(page, "backgroundColor") < 0.3

    notice = page.locator(".row.notice:not(.routine)").last
    expect(notice).to_be_hidden()
    tab_to(page, page.get_by_label("watch events"))
    page.keyboard.press("Space")
    expect(notice).to_be_visible()
    write = page.locator("details:has(> .row.fault)").first
    expect(write.locator("ins").first).to_be_hidden()
    tab_to(page, write.locator("summary").first)
    page.keyboard.press("Enter")
    expect(write.locator("ins").first).to_be_visible()
    page.screenshot(path=screenshots / "race-dark.png", full_page=True)

    page.set_viewport_size({"width": 600, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= 600
    page.screenshot(path=screenshots / "race-narrow.png", full_page=True)


def check_the_pods(page: Page, screenshots: Path) -> None:
    routine = page.locator(".row.write.routine").last
    expect(routine).to_be_hidden()
    page.screenshot(path=screenshots / "pods.png", full_page=True)
    page.get_by_label("built-in controllers").check()
    expect(routine).to_be_visible()


def check_the_flood(page: Page, screenshots: Path) -> None:
    rows = page.locator(".row").count()
    laid_out = page.locator(".row").evaluate_all(
        "rows => rows.filter(row => row.checkVisibility({contentVisibilityAuto: true})).length"
    )
    print(f"{rows} events, of which {laid_out} are laid out")
    assert rows > 10_000 and laid_out < MOST_ROWS_LAID_OUT

    assert page.locator("script, img, marquee, u").count() == 0
    assert page.title() == "shakedown: 1 finding"
    tab_to(page, page.locator("a.violation"))
    page.keyboard.press("Enter")
    expect(page.locator(".row.violation")).to_be_in_viewport()
    expect(page.locator(".heads")).to_be_in_viewport()
    expect(page.locator(".row.log").last).to_contain_text(MARKUP)
    write = page.locator("details:has(> .row.write)").nth(-2)
    write.locator("summary").click()
    expect(write.locator("ins")).to_contain_text(MARKUP)
    page.screenshot(path=screenshots / "flood.png")


def visit(browser: Browser, folder: Path, check: Callable[[Page, Path], None], screenshots: Path) -> None:
    assert len(ElementTree.parse(folder / "junit.xml").findall("testsuite/testcase/failure")) == 1
    page = browser.new_page(offline=True, viewport={"width": 1280, "height": 900})
    heard: list[str] = []
    page.on("request", lambda request: heard.append(request.url))
    page.on("console", lambda message: heard.append(message.text))
    url, began = (folder / "report.html").as_uri(), time.monotonic()
    page.goto(url)
    print(f"{folder.name}: loaded in {time.monotonic() - began:.2f} s")
    check(page, screenshots)
    assert heard == [url], heard
    page.close()


def main(race: Path, pods: Path, flood: Path, screenshots: Path) -> None:
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("install Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        visit(browser, race, check_the_race, screenshots)
        visit(browser, pods, check_the_pods, screenshots)
        visit(browser, flood, check_the_flood, screenshots)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
