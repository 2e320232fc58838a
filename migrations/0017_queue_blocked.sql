DROP INDEX IF EXISTS queue_blocked; -- an interrupted build may have left it
CREATE INDEX queue_blocked
    ON delivery_queue (webhook_id) WHERE blocked AND step >= 0;
