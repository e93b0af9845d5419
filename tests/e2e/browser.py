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

    def open(self, web, page=""):
        """Signs in by the link, and goes to that page."""
        self.driver.get(web.link)
        self.await_text("Overview", "h1")
        if page:
            self.go(page)

    def go(self, page):
        self.driver.execute_script("location.hash = arguments[0]", f"/{page}")

    def find(self, label):
        """The link, button or field of that text or name. A dialog hides all that is behind it."""
        return wait_for(lambda: self.driver.execute_script(
            "const scope = document.querySelector('dialog') ?? document;"
            "return [...scope.querySelectorAll('a, button, input, select, textarea')].find(e =>"
            "  [e.innerText, e.name, e.ariaLabel].includes(arguments[0]) && !e.disabled &&"
            "  !e.closest('[inert]'))", label), label)

    def click(self, label):
        """It fails if something lies over it."""
        element = self.find(label)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def enter(self, name, text):
        field = self.find(name)
        if field.tag_name != "select":
            field.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE)
        field.send_keys(text)

    def value(self, name):
        return self.find(name).get_property("value")

    def download(self, label, folder):
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(folder)})
        self.click(label)
        return wait_for(lambda: [*folder.glob("*.txt"), *folder.glob("*.csv")], "a download")[0]

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network"]


@contextlib.contextmanager
def chromium(zone="UTC"):
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--no-proxy-server", "--window-size=1280,900"):
        options.add_argument(argument)
    options.accept_insecure_certs = True
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
    try:
        driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})
        yield Browser(driver)
    finally:
        with contextlib.suppress(WebDriverException):
            driver.quit()
