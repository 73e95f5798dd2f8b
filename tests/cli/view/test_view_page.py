"""The viewer's page, in a real Chromium."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import CAMERA, SCENE, bands_of, mosaic, read, scene, write
from viewing import run_in_shell, viewing

webdriver = pytest.importorskip("selenium.webdriver")
from selenium.webdriver.support.ui import Select, WebDriverWait  # noqa: E402

pytestmark = pytest.mark.xdist_group("chromium")
Keys = webdriver.Keys


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, viewer):
        self.driver.get(viewer.address)
        self.wait(lambda: self.text("#command"))

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def wait(self, condition=lambda: True):
        """Waits for the condition, and then until the page has no work left."""
        moving = "return document.querySelector('.leaflet-zoom-anim, .leaflet-pan-anim')"
        WebDriverWait(self.driver, 60, 0.05).until(
            lambda _: (
                condition() and not self.driver.execute_script(moving) and not self.text("#busy")
            )
        )

    def click(self, selector, condition=lambda: True):
        self.find(selector).click()
        self.wait(condition)

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(text, Keys.TAB)
        self.wait()

    def drag(self, selector, across, down, start=(0, 0)):
        actions = webdriver.ActionChains(self.driver)
        actions.move_to_element_with_offset(self.find(selector), *start).click_and_hold()
        actions.move_by_offset(4, 0).move_by_offset(across, down)  # The first move begins a drag.
        actions.pause(0.2).release().perform()
        self.wait()

    def pointed_at(self, selector, x, y):
        """Returns the column and row that the page gives for a place, from an element's corner."""
        box = self.find(selector).rect
        self.driver.execute_script("document.getElementById('pointer').replaceChildren()")
        actions = webdriver.ActionChains(self.driver)
        actions.w3c_actions.pointer_action.move_to_location(box["x"] + x, box["y"] + y)
        actions.w3c_actions.pointer_action.source.actions[-1]["duration"] = 0
        actions.perform()
        self.wait(lambda: self.text("#pointer"))
        return [int(self.text(f"#pointer span:nth-child({i}) b")) for i in (1, 2)]

    def shows(self, path, left, right, selector="#map"):
        """Returns whether a strip of the screen holds exactly the file's pixels."""
        top, bottom = 200, 400
        column, row = self.pointed_at(selector, left, top)
        box = {name: round(value) for name, value in self.find(selector).rect.items()}
        screen = np.asarray(Image.open(io.BytesIO(self.driver.get_screenshot_as_png())))
        seen = screen[box["y"] + top : box["y"] + bottom, box["x"] + left : box["x"] + right, :3]
        wanted = read(path)[:, row : row + bottom - top, column : column + right - left]
        return (seen == np.moveaxis(wanted, 0, 2)).all()

    def copied(self):
        self.click("#copy", lambda: self.text("#copy") == "Copied")
        return self.driver.execute_async_script("navigator.clipboard.readText().then(arguments[0])")


