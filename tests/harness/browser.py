"""Chromium and Firefox, driven through WebDriver BiDi."""

import base64
import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.network import connect, free_port, http
from harness.waiting import DEADLINE, wait_for

websocket = pytest.importorskip("websocket", reason="websocket-client is not installed")

TAB, ENTER, ESCAPE, UP, DOWN = "\ue004", "\ue007", "\ue00c", "\ue013", "\ue015"

# Without these, the browsers call home.
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-sync", "--disable-background-networking", "--no-proxy-server",
                  "--disable-component-update", "--disable-dev-shm-usage",
                  "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, "
                  "EXCLUDE 127.0.0.1"]
FIREFOX_PREFERENCES = {"network.dns.forceResolve": "127.0.0.1", "network.proxy.type": 0,
                       "services.settings.server": "data:,", "fission.autostart": False,
                       "dom.ipc.processPrelaunch.enabled": False}
REPORT_BREACHES = """() => addEventListener("securitypolicyviolation",
    (event) => console.error(`against the policy: ${event.violatedDirective}`))"""
# The page may shift before the mouse arrives. A click that misses is void.
AIM = """(element) => {
    window.wasHit = false;
    addEventListener("click", (event) => {
        window.wasHit = element.contains(event.target);
        if (!window.wasHit) { event.preventDefault(); event.stopPropagation(); }
    }, {capture: true, once: true});
    element.scrollIntoView({block: "center"});
    return element.getClientRects()[0].toJSON();
}"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@contextlib.contextmanager
def serving(port, folder, *command):
    def is_listening():
        with contextlib.suppress(ConnectionRefusedError), connect(port):
            return True

    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "UTC", "LANG": "C.UTF-8"}
    with subprocess.Popen(command, env=environment, start_new_session=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(is_listening, f"{command[0]} to listen")
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def chromium(folder):
    port = free_port()
    options = {"binary": program("chromium"),
               "args": [*CHROMIUM_FLAGS, f"--user-data-dir={folder}",
                        *(["--no-sandbox"] if os.geteuid() == 0 else [])]}
    with serving(port, folder, program("chromedriver"), f"--port={port}"):
        session = http(port, "POST", "/session", {"capabilities": {"alwaysMatch": {
            "webSocketUrl": True, "acceptInsecureCerts": True, "goog:chromeOptions": options}}})
        assert session.status == 200, session.text
        yield Browser("chromium", session.json["value"]["capabilities"]["webSocketUrl"])


@contextlib.contextmanager
def firefox(folder):
    port = free_port()
    Path(folder, "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n'
        for name, value in FIREFOX_PREFERENCES.items()))
    with serving(port, folder, program("firefox-esr", "firefox"), "--headless", "--no-remote",
                 "--profile", folder, f"--remote-debugging-port={port}"):
        browser = Browser("firefox", f"ws://127.0.0.1:{port}/session")
        browser.send("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        yield browser


class Browser:
    def __init__(self, name, address):
        self.name = name
        self.errors = []  # of scripts, and breaches of the Content-Security-Policy
        self._ids = itertools.count(1)
        self._socket = websocket.create_connection(
            address, DEADLINE, suppress_origin=True, http_no_proxy=["*"])

    def send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != id:
            if message.get("method") == "log.entryAdded" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", f"{method}: {message['message']}"
        return message["result"]


class Page:
    """The browser's one tab. Elements are named by CSS selectors."""

    def __init__(self, browser):
        self.browser = browser
        self.context = browser.send("browsingContext.getTree")["contexts"][0]["context"]
        self._preloaded = []
        browser.send("session.subscribe", events=["log.entryAdded"], contexts=[self.context])
        self._add_script(REPORT_BREACHES)

    def _add_script(self, function):
        """To this tab alone, since another may hold one of the browser's own pages."""
        return self.browser.send("script.addPreloadScript", functionDeclaration=function,
                                 contexts=[self.context])

    def send(self, method, **params):
        return self.browser.send(method, context=self.context, **params)

    def preload(self, function):
        """Runs before each page's own scripts, until the next reset()."""
        self._preloaded.append(self._add_script(function))

    def reset(self):
        """Returns the errors since the last reset."""
        self.visit("about:blank")
        while self._preloaded:
            self.browser.send("script.removePreloadScript", **self._preloaded.pop())
        errors, self.browser.errors = self.browser.errors, []
        return errors

    def resize(self, width, height=900):
        self.send("browsingContext.setViewport", viewport={"width": width, "height": height})

    def visit(self, url):
        self.send("browsingContext.navigate", url=url, wait="complete")

    def open(self, url, token=None):
        """Shows the status page, signed in if a token is given."""
        address, _, job = url.partition("#")
        self.visit(address if token else url)
        if token:
            self.wait_for("#sign-in, [name=sign-in]")
            if not self.texts("#sign-in"):
                self.click("[name=sign-in]")
            self.press(token, ENTER)
            self.wait_for("[name=sign-out]")
        if token and job:
            self.evaluate(f"location.hash = {json.dumps(job)}")
        self.wait_for("#timeline tbody th")

    @contextlib.contextmanager
    def in_background(self):
        other = self.browser.send("browsingContext.create", type="tab")
        try:
            wait_for(lambda: self.evaluate("document.hidden"))
            yield
        finally:
            self.browser.send("browsingContext.close", context=other["context"])
            self.send("browsingContext.activate")

    @property
    def title(self):
        return self.evaluate("document.title")

    @property
    def focused(self):
        return self.evaluate("document.activeElement.textContent")

    def evaluate(self, expression):
        reply = self.browser.send(
            "script.evaluate", target={"context": self.context}, awaitPromise=True,
            expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()")
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def each(self, selector, expression):
        """The expression's value for each visible element `e` that matches, the `i`th."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             f".filter((e) => e.checkVisibility()).map((e, i) => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def wait_for(self, selector, words=""):
        """Returns the text of what matches, once there is some that holds these words."""
        with contextlib.suppress(AssertionError):
            return wait_for(lambda: words in (text := self.text(selector)) and text)
        raise AssertionError(f"no {words!r} in {selector}:\n{self.each('body', 'e.innerText')[0]}")

    def press(self, *keys):
        self.send("input.performActions", actions=[{"type": "key", "id": "keys", "actions": [
            {"type": step, "value": key}
            for key in "".join(keys) for step in ("keyDown", "keyUp")]}])

    def click(self, selector, times=1):
        """Waits for an element, and clicks where the first is with the mouse."""
        def hits():
            for box in self.each(selector, f"i === 0 && ({AIM})(e)")[:1]:
                self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, times)
                return self.evaluate("window.wasHit")

        wait_for(hits, f"a click on {selector}")

    def click_at(self, x, y, times=1):
        clicks = [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")] * times
        self.send("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": [
            {"type": "pointerMove", "x": int(x), "y": int(y)}, *clicks]}])
        self.send("input.releaseActions")

    def screenshot(self, path, origin="document"):
        image = self.send("browsingContext.captureScreenshot", origin=origin)["data"]
        Path(path).write_bytes(base64.b64decode(image))
