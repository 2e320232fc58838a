DROP INDEX IF EXISTS audit_with_payment_ids; -- an interrupted build may have left it
CREATE INDEX audit_with_payment_ids
    ON audit_log (id) WHERE details->'filter' ?| ARRAY['end_to_end_id', 'external_id', 'transaction_id'];
