DROP INDEX IF EXISTS events_by_med_id_hash; -- an interrupted build may have left it
CREATE INDEX events_by_med_id_hash
    ON events (search_block, hashtext(med_id)) WHERE med_id IS NOT NULL;
