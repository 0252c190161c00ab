"""Drives headless Chromium through its DevTools pipe, with real mouse and key events."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


class Chromium:
    def __init__(self, width=1440, height=900):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = (
            "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --remote-debugging-pipe "
            "--disable-background-networking --disable-component-update --no-proxy-server"
        ).split()
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.profile.name}"]
        # Chromium reads its orders from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", BROWSER, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.events, self.session, self.last_id = b"", [], {}, 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def close(self):
        self.process.communicate(b'{"id": 0, "method": "Browser.close"}\0', timeout=60)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.process.stdout], [], [], 120)
            chunk = ready and os.read(self.process.stdout.fileno(), 1 << 20)
            if not chunk:
                raise RuntimeError("Chromium stopped answering")
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(message)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.last_id += 1
        order = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(order).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        if "error" in answer:
            raise RuntimeError(answer)
        return answer["result"]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def problems(self):
        """Console output, exceptions, dialogs, and requests for anything but the page itself."""
        requests = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return [url for url in requests[1:] if not url.startswith("data:")] + self.seen(
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        )

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(answer)
        return answer["result"].get("value")

    def texts(self, selector):
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.filter(e => e.checkVisibility()).map(e => e.textContent)")

    def box(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        return self.evaluate(f"{element}.getBoundingClientRect().toJSON()")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click(self, selector):
        self.evaluate(
            f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'nearest'}})"
        )
        box = self.box(selector)
        for kind in "mousePressed", "mouseReleased":
            x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            self.mouse(kind, x, y, button="left", clickCount=1)

    def press(self, key):
        code = {"Tab": 9, "ArrowRight": 39, "ArrowDown": 40}.get(key, 0)
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    def screenshot(self):
        self.evaluate("new Promise(requestAnimationFrame)")
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
