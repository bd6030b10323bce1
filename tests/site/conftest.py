"""The built site, served on loopback and opened in Chromium."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)  # a busy machine can take longer than the default 5 s


@pytest.fixture(scope="session")
def address(site):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "these tests need chromium on the path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def on_real_data(site):
    if (site / "data-source.txt").read_text() != "real\n":
        pytest.skip("the book was built on simulated data")


@pytest.fixture
def visit(browser, address):
    """Open a page. Afterwards, fail on any console error, failed request or other host."""
    problems, contexts = [], []

    def guard(route):
        problems.append(f"request to {route.request.url}")
        route.abort()

    def visit(name, width=1280, theme="light"):
        context = browser.new_context(viewport={"width": width, "height": 800}, color_scheme=theme)
        contexts.append(context)
        context.route(lambda url: not url.startswith(address), guard)
        page = context.new_page()
        page.on("console", lambda m: m.type == "error" and problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("response", lambda r: r.status >= 400 and problems.append(r.url))
        page.goto(f"{address}/{name}")
        if page.locator("script[src*='book.js']").count():  # which says when all is in place
            page.wait_for_selector("html[data-settled]", state="attached")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []
