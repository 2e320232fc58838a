DROP INDEX IF EXISTS events_by_key_hash; -- an interrupted build may have left it
CREATE UNIQUE INDEX events_by_key_hash
    ON events (hashtextextended(idempotency_key, 0), (hashtextextended(idempotency_key, 1) # account_id))
    WHERE idempotency_key IS NOT NULL;
