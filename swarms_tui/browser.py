"""Handing a link to the desktop. `webbrowser` would start a text browser on top of the app."""

import os
import shutil
import subprocess
import sys
import threading


def open_link(url: str) -> bool:
    """False if there is no desktop to open it on, as over SSH."""
    if sys.platform == "win32":
        os.startfile(url)
        return True
    if sys.platform == "darwin":
        opener, has_desktop = shutil.which("open"), "SSH_CONNECTION" not in os.environ
    else:
        opener = shutil.which("xdg-open")
        has_desktop = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if not (opener and has_desktop):
        return False
    # In a session of its own, whatever it starts has no terminal to take over.
    nowhere = subprocess.DEVNULL
    child = subprocess.Popen(
        [opener, url], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    )
    threading.Thread(target=child.wait, daemon=True).start()
    return True
