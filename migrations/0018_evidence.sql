-- What each attempt sent and where, and the columns that the smaller indexes need.

-- An attempt points at its webhook's URL by a revision, so each URL is stored once. A revision is random,
-- because a counter would give a lost commit's number to another URL.
ALTER TABLE webhooks ADD COLUMN url_revision integer NOT NULL DEFAULT 0;

CREATE TABLE past_urls (
    webhook_id   uuid NOT NULL,
    url_revision integer NOT NULL,
    shown_url    text NOT NULL,
    PRIMARY KEY (webhook_id, url_revision)
);

-- A trigger keeps them, because nodes of 1.0.0 also change URLs.
CREATE FUNCTION keep_past_url() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO past_urls VALUES (OLD.id, OLD.url_revision, OLD.shown_url) ON CONFLICT DO NOTHING;
    NEW.url_revision := random_version() >> 32;
    RETURN NEW;
END $$;
CREATE TRIGGER keep_past_url BEFORE UPDATE OF shown_url ON webhooks
    FOR EACH ROW WHEN (OLD.shown_url <> NEW.shown_url) EXECUTE FUNCTION keep_past_url();

CREATE VIEW webhook_urls AS
    SELECT id AS webhook_id, url_revision, shown_url FROM webhooks
    UNION ALL
    SELECT webhook_id, url_revision, shown_url FROM past_urls;

ALTER TABLE delivery_attempts
    ADD COLUMN url_revision integer,
    ADD COLUMN remote_address inet,
    ADD COLUMN request_headers bytea, -- packed by src/dialect/packed_headers.rs
    ADD COLUMN response_headers text; -- one `name: value` to a line

-- Payment ids are random, so in a plain index each would dirty another page, and the log would get that whole page.
-- Their indexes start with the event's block of about a million instead. A search makes one probe for each block.
CREATE SEQUENCE events_counted START 1048576 CACHE 1000;
-- Whoever could store an event before must still be able to.
GRANT USAGE ON SEQUENCE events_counted TO PUBLIC;

ALTER TABLE events
    ADD COLUMN search_block integer NOT NULL DEFAULT 0,
    ADD COLUMN transaction_id text COLLATE "C",
    ADD COLUMN med_id text COLLATE "C",
    ADD COLUMN txid text COLLATE "C";
ALTER TABLE events ALTER search_block SET DEFAULT nextval('events_counted') >> 20;
