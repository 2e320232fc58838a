-- Erasing events on a payer's request.

-- An erased event leaves the feed as a retracted one does, so both have a row here. It may have either time, or both.
ALTER TABLE retractions ALTER retracted_at DROP NOT NULL, ADD COLUMN erased_at timestamptz;

CREATE TABLE erasures (
    id                uuid PRIMARY KEY,
    event_id          uuid,
    account_id        bigint,
    by_text           boolean NOT NULL,
    sealed_text       bytea, -- removed when the job ends
    matched           bigint NOT NULL,
    lower_bound       boolean NOT NULL,
    -- Where the job stands. A step's progress is stored only if `steps` is still what that step began with.
    stage             text NOT NULL,
    resume_after      jsonb,
    steps             bigint NOT NULL DEFAULT 0,
    due_at            timestamptz NOT NULL DEFAULT now(), -- when any node may take the next step
    waiting_for       text,
    -- These webhooks have errors that may quote an erased event, and so may the notices about them.
    quoting_webhooks  uuid[] NOT NULL DEFAULT '{}',
    searched          bigint NOT NULL DEFAULT 0,
    erased            bigint NOT NULL DEFAULT 0,
    erased_in_archive bigint NOT NULL DEFAULT 0,
    keys_with_text    bigint NOT NULL DEFAULT 0,
    created_at        timestamptz NOT NULL DEFAULT now(),
    finished_at       timestamptz
);
CREATE INDEX erasures_running ON erasures (id) WHERE finished_at IS NULL;
