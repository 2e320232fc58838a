DROP INDEX IF EXISTS events_by_external_id_hash; -- an interrupted build may have left it
CREATE INDEX events_by_external_id_hash
    ON events (search_block, hashtext(external_id)) WHERE external_id IS NOT NULL;
