"""The Firefox that people have, driven through its own protocol, Marionette.

Playwright drives only a build of its own, which neither Debian nor conda-forge has.
"""

import contextlib
import json
import socket
import subprocess
import time

from browser.tabs import PATIENCE_MS, program

PREFERENCES = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,  # with no proxy either, it reaches only the page's server
    "network.proxy.type": 0,
    "ui.prefersReducedMotion": 1,  # or a click could miss a card that is gliding
    "dom.ipc.processPrelaunch.enabled": False,  # fewer processes start sooner
    "fission.autostart": False,
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()  # its greeting
        self.ask("NewSession", timeouts={"implicit": PATIENCE_MS, "script": PATIENCE_MS})
        self.ask("SetWindowRect", width=1280, height=880)

    def ask(self, command, **given):
        message = json.dumps([0, 0, f"WebDriver:{command}", given]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        *_, error, answer = self._read()
        assert not error, error
        return answer.get("value")

    def evaluate(self, function):
        return self.ask("ExecuteScript", script=f"return ({function})()", args=[])

    def click(self, selector):
        self.ask("ElementClick", id=self._find(selector))

    def type(self, selector, keys):
        self.ask("ElementSendKeys", id=self._find(selector), text=keys)

    def _find(self, selector):
        (element,) = self.ask("FindElement", using="css selector", value=selector).values()
        return element

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))


@contextlib.contextmanager
def running_firefox(profile):
    lines = (f'user_pref("{key}", {json.dumps(value)});' for key, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    path = program("OLDMAID_FIREFOX", "firefox", "firefox-esr")
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            address = "127.0.0.1", _port(profile / "MarionetteActivePort", process)
            with socket.create_connection(address, 60) as line, line.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()


def _port(file, process):
    deadline = time.monotonic() + 60
    while not (file.exists() and file.read_text()):
        assert process.poll() is None, "Firefox stopped as it started"
        assert time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.05)
    return int(file.read_text())
