"""A proxy on loopback, in front of a test's own server, that drops, delays and cuts chosen replies."""

import contextlib
import http.client
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_OWN_HEADERS = ("connection", "keep-alive", "transfer-encoding", "content-length")


@dataclass
class Fault:
    """What happens to requests that match `pattern`, such as "POST .*/issues$". Line two is the body.

    refuse: the request never reaches the server. drop: it does, and no reply comes back.
    cut: half of the reply comes back. delay: the reply waits until `release` is set.
    fail: the request is answered with status 500 in the server's place.
    A function is given the reply's body and returns another.
    """

    how: object
    pattern: str
    times: float
    hits: int = 0
    release: threading.Event = field(default_factory=threading.Event)


class Proxy(ThreadingHTTPServer):
    """`with Proxy(server.url) as proxy:` serves at `proxy.url`. WebSockets are not passed on."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = urlsplit(target).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = []
        self._choosing = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.mend()
        self.shutdown()
        self.server_close()

    def spoil(self, how, pattern="", times=float("inf")):
        self.faults.append(fault := Fault(how, pattern, times))
        return fault

    def mend(self):
        faults, self.faults = self.faults, []
        for fault in faults:
            fault.release.set()

    def fault_for(self, request):
        with self._choosing:
            for fault in self.faults:
                if fault.hits < fault.times and re.search(fault.pattern, request, re.M):
                    fault.hits += 1
                    return fault
        return Fault(None, "", 0)


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault_for(f"{self.command} {self.path}\n{body.decode(errors='replace')}")
        if fault.how == "refuse" or self.headers.get("Upgrade"):
            return
        if fault.how == "fail":
            self.send_response_only(500)
            self.end_headers()
            return
        with contextlib.closing(http.client.HTTPConnection(self.server.target)) as upstream:
            upstream.request(self.command, self.path, body, {**self.headers, "Accept-Encoding": "identity"})
            reply = upstream.getresponse()
            content = fault.how(reply.read()) if callable(fault.how) else reply.read()
        if fault.how == "drop":
            return
        if fault.how == "delay":
            fault.release.wait()
        with contextlib.suppress(ConnectionError):
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in _OWN_HEADERS:
                    self.send_header(name, value)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault.how == "cut" else content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = relay
