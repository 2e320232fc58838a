-- Insert a row in the same transaction as the payment that it tells of. outbox_relay.py publishes it.
CREATE TABLE pixhook_outbox (
    position        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    idempotency_key uuid NOT NULL DEFAULT gen_random_uuid(),
    account_id      bigint NOT NULL,
    event_type      text NOT NULL,
    payload         json NOT NULL, -- jsonb would reorder the members and rewrite the numbers
    refusal         text -- why pixhook refused it; correct the row and clear this to try again
);
CREATE INDEX ON pixhook_outbox (position) WHERE refusal IS NULL;
