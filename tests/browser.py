"""Headless Chromium, on local files."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--virtual-time-budget=60000",
    "--window-size=1000,800",
]


def rendered(page, script, dark=False):
    """What the body of an async JavaScript function returns, once the page is laid out."""
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not chromium:
        pytest.skip("needs Chromium on the path")
    probe = (
        "<script>addEventListener('load', async () => {"
        f"const result = await (async () => {{{script}}})();"
        "document.documentElement.dataset.result = JSON.stringify(result)"
        "})</script>"
    )
    flags = [*FLAGS, f"--blink-settings=preferredColorScheme={0 if dark else 1}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root without it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder) / "page.html"
        copy.write_bytes(Path(page).read_bytes() + probe.encode())
        command = [chromium, *flags, f"--user-data-dir={folder}/profile", "--dump-dom"]
        done = subprocess.run(
            [*command, copy.as_uri()], capture_output=True, check=True, timeout=300
        )
    result = re.search('<html[^>]* data-result="([^"]*)"', done.stdout.decode())
    assert result, f"the script gave nothing: {done.stderr.decode()[-2000:]}"
    return json.loads(html.unescape(result[1]))
