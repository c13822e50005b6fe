"""Runs a command while a state server listens on the loopback interface."""
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

STORE = Path("../served.json")


class State(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200 if STORE.exists() else 404)
        self.end_headers()
        self.wfile.write(STORE.read_bytes() if STORE.exists() else b"")

    def do_POST(self) -> None:
        STORE.write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


server = HTTPServer(("127.0.0.1", 0), State)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}/state"
sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TF_HTTP_ADDRESS": address}))
