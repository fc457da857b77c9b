import shutil
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1366, "height": 650})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def test_a_replay_is_watched_corrected_and_exported_on_the_page(page, start, log, tmp_path):
    (log / "gps.nmea").rename(log / f"{MARKUP}.nmea")
    chart = tmp_path / f"{MARKUP}.asc"
    chart.write_text("ncols 2\nnrows 2\nxllcenter 23\nyllcenter 35\ncellsize 1\n-900 -900\n-9 -9\n")
    client, asked, errors = start(log, token="sesame", chart=chart), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(client.console.url)
    expect(page.locator("#progress")).to_have_text("0:28 / 0:28", timeout=240_000)
    expect(page.locator("#readings")).to_contain_text("Steer, true")
    expect(page.locator("#pick")).to_contain_text("m deep")
    expect(page.locator("#lamps")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollHeight") <= 650

    page.click("#earlier")
    expect(page.locator("#latest")).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("x")
    expect(page.locator("#pick")).to_contain_text("rejected")
    with page.expect_response("**/wave?*step=-1*") as reply:
        page.click("#earlier")
    expect(page.locator("#pick")).not_to_contain_text("rejected")
    wave, box = reply.value.json(), page.locator("#wave").bounding_box()
    scale = (box["width"] - 60) / (wave["to"] - wave["from"])
    x, y = box["x"] + 48 + scale * (wave["pick"]["marks"][1] - wave["from"]), box["y"] + 20
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 0.004 * scale, y)
    page.mouse.up()
    expect(page.locator("#pick")).to_contain_text("corrected")

    page.click("#save")
    with page.expect_download() as download:
        page.get_by_role("button", name="picks.csv").click()
    picks = pd.read_csv(download.value.path())
    assert picks.tau_1r1.iloc[-2] == pytest.approx(wave["pick"]["marks"][1] + 0.004, abs=3e-4)

    page.goto(client.url)  # the token is remembered
    expect(page.locator("#readings")).to_contain_text(f"{len(picks) + 1} picked")
    page.locator("#scrub").fill("0")
    expect(page.locator("#readings")).to_contain_text("0 picked")
    page.click("#configure")
    page.fill("[name=threshold]", "99")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#settings .problem")).to_contain_text("threshold must be")

    client.console.close()
    expect(page.locator("#alert")).to_contain_text("No answer from the console")
    start(log, token="sesame", port=urlsplit(client.url).port)
    expect(page.locator("#alert")).to_be_hidden()
    assert not errors
    assert all(url.removeprefix("blob:").startswith(client.url) for url in asked)
