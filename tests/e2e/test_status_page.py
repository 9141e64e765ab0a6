"""The status page, in a real browser."""

import os
import shutil

import pytest

from harness import free_port, http, wait_for

webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
Keys = webdriver.Keys

# Without these, Chromium calls home.
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--window-size=1280,900")
TOKEN = "0123456789abcdef0123456789abcdef"
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
CHAIN = """
    [job orders]
    connector = orders
    schedule = 0 0 29 2 *

    [job billing]
    connector = billing
    after = orders

    [job models]
    command = /bin/true
    after = orders, billing
"""


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, url):
        self.browser.get(url)
        wait_for(lambda: self.texts("#timeline tbody th"))

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, selector):
        self.browser.find_element("css selector", selector).click()

    def background(self, scheme):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        return self.browser.execute_script("return getComputedStyle(document.body).backgroundColor")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}",
                 *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    with webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(driver)) as it:
        yield it


@pytest.fixture
def page(browser, syncrond):
    """The test fails on any error of a script, or breach of the Content-Security-Policy."""
    yield Page(browser)
    browser.get("about:blank")
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture
def listening(syncrond):
    """Starts a daemon with an [http] listener, whose address is its `url`."""
    def start(text):
        port = free_port()
        daemon = syncrond(f"{text}\n[http]\nlisten = {port}\ntoken_file = token",
                          files={"token": TOKEN})
        daemon.port, daemon.url = port, f"http://127.0.0.1:{port}/"
        return daemon

    return start


def test_a_failure_and_its_repair_show_as_they_happen(fivetran, listening, page):
    fivetran.add("orders", outcome=["failed", "succeeded"], failure=MARKUP, duration=[None, 0.05])
    fivetran.add("billing")
    daemon = listening(CHAIN)
    page.open(daemon.url)
    assert page.text("#attention").startswith("Nothing")
    assert page.texts("#chains .name") == ["orders", "billing", "models"]
    assert page.background("light") != page.background("dark")

    daemon.request("orders")
    wait_for(lambda: page.texts("#chains .busy .name") == ["orders"])
    wait_for(lambda: fivetran.connectors["orders"].syncing)
    fivetran.finish("orders")
    wait_for(lambda: page.texts("#chains .warning .name") == ["billing", "models"])
    notice, = page.texts("#attention li")
    assert notice.startswith("ordersfailed") and MARKUP in notice
    assert "Skipped because of it: billing, models" in notice
    assert page.browser.title == "(3) Syncron"

    page.click("#timeline [href='#models']")
    wait_for(lambda: page.texts("#job pre") == ["syncronctl run orders"])
    assert MARKUP in page.text("#job") and page.texts("main img, #job img, b") == []

    daemon.request("orders", awaited=True)
    wait_for(lambda: page.texts("#job tbody .state") == ["succeeded", "skipped"])
    wait_for(lambda: page.texts("#timeline .state") == ["succeeded"] * 3)
    assert MARKUP in page.text("#timeline rect.bad title")
    assert page.text("#attention").startswith("Nothing")
    assert "of 20,000" in page.text("#accounts")


def test_it_says_when_the_daemon_is_gone_and_recovers(listening, page):
    daemon = listening("[job a]\ncommand = /bin/true")
    page.open(daemon.url + "#gone")
    wait_for(lambda: "unknown job 'gone'" in page.text("#job"))
    daemon.stop()
    wait_for(lambda: "does not answer" in page.text("#lost"))

    daemon.configure(daemon.config.read_text() + "[job b]\ncommand = /bin/true")
    daemon.start()
    daemon.post("/v1/hold", {"all": True, "reason": "upgrade"})
    wait_for(lambda: "upgrade" in page.text("#attention"))
    assert page.text("#lost") == "" and page.texts("#timeline tbody th") == ["a", "b"]


def test_the_token_serves_as_the_browsers_password(listening, page):
    daemon = listening("[job a]\ncommand = /bin/true")
    # To the browser this name is loopback, and to the daemon a foreign one.
    assert http(daemon.port, "GET", "/", headers={"Host": "status.localhost"}).status in (401, 403)
    page.open(f"http://anyone:{TOKEN}@status.localhost:{daemon.port}/")
    daemon.request("a")
    wait_for(lambda: page.texts("#timeline rect.good"))


def test_a_thousand_jobs_by_keyboard(listening, page):
    daemon = listening("".join(
        f"[job j{i:03}]\ncommand = /bin/true\n"
        + (f"after = j{i - 1:03}\n" if i % 100 else "schedule = @every 5h\n") for i in range(1000)))
    page.open(daemon.url)
    assert page.text("#range") == "1–40 of 1,000"
    assert page.text("#chains figcaption").startswith("60 of this chain's 100 jobs")
    wait_for(lambda: page.texts("#timeline rect.coming"))
    page.click("#next")
    assert page.texts("#timeline tbody th")[0] == "j040"

    page.press("/", "J99", Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB)
    assert page.text("#range") == "1–10 of 10" and page.text(":focus") == "j991"
    daemon.post("/v1/hold", {"jobs": ["j991"]})
    wait_for(lambda: page.texts("#timeline .warning") == ["held"])
    page.press(Keys.ENTER)
    wait_for(lambda: "Afterj990" in page.text("dialog[open]"))
    assert page.browser.current_url.endswith("#j991")
    page.press(Keys.ESCAPE)
    wait_for(lambda: page.browser.current_url == daemon.url)
    assert page.texts("dialog[open]") == [] and page.text(":focus") == "j991"
