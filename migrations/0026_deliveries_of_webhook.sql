DROP INDEX IF EXISTS deliveries_of_webhook; -- an interrupted build may have left it
CREATE INDEX deliveries_of_webhook
    ON webhook_deliveries (uuid_hash_extended(webhook_id, 0), inserted_at);