@pytest.fixture(scope="module")
def driver():
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for word in ["headless", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server"]:
        options.add_argument(f"--{word}")
    options.add_argument("--window-size=1300,900")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as chrome:
        permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        chrome.execute_cdp_cmd("Browser.grantPermissions", {"permissions": permissions})
        yield chrome


@pytest.fixture
def page(driver):
    yield Page(driver)
    faults = [entry for entry in driver.get_log("browser") if entry["source"] != "network"]
    driver.get("about:blank")
    assert faults == []


def control(name, part=".value"):
    return f".control[data-name={name}] {part}"


def test_the_copied_command_gives_the_pixels_on_the_screen(page):
    mosaic(SCENE, "big.tif", "5000x3000", "--bands", "3,2,1")
    with viewing("denoise --noise 6", "big.tif", "--stretch", "0,255") as viewer:
        page.open(viewer)
        assert "overview of the input" in page.text("#notice")
        assert page.text("#right-label") == ""
        page.click("#zoom-in", lambda: page.text("#zoom") == "25%")
        assert "made at full size" in page.text("#notice")
        page.click("#actual", lambda: page.text("#zoom") == "100%")

        column, row = page.pointed_at("#map", 100, 100)
        page.drag("#map", -260, -140, start=(200, 100))
        assert page.pointed_at("#map", 100, 100) == [column + 260, row + 140]
        page.drag(control("strength", "[type=range]"), 40, 0)
        strength = page.find(control("strength")).get_attribute("value")
        Select(page.find("#add")).select_by_value("sharpen")
        page.wait(lambda: "sharpen" in page.text("#command"))
        page.drag("#divider", -200, 0)

        command = page.copied()
        assert float(strength) > 1.5
        recipe = f"denoise --noise 6 --strength {strength} ! sharpen"
        assert command == f"halotile run '{recipe}' big.tif big-sharpen.tif"
        run_in_shell(command)
        assert page.shows("big.tif", 20, 240)
        assert page.shows("big-sharpen.tif", 320, 900)

        page.click("[data-mode=pair]")
        assert page.shows("big.tif", 20, 440)
        assert page.shows("big-sharpen.tif", 20, 440, "#twin")
        page.drag("#twin", 80, 60)
        assert page.pointed_at("#map", 50, 90) == page.pointed_at("#twin", 50, 90)
        for path in ("big.tif", "big-sharpen.tif"):
            page.find("body").send_keys("f")
            page.wait()
            assert page.shows(path, 20, 900)


def test_a_bad_value_is_explained_beside_its_control_and_the_picture_stays(page):
    with viewing("blur --sigma 2", CAMERA) as viewer:
        page.open(viewer)
        command = page.text("#command")
        run_in_shell(command)
        page.type(control("sigma"), "-3")
        assert "--sigma -3: give a number" in page.text(control("sigma", ".error"))
        page.type("#stretch", "9,1")
        assert "give auto" in page.text("#stretch-error")
        assert page.text("#command") == command
        assert page.shows("camera-blur.tif", 520, 700)
        page.type(control("sigma"), "3")
        assert page.text(control("sigma", ".error")) == ""
        assert not page.shows("camera-blur.tif", 520, 700)


def test_controls_start_automatic_go_back_and_follow_the_method(page):
    noise = np.random.default_rng(0).normal(0, 9, scene().shape)
    with viewing("denoise ! median", write("in.tif", (scene() + noise).astype("f4"))) as viewer:
        page.open(viewer)
        automatic = page.find(control("noise")).get_attribute("value")
        assert float(automatic) == pytest.approx(9, rel=0.25)
        page.type(control("noise"), "30")
        page.type(control("strength"), "2")
        page.click(control("noise", ".reset"))
        assert page.find(control("noise")).get_attribute("value") == automatic

        Select(page.find(control("method"))).select_by_visible_text("tv")
        page.wait()
        assert float(page.find(control("weight")).get_attribute("value")) > 0
        page.click("[data-operation=median] [title='Move up']")
        assert "'median ! denoise --method tv'" in page.text("#command")
        page.click("[data-operation=denoise] [title=Remove]")
        assert page.text("#command") == "halotile median in.tif in-median.tif"


def test_keys_move_sliders_and_zoom_and_a_reload_keeps_the_recipe(page):
    with viewing("median", CAMERA) as viewer:
        page.open(viewer)
        page.find("body").send_keys("+")
        page.wait(lambda: page.text("#zoom") == "200%")
        page.find(control("size", "[type=range]")).send_keys(Keys.ARROW_RIGHT)
        page.wait()
        assert page.text("#command").startswith("halotile median --size 4 ")
        page.open(viewer)
        assert page.text("#command").startswith("halotile median --size 4 ")


def test_markup_in_a_name_and_in_metadata_stays_text(page):
    markup = "<img src=x onerror=\"document.title='run'\"><b id=made>"

    def edit(dataset):
        for band in bands_of(dataset):
            band.SetDescription(markup)
        dataset.SetProjection(f'LOCAL_CS["{markup.replace(chr(34), "")}",UNIT["metre",1]]')

    pixels = scene(3, "float32")
    pixels[2] = np.nan  # A warning then names the file.
    Path(write("in.tif", pixels, edit=edit)).rename(f"{markup}.tif")
    with viewing("edges", f"{markup}.tif") as viewer:
        page.open(viewer)
        page.type(control("sigma"), markup)
        for selector in ("#name", "#bands", "#warnings", control("sigma", ".error")):
            assert markup in page.text(selector)
        assert "<b id=made>" in page.text("#facts") and "<b id=made>" in page.text("#command")
        assert page.driver.find_elements("css selector", "img, #made") == []
        assert page.driver.title == f"{markup}.tif \N{EN DASH} halotile view"
