DROP INDEX IF EXISTS queue_newly_held; -- an interrupted build may have left it
CREATE INDEX queue_newly_held
    ON delivery_queue (due_at) WHERE held AND step >= 0;
