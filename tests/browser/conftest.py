import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from browser.tabs import ALIKE, HURRY, LONG, PATIENCE_MS, SWEPT, WAIT_FOR_READY, Tab, program
from oldmaid_agents.shipped import FOLDER
from oldmaid_training.serve_speed import serving

# This list replaces Playwright's. The first line keeps each window from drawing an address bar.
UNWANTED = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
    *("AimEnabled", "LensOverlay", "HttpsUpgrades", "PaintHolding", "DestroyProfileOnBrowserClose"),
)
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--disable-features={','.join(UNWANTED)}",
]
# Few tests look at pixels, and painting them in software is half of the page's work. All is still
# laid out, and takes clicks.
UNPAINTED = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("html { background: none } body, dialog, ::backdrop { opacity: 0 !important }");
  document.adoptedStyleSheets = [sheet];
}"""
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
GUESTS = "grudge", "touchy", "sleepy", "fickle", f"{LONG}fast", f"{LONG}slow", "mumbler", *ALIKE


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(playwright):
    return playwright.chromium.launch(
        executable_path=program("OLDMAID_CHROMIUM", "chromium"), args=FLAGS
    )


@pytest.fixture(scope="session")
def port():
    with serving() as port:
        yield port


@pytest.fixture(scope="session")
def lullaby(tmp_path_factory):
    """The guest called sleepy sleeps for as long as this file exists."""
    return tmp_path_factory.mktemp("guests") / "lullaby"


@pytest.fixture
def asleep(lullaby):
    """Sleepy thinks until this is called."""
    lullaby.touch()
    yield lullaby.unlink
    lullaby.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def port_with_guests(lullaby):
    runs = [lullaby.with_name(name) for name in SWEPT]
    for run in runs:
        run.mkdir()
        shutil.copy(FOLDER / "generalist.safetensors", run / "agent.safetensors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LULLABY", str(lullaby))
        patch.chdir(Path(__file__).parent)
        with serving(*(f"guests:{name}" for name in GUESTS), *map(str, runs)) as port:
            patch.undo()
            yield port


@pytest.fixture
def new_tab(browser, port):
    """Each is a browser of its own. None may throw, or ask anything of another address."""
    contexts, faults = [], []

    def open_tab(port=port, hurried=True, waits=True, painted=False, **options):
        address = f"http://127.0.0.1:{port}/"
        usual = {"reduced_motion": "reduce", "permissions": ["clipboard-read", "clipboard-write"]}
        context = browser.new_context(**DESKTOP | usual | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        for script in [UNPAINTED] * (not painted) + [HURRY] * hurried + [WAIT_FOR_READY] * waits:
            context.add_init_script(script)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        return Tab(page, address, still="reduced_motion" not in options)

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def tab(new_tab):
    return new_tab()
