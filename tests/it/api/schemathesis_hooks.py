"""Gives Schemathesis's requests credentials, signatures and ids that exist, so that they reach the handlers."""

import hashlib
import hmac
import json
import os
from collections import Counter
from typing import Any

import requests
import schemathesis

CALLER: dict[str, Any] = json.loads(os.environ["CALLER"])
calls: Counter[str] = Counter()


def authenticate(request: requests.PreparedRequest) -> requests.PreparedRequest:
    if request.path_url.startswith("/api/pix/v2/"):
        request.headers["Authorization"] = f"Bearer {CALLER['pix_token']}"
        return request
    if not request.path_url.startswith("/api/external/"):
        request.headers["Authorization"] = f"Bearer {CALLER['token']}"
        return request
    secret: str = CALLER["client_secret"]
    body = request.body.encode() if isinstance(request.body, str) else request.body or b""
    request.headers["Authorization"] = f"ApiKey {CALLER['client_id']}:{secret}"
    request.headers["hmac"] = hmac.new(secret.encode(), body, hashlib.sha512).hexdigest()
    return request


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, Any]) -> None:
    kwargs["auth"] = authenticate
    path, label = case.operation.path, case.operation.label
    calls[label] += 1
    # Later requests need the webhook to exist, and the account to be active.
    destructive = case.method == "DELETE" and "/webhooks/" in path or label == "PATCH /api/admin/accounts/{account_id}"
    if destructive or calls[label] % 4 == 0:
        return
    if "account_id" in case.path_parameters:
        case.path_parameters["account_id"] = CALLER["account_id"]
    for kind in ("webhooks", "deliveries", "replays"):
        if f"/{kind}/{{id}}" in path:
            case.path_parameters["id"] = CALLER[kind]
