"""Browsers on pages that kerf-view writes, opened from file://."""
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder

BUILD = Path(os.environ["KERF_BUILD"])
SIZE = (1280, 800)
LIMIT_S = 60


def tool(name, *arguments):
    folder = BUILD / "bin" if (BUILD / "bin" / name).exists() else BUILD / "tests" / "bin"
    return subprocess.run([folder / name, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def start_chromium(scale, downloads):
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--no-sandbox", "--use-angle=swiftshader", "--enable-unsafe-swiftshader",
                 "--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                           {"width": SIZE[0], "height": SIZE[1], "deviceScaleFactor": scale, "mobile": False})
    return driver


def start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for key, value in {"webgl.force-enabled": True, "browser.download.folderList": 2, "browser.download.dir": str(downloads),
                       "browser.download.alwaysOpenPanel": False, "network.dns.disabled": True}.items():
        options.set_preference(key, value)
    driver = webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))
    driver.set_window_size(*SIZE)
    width, height = driver.execute_script("return [innerWidth, innerHeight]")
    driver.set_window_size(2 * SIZE[0] - width, 2 * SIZE[1] - height)
    return driver


class Browser:
    def __init__(self, name, folder, scale=1):
        self.name, self.folder = name, folder
        self.driver = start_chromium(scale, folder) if name == "chromium" else start_firefox(folder)

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def wait(self, condition):
        deadline = time.monotonic() + LIMIT_S
        while not (result := condition()):
            assert time.monotonic() < deadline, self.script("return document.body.innerText")
            time.sleep(0.02)
        return result

    def settle(self):
        """Until it has nothing to do, and has stopped drawing."""
        def is_quiet():
            before = self.script("return kerf.frames")
            time.sleep(0.25)
            return self.script("return kerf.settled && kerf.frames") == before > 0
        self.wait(is_quiet)

    def write(self, *arguments):
        page = self.folder / "page.html"
        tool("kerf-view", "-f", "--html", page, *arguments)
        return page

    def open(self, *arguments):
        self.driver.get(self.write(*arguments).as_uri())
        self.settle()

    def screen(self):
        return self.driver.execute_async_script("kerf.read().then(arguments[0])")

    def texts(self):
        return [shown["text"] for shown in self.screen()]

    def shows(self, part):
        return any(part in text for text in self.texts())

    def point(self, text):
        shown = next((one for one in self.screen() if one["text"] == text), None)
        assert shown, (text, self.texts())
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(round(shown["x"]), round(shown["y"]))
        actions.perform()
        self.settle()
        return actions

    def click(self, text, how="click"):
        actions = self.point(text)
        getattr(actions.pointer_action, how)()
        actions.perform()
        self.settle()

    def keys(self, keys, holding=None):
        actions = webdriver.ActionChains(self.driver)
        (actions.key_down(holding).send_keys(keys).key_up(holding) if holding else actions.send_keys(keys)).perform()
        self.settle()

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]


def browser_fixture(name, folder, scale=1):
    browser = Browser(name, folder, scale)
    yield browser
    browser.driver.quit()


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, tmp_path):
    yield from browser_fixture(request.param, tmp_path)


@pytest.fixture
def chromium(request, tmp_path):
    yield from browser_fixture("chromium", tmp_path, getattr(request, "param", 1))
