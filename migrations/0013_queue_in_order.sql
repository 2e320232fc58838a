DROP INDEX IF EXISTS queue_in_order; -- an interrupted build may have left it
CREATE INDEX queue_in_order
    ON delivery_queue (webhook_id, ordering_key, ordering_position, delivery_id) WHERE ordering_key IS NOT NULL;
