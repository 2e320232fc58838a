DROP INDEX IF EXISTS deliveries_of_type; -- an interrupted build may have left it
CREATE INDEX deliveries_of_type
    ON webhook_deliveries (event_type, date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00'));
