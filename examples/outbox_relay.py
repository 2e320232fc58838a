"""Publishes the rows of the table in outbox.sql. It may be killed at any moment.

It reads OUTBOX_DATABASE_URL, PIXHOOK_URL and PIXHOOK_TOKEN. If it loses its database it exits, so run it under a supervisor.
"""

import http.client
import json
import os
import sys
import time
import urllib.request
from typing import Any

import psycopg

# Even the largest events fit one request at this count.
BATCH = 30

# PostgreSQL writes each event's JSON, so the payload keeps its bytes.
NEXT_ROWS = """
    SELECT position, json_build_object(
        'account_id', account_id, 'event_type', event_type, 'idempotency_key', idempotency_key, 'payload', payload
    )::text
    FROM pixhook_outbox WHERE refusal IS NULL ORDER BY position LIMIT %s FOR UPDATE
"""


def publish(events: list[str]) -> list[dict[str, Any]]:
    request = urllib.request.Request(
        os.environ["PIXHOOK_URL"] + "/api/internal/events/batch",
        data=('{"events":[' + ",".join(events) + "]}").encode(),
        headers={"Authorization": "Bearer " + os.environ["PIXHOOK_TOKEN"], "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=30) as reply:
        results: list[dict[str, Any]] = json.load(reply)["results"]
    return results


def relay_once(database: psycopg.Connection[Any]) -> bool:
    """Returns whether it settled every row of a batch, so that more may follow at once."""
    with database.transaction():
        rows = database.execute(NEXT_ROWS, [BATCH]).fetchall()
        if not rows:
            return False
        results = publish([event for _, event in rows])
        # A row goes only after pixhook has stored it. If this commit is lost, its key makes the repeat harmless.
        for (position, _), result in zip(rows, results, strict=True):
            if result["status"] in (200, 202):
                database.execute("DELETE FROM pixhook_outbox WHERE position = %s", [position])
            elif result["status"] < 500:
                refusal = json.dumps(result)
                database.execute("UPDATE pixhook_outbox SET refusal = %s WHERE position = %s", [refusal, position])
                print(f"row {position} was refused: {refusal}", file=sys.stderr)
    return all(result["status"] < 500 for result in results)


def main() -> None:
    with psycopg.connect(os.environ["OUTBOX_DATABASE_URL"], autocommit=True) as database:
        while True:
            try:
                if not relay_once(database):
                    time.sleep(0.2)
            except (OSError, http.client.HTTPException) as error:
                # After a 502, a 503, a 504 or no reply, the events may be stored, so the same rows go again.
                print(f"will try again: {error}", file=sys.stderr)
                time.sleep(1)


if __name__ == "__main__":
    main()
