"""`halotile view` in a headless Chromium, which runs on the same cores."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.denoising import ROOT
from bench.files import make_mosaic
from bench.harness import Row, Setup, output_of

SIDE = 16384
PANNING_SECONDS = 600
PANNING_MEMORY = "1G"
# The picture then has 1920 x 1080 pixels.
WINDOW = {"width": 2280, "height": 1162, "deviceScaleFactor": 1, "mobile": False}

FIRST_PICTURE = """
const done = arguments[0];
(function look() {
  document.querySelector('.leaflet-tile-loaded') ? done() : setTimeout(look, 2);
})();
"""
IDLE = """
const done = arguments[0];
(function look() {
  const text = (id) => document.getElementById(id).textContent;
  !text('command') || text('busy') ? setTimeout(look, 2) : done();
})();
"""
# Returns the milliseconds from a move of the slider to the first and the last tile that is drawn.
MOVE_SLIDER = """
const [notch, done] = arguments;
const slider = document.querySelector('.control[data-name=strength] [type=range]');
const times = [];
const observer = new MutationObserver(() => times.push(performance.now() - start));
const pane = document.querySelector('#map .leaflet-after-pane');
observer.observe(pane, {subtree: true, attributeFilter: ['data-row']});
const start = performance.now();
slider.value = notch;
slider.dispatchEvent(new Event('input'));
(function look() {
  if (!times.length || document.getElementById('busy').textContent) return setTimeout(look, 2);
  observer.disconnect();
  done([times[0], times.at(-1)]);
})();
"""


def chromium() -> Any:
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for word in ["headless", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server"]:
        options.add_argument(f"--{word}")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    driver = webdriver.Chrome(service=service, options=options)
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", WINDOW)
    driver.set_script_timeout(300)
    return driver


@contextmanager
def viewing(setup: Setup, driver: Any, image: Path, *options: str) -> Iterator[int]:
    """Opens the page, and gives the viewer's process number once there is a picture."""
    command = ["halotile", "view", "denoise", str(image), "--device", setup.device, *options]
    quietly = ["--no-browser", "--quiet"]
    with subprocess.Popen([*command, *quietly], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            driver.get(process.stdout.readline())
            driver.execute_async_script(FIRST_PICTURE)
            yield process.pid
        finally:
            driver.get("about:blank")
            process.terminate()


def noisy_mosaic(setup: Setup) -> Path:
    return make_mosaic(setup, "viewed.tif", str(SIDE), "--noise", "100")


def time_viewing(setup: Setup) -> Iterator[Row]:
    """The mosaic has no overviews. The peer makes the same small picture."""
    image = noisy_mosaic(setup)
    with chromium() as driver:
        seconds = []
        for _ in range(setup.runs):
            start = time.perf_counter()
            with viewing(setup, driver, image):
                seconds.append(time.perf_counter() - start)
        yield Row("first picture", "halotile", statistics.median(seconds))
        start = time.perf_counter()
        small = ["-outsize", "512", "512", "-scale", "-ot", "Byte", "-q"]
        threads = ["--config", "GDAL_NUM_THREADS", "ALL_CPUS"]
        output_of(["gdal_translate", image, setup.folder / "small.png", *small, *threads])
        yield Row("first picture", "gdal_translate", time.perf_counter() - start)

        scene = replace(setup, scene=ROOT / "datasets/L7_ETMs.tif")
        colour = make_mosaic(scene, "colour.tif", str(SIDE // 2), "--noise", "3", bands="3,2,1")
        for name, path in [("grey", image), ("colour", colour)]:
            with viewing(setup, driver, path):
                driver.execute_script("document.getElementById('actual').click()")
                time.sleep(1)
                driver.execute_async_script(IDLE)
                notches = range(100, 100 + 20 * (2 * setup.runs + 1), 20)
                times = [driver.execute_async_script(MOVE_SLIDER, notch) for notch in notches]
            first, last = np.median(times, 0) / 1000
            yield Row(f"first tile, {name}", "halotile", first)
            yield Row(f"full HD, {name}", "halotile", last)


def time_panning(setup: Setup) -> Iterator[Row]:
    """Drags and zooms at random, and gives the viewer's resident memory every two minutes."""
    from selenium.webdriver import ActionChains

    random = np.random.default_rng(0)
    image = noisy_mosaic(setup)
    with chromium() as driver, viewing(setup, driver, image, "--memory", PANNING_MEMORY) as pid:
        start = time.perf_counter()
        for until in range(120, PANNING_SECONDS + 1, 120):
            while time.perf_counter() - start < until:
                if random.random() < 0.2:
                    button = random.choice(["actual", "actual", "zoom-out", "zoom-out", "fit"])
                    driver.find_element("id", button).click()
                across, down = random.integers(-500, 500, 2).tolist()
                drag = ActionChains(driver, 50)
                drag.move_to_element_with_offset(driver.find_element("id", "map"), 100, 0)
                drag.click_and_hold().move_by_offset(4, 0).move_by_offset(across, down)
                drag.release().pause(random.exponential(0.4)).perform()
            status = Path(f"/proc/{pid}/status").read_text()
            now, peak = (
                1024 * int(status.split(key)[1].split()[0]) for key in ("VmRSS:", "VmHWM:")
            )
            yield Row(f"panning, {until} s", "halotile", until, now, f"peak {peak / 2**20:.0f} MiB")
