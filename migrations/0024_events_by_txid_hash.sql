DROP INDEX IF EXISTS events_by_txid_hash; -- an interrupted build may have left it
CREATE INDEX events_by_txid_hash
    ON events (search_block, hashtext(txid)) WHERE txid IS NOT NULL;
