"""Receives the standard dialect. Run: WEBHOOK_SECRET=whsec_... python3 standard_receiver.py"""

import os
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError

MAX_BODY_BYTES = 1024 * 1024

webhook = Webhook(os.environ["WEBHOOK_SECRET"])
worker = ThreadPoolExecutor(max_workers=1)

# In production, insert the id and the body into a table with a unique index, and answer after the commit.
seen: set[str] = set()
seen_lock = Lock()


def process(delivery_id: str, event: dict[str, Any]) -> None:
    """Slow work belongs here, where it cannot delay the answer."""
    print(f"processed {event['type']} {delivery_id}", flush=True)


def receive(headers: dict[str, str], body: bytes) -> HTTPStatus:
    try:
        # Checks the signature over the raw bytes, and that the timestamp is within five minutes.
        event = webhook.verify(body, headers)
    except (WebhookVerificationError, ValueError):
        return HTTPStatus.UNAUTHORIZED
    delivery_id = headers["webhook-id"]
    with seen_lock:
        is_new = delivery_id not in seen
        seen.add(delivery_id)
    if is_new:
        worker.submit(process, delivery_id, event)
    else:
        print(f"duplicate {delivery_id}", flush=True)
    return HTTPStatus.OK


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if length.isdecimal() and int(length) <= MAX_BODY_BYTES:
            headers = {name.lower(): value for name, value in self.headers.items()}
            self.send_response(receive(headers, self.rfile.read(int(length))))
        else:
            self.send_response(HTTPStatus.BAD_REQUEST)
        self.end_headers()


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "9000"))), Receiver)
    print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
