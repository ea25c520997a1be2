"""Headless Chromium, driven through its DevTools protocol over a pair of pipes."""
import base64
import json
import os
import select
import subprocess
from pathlib import Path

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe"]
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27}


class Browser:
    def __init__(self, program, folder):
        flags = FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else [])
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags,
             f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(60)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium hangs"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, address="", scheme="light", width=1280, height=960):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        if address:  # which alone would not load the page anew
            self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=Path(path).resolve().as_uri() + address)

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.heard("Page.loadEventFired"):
            self.receive()
        self.settle()

    def settle(self):
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def go(self, steps):
        """Back or forward."""
        self.value("new Promise(done => {addEventListener('popstate', () => done(), {once: true});"
                   f"history.go({steps})}})")

    def focus(self):
        return self.value("document.activeElement.id")

    def complaints(self):
        """Errors since the page was opened, and any request but that for the page itself."""
        return (self.heard("Runtime.exceptionThrown") + self.heard("Log.entryAdded") +
                self.heard("Network.requestWillBeSent")[1:])

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression):
        """The value of an expression in `e` for each element."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          f".map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def rows(self, selector):
        return self.each(selector, "[...e.children].map(cell => cell.textContent.trim())")

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def click(self, selector, text="", times=1):
        """With the mouse, near the corner of the first such element that starts with `text`."""
        found = self.value(
            f"(e => (e.scrollIntoView({{block: 'nearest'}}), e.getBoundingClientRect().toJSON()))("
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".find(e => e.textContent.startsWith({json.dumps(text)})))")
        for count in range(1, times + 1):
            for kind in "mousePressed", "mouseReleased":
                self.call("Input.dispatchMouseEvent", type=kind, x=found["x"] + 6, y=found["y"] + 6,
                          button="left", clickCount=count)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
