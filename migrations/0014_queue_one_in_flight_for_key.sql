DROP INDEX IF EXISTS queue_one_in_flight_for_key; -- an interrupted build may have left it
CREATE UNIQUE INDEX queue_one_in_flight_for_key
    ON delivery_queue (webhook_id, ordering_key) WHERE ordering_key IS NOT NULL AND lease IS NOT NULL;
