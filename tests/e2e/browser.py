"""Headless Chromium, driven by what a person sees and types."""

import contextlib

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

from cluster import wait_for


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def text(self, selector="body"):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join('\\n')",
            selector)

    def await_text(self, text, selector="body"):
        wait_for(lambda: text in self.text(selector), f'"{text}" in {selector}')

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, label):
        """To the link, button or field whose text begins so."""
        def is_there():
            self.press(Keys.TAB)
            return self.driver.execute_script(
                "const e = document.activeElement;"
                "return (e.labels?.[0] ?? e).innerText.startsWith(arguments[0])", label)
        wait_for(is_there, f"the keyboard to reach {label}")

    def choose(self, label):
        self.tab_to(label)
        self.press(Keys.ENTER)

    def type(self, label, text):
        self.tab_to(label)
        self.press(text)

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network"]


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--no-proxy-server", "--window-size=1280,900"):
        options.add_argument(argument)
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
    try:
        yield Browser(driver)
    finally:
        with contextlib.suppress(WebDriverException):
            driver.quit()
