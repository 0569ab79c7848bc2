"""Firefox and WebKit as people have them, driven by the commands of WebDriver.

Playwright drives only builds of its own, which neither Debian nor conda-forge has.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from functools import partial

import httpx

from browser.tabs import PATIENCE_MS, program

PREFERENCES = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,  # with no proxy either, it reaches only the page's server
    "network.proxy.type": 0,
    "ui.prefersReducedMotion": 1,  # or a click could miss a card that is gliding
    "dom.ipc.processPrelaunch.enabled": False,  # fewer processes start sooner
    "fission.autostart": False,
}
ROUTES = {  # of each command, over HTTP
    "SetTimeouts": "timeouts",
    "SetWindowRect": "window/rect",
    "Navigate": "url",
    "Back": "back",
    "ExecuteScript": "execute/sync",
    "FindElement": "element",
    "ElementClick": "element/{id}/click",
    "ElementSendKeys": "element/{id}/value",
}


class Driver:
    """`ask` sends a command, and gives the value that it is answered with."""

    def __init__(self, ask):
        self.ask = ask
        ask("SetTimeouts", implicit=PATIENCE_MS, script=PATIENCE_MS)
        ask("SetWindowRect", width=1280, height=880)

    def evaluate(self, function):
        return self.ask("ExecuteScript", script=f"return ({function})()", args=[])

    def click(self, selector):
        self.ask("ElementClick", id=self._find(selector))

    def type(self, selector, keys):
        self.ask("ElementSendKeys", id=self._find(selector), text=keys)

    def _find(self, selector):
        (element,) = self.ask("FindElement", using="css selector", value=selector).values()
        return element


@contextlib.contextmanager
def firefox(profile):
    """It takes the commands through a protocol of its own, Marionette."""
    lines = (f'user_pref("{key}", {json.dumps(value)});' for key, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    path = program("OLDMAID_FIREFOX", "firefox", "firefox-esr")
    with _running([path, "--headless", "--marionette", "--no-remote", "--profile", profile]) as run:
        port = _once_up(run, lambda: int((profile / "MarionetteActivePort").read_text()))
        with socket.create_connection(("127.0.0.1", port), 60) as line, line.makefile("rwb") as io:
            _read_marionette(io)  # its greeting
            _ask_marionette(io, "NewSession")
            yield Driver(partial(_ask_marionette, io))


@contextlib.contextmanager
def webkit(home):
    """Safari's engine, in GTK's small browser, on a screen of its own."""
    (home / "gtk-3.0").mkdir()
    (home / "gtk-3.0/settings.ini").write_text("[Settings]\ngtk-enable-animations=0\n")
    settings = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "CACHE", "DATA")}
    settings |= {"GIO_USE_PROXY_RESOLVER": "dummy", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    screen = [program("OLDMAID_XVFB_RUN", "xvfb-run"), "--auto-servernum"]
    command = [*screen, program("OLDMAID_WEBKIT_DRIVER", "WebKitWebDriver"), f"--port={port}"]
    with (
        _running(command, env=os.environ | settings | {"TMPDIR": str(home)}) as run,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=90) as client,
    ):
        _once_up(run, lambda: client.get("/status"))
        session = _value(client.post("/session", json={"capabilities": {}}))["sessionId"]

        def ask(command, **given):
            route = ROUTES[command].format(**given)
            return _value(client.post(f"/session/{session}/{route}", json=given))

        yield Driver(ask)


@contextlib.contextmanager
def _running(command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)  # with all that it has started


def _once_up(process, look):
    deadline = time.monotonic() + 60
    while True:
        with contextlib.suppress(FileNotFoundError, ValueError, httpx.ConnectError):
            return look()
        assert process.poll() is None, f"{process.args} stopped as it started"
        assert time.monotonic() < deadline, f"{process.args} did not start"
        time.sleep(0.05)


def _value(response):
    assert response.is_success, response.text
    return response.json()["value"]


def _ask_marionette(stream, command, **given):
    message = json.dumps([0, 0, f"WebDriver:{command}", given]).encode()
    stream.write(b"%d:%b" % (len(message), message))
    stream.flush()
    *_, error, answer = _read_marionette(stream)
    assert not error, error
    return answer.get("value")


def _read_marionette(stream):
    length = b"".join(iter(lambda: stream.read(1).strip(b":"), b""))
    return json.loads(stream.read(int(length)))
