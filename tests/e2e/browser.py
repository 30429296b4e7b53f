"""Drives headless Chromium through the DevTools protocol on a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")


class Browser:
    def __init__(self, profile):
        commands_out, self.commands = os.pipe()
        self.replies, replies_in = os.pipe()

        def move_pipes_to_3_and_4():
            for number, pipe in enumerate([fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands_out, replies_in)]):
                os.dup2(pipe, 3 + number)

        # Its sandbox does not start as root, which is how containers run.
        self.process = subprocess.Popen(
            [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
             "--remote-debugging-pipe", "--disable-background-networking", "--disable-component-update",
             "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"],
            preexec_fn=move_pipes_to_3_and_4, close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands_out)
        os.close(replies_in)
        self.unread = b""
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        os.close(self.commands)
        os.close(self.replies)
        self.process.wait(60)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], 300)[0], "Chromium does not answer"
            chunk = os.read(self.replies, 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        os.write(self.commands, json.dumps({"id": 1, "method": method, "params": parameters, **self.session}).encode()
                 + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, path):
        self.load(path)
        self.settle()

    def load(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True,
                          userGesture=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        """Waits until every section is drawn, and fails if the page threw or logged an error."""
        self.evaluate("""(async () => {
            const frame = () => new Promise(requestAnimationFrame);
            for (let waited = 0; document.body.ariaBusy === "true" && waited < 1000; ++waited) await frame();
            await frame();
            await frame();
        })()""")
        errors = self.seen("Runtime.exceptionThrown") + [
            logged for logged in self.seen("Log.entryAdded") if logged["entry"]["level"] == "error"]
        assert not errors, errors

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)")

    def table(self, section, part="tbody"):
        """The rows that are on the screen, each by its columns' headers."""
        rows = self.evaluate(f"[...document.querySelectorAll('#{section} {part} tr')]"
                             ".map(row => [...row.cells].map(cell => cell.textContent))")
        headers = self.texts(f"#{section} th")
        return [dict(zip(headers, row)) for row in rows]

    def click(self, selector, text=""):
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find(node => node.textContent.startsWith({json.dumps(text)})).click()")
        self.settle()

    def choose(self, name, text):
        self.evaluate(f"""(menu => {{
            [...menu.options].find(option => option.text.startsWith({json.dumps(text)})).selected = true;
            menu.dispatchEvent(new Event("change"));
        }})(document.querySelector('select[name="{name}"]'))""")
        self.settle()

    def search(self, words):
        self.evaluate("document.querySelector('#filters input').select()")
        self.call("Input.insertText", text=words)
        self.settle()

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
