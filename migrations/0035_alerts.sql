-- Mail to the merchants whose webhooks fail.

ALTER TABLE accounts ADD COLUMN alert_emails text[] NOT NULL DEFAULT '{}';

-- A webhook's present incident. Mail is due while `mailed` differs from `state`.
CREATE TABLE alerts (
    webhook_id    uuid PRIMARY KEY,
    account_id    bigint NOT NULL,
    state         text NOT NULL,
    mailed        text,
    failing_since timestamptz NOT NULL
);

-- When each account may be mailed again.
CREATE TABLE alert_pauses (
    account_id bigint PRIMARY KEY,
    ends_at    timestamptz NOT NULL
);
