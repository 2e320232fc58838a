-- What the pages must remember: forms that were sent, who made what, and sign-ins that had no password.

-- A form that is sent twice gets its first reply again.
CREATE TABLE form_submissions (
    hash       bytea PRIMARY KEY, -- of the request
    reply      bytea, -- sealed under a key that only the request gives; null until the first is answered
    expires_at timestamptz NOT NULL
);

-- How a cancellation is getting on. Its id is that of its audit entry, which has its filter and its counts.
CREATE TABLE cancellations (
    id        uuid PRIMARY KEY,
    state     text NOT NULL DEFAULT 'running',
    alive_at  timestamptz NOT NULL DEFAULT now(),
    in_flight uuid[] NOT NULL DEFAULT '{}' -- deliveries that were being sent when they were cancelled
);

ALTER TABLE tokens ADD COLUMN created_by text, ADD COLUMN last4 text, ADD COLUMN last_used_at timestamptz;
ALTER TABLE api_keys ADD COLUMN created_by text, ADD COLUMN last4 text, ADD COLUMN last_used_at timestamptz;

-- The reference makes a new link and the removal of its maker wait for each other.
ALTER TABLE users
    ADD COLUMN link_made_by text,
    ADD COLUMN link_maker_id uuid REFERENCES users DEFERRABLE INITIALLY DEFERRED;

-- A trigger ends a removed user's links, because nodes of 1.0.0 also remove users.
CREATE FUNCTION end_makers_links() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE users SET link_hash = NULL, link_expires_at = NULL, link_maker_id = NULL WHERE link_maker_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER end_makers_links AFTER DELETE ON users FOR EACH ROW EXECUTE FUNCTION end_makers_links();

ALTER TABLE sign_ins ADD COLUMN vouched_at timestamptz; -- set by single sign-on

-- A hand-off link and, once it is opened, its sign-in. Its visitor is not one of the users.
CREATE TABLE portal_links (
    id           uuid PRIMARY KEY,
    account_id   bigint NOT NULL REFERENCES accounts,
    role         text NOT NULL,
    name         text NOT NULL,
    token_id     uuid, -- of the bearer token that asked for it
    link_hash    bytea UNIQUE,
    sign_in_hash bytea UNIQUE,
    signed_in_at timestamptz,
    expires_at   timestamptz NOT NULL
);

-- A webhook's health says nothing of a URL that has had no attempt since this time.
ALTER TABLE webhooks ADD COLUMN url_changed_at timestamptz;
CREATE FUNCTION note_url_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.url_changed_at := clock_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER note_url_change BEFORE UPDATE OF shown_url ON webhooks
    FOR EACH ROW WHEN (OLD.shown_url <> NEW.shown_url) EXECUTE FUNCTION note_url_change();
