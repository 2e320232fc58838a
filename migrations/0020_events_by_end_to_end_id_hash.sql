DROP INDEX IF EXISTS events_by_end_to_end_id_hash; -- an interrupted build may have left it
CREATE INDEX events_by_end_to_end_id_hash
    ON events (search_block, hashtext(end_to_end_id)) WHERE end_to_end_id IS NOT NULL;
