"""Headless Chromium, with nothing of its own to fetch."""

import os
from contextlib import contextmanager

from tests.support.tools import system_tool

_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@contextmanager
def chromium(profile):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = system_tool("chromium", "chromium")
    flags = [
        "--headless",
        *_QUIET.split(),
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={profile}",
    ]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(system_tool("chromedriver", "chromium-driver"))) as browser:
        yield browser
