"""The view, in a real browser that can reach nothing but its server."""

import io
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from camplan_ros import Config, Obstruction
from camplan_ros.cli.main import camplan
from camplan_ros.tools.viewer.timeline import Keyframe, Timeline

pytest.importorskip("viser")
playwright = pytest.importorskip("playwright.sync_api")

from camplan_ros.tools.viewer.page import Page  # noqa: E402

MARKUP = "<img src=x onerror=alert(1)> **{1+1}** &amp;"
FAR = np.array([551_155.0, 5_249_123.0, 1830.0])
PATIENCE = 120_000  # milliseconds; it draws with no GPU


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium, as in `apt install chromium`")
    flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def tab(browser):
    playwright.expect.set_options(timeout=PATIENCE)
    with closing(browser.new_page(viewport={"width": 800, "height": 500})) as tab:
        tab.set_default_timeout(PATIENCE)
        yield tab


def wait_for_violet(tab, *, present):
    """The colour of spheres that move, to the left of the controls."""
    for _ in range(100):
        picture = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
        red, green, blue = np.asarray(picture, int)[:, :450].transpose(2, 0, 1)
        if (np.count_nonzero((red > green + 8) & (blue > red + 8)) > 500) == present:
            return
        tab.wait_for_timeout(200)
    pytest.fail(f"violet is {'missing' if present else 'still there'}")


def test_the_slider_changes_the_picture_and_names_stay_text(tab):
    ball = np.array([[*np.add(FAR, (0, 2, 0)), 1.0, 0.1, 0, 0]])
    keyframes = [
        Keyframe(0.0, "nothing yet", FAR, 0.0, ball[:0]),
        Keyframe(2.0, MARKUP + " moves", FAR, 0.0, ball),
    ]
    requests, errors = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    with closing(Page(Timeline(MARKUP + ".bag", Config().vehicle, keyframes))) as page:
        assert page.url.startswith("http://127.0.0.1:")
        tab.goto(page.url)
        playwright.expect(tab.get_by_text("nothing yet")).to_be_visible()
        playwright.expect(tab.get_by_text(MARKUP + ".bag")).to_be_visible()
        wait_for_violet(tab, present=False)
        tab.get_by_role("slider").press("End")
        playwright.expect(tab.get_by_text(MARKUP + " moves")).to_be_visible()
        wait_for_violet(tab, present=True)
        tab.get_by_role("checkbox", name="spheres").click()
        wait_for_violet(tab, present=False)
    assert [url for url in requests if not url.startswith((page.url, "blob:", "data:"))] == []
    assert errors == []


def test_a_demo_plays_in_the_browser_until_it_is_interrupted(tab, tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    pole = "obstacles: [cylinder: {base: [1, 2, 0], radius: 0.2, height: 3}]"
    (tmp_path / "hop.yaml").write_text(f"start: [0, 0, 1.5]\ngoal: [1, 0, 1.5]\n{pole}")
    command = [sys.executable, "-m", "camplan_ros.cli.main", "demo", "hop.yaml", "--in-process", "--view"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            tab.goto(next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line))))
            tab.get_by_role("checkbox", name="play").click()
            playwright.expect(tab.get_by_text(re.compile(r"MOVING: (?!0\.0)"))).to_be_visible()
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


@pytest.mark.parametrize("command", [["demo"], ["inspect", "scan.pcd"], ["replay", "flight.bag"]])
def test_without_viser_the_cure_comes_before_any_work(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    result = CliRunner().invoke(camplan, [*command, "--view"], catch_exceptions=False)
    assert result.exit_code == 2
    assert re.fullmatch(r"Error: --view needs viser.*pip install .*viser\n", result.output)


def test_it_opens_at_a_stop_and_goes_to_another_with_its_place_marked(tab):
    def stop(time, place):
        span = place + np.array([(1, -1, 0), (1, 1, 0)])
        found = Obstruction(span.mean(axis=0), span, 2.0, "")
        return Keyframe(time, f"stopped at {time:g}", place, 0.0, np.empty((0, 7)), obstruction=found)

    def is_marked():
        red, green, blue = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"), int)[:, :450].T
        return np.count_nonzero((red > 200) & (green > 100) & (green < red - 30) & (blue < 110)) > 400

    keyframes = [
        Keyframe(0.0, "sets off", FAR, 0.0, np.empty((0, 7))),
        stop(5.0, FAR + 300),
        stop(9.0, FAR - 500),
    ]
    stops = {"1. BLOCKED": 5.0, "2. NO_PATH": 9.0}
    with closing(Page(Timeline("door", Config().vehicle, keyframes, stops=stops, opens_at=5.0))) as page:
        tab.goto(page.url)
        for time, choice in (5, "2. NO_PATH"), (9, "none"):
            playwright.expect(tab.get_by_text(f"stopped at {time}")).to_be_visible()
            assert any(tab.wait_for_timeout(200) or is_marked() for _ in range(100))
            tab.get_by_label("go to stop").first.click()
            tab.get_by_role("option", name=choice).click()
