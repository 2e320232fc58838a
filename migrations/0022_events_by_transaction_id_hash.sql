DROP INDEX IF EXISTS events_by_transaction_id_hash; -- an interrupted build may have left it
CREATE INDEX events_by_transaction_id_hash
    ON events (search_block, hashtext(transaction_id)) WHERE transaction_id IS NOT NULL;
