-- Who may call, and where their events go.

CREATE TABLE accounts (
    id                bigint PRIMARY KEY,
    name              text NOT NULL,
    is_active         boolean NOT NULL DEFAULT true,
    signing_key       bytea, -- sealed
    signing_key_last4 text,
    signing_key_at    timestamptz,
    -- Nodes cache an account's routes. A statement that relies on the cache checks this.
    version           bigint NOT NULL DEFAULT 0,
    created_at        timestamptz NOT NULL DEFAULT now()
);

-- Holds the operator's notices, so that they travel like any delivery. No merchant can reach it.
INSERT INTO accounts (id, name) VALUES (0, 'pixhook notices');

CREATE TABLE webhooks (
    id              uuid PRIMARY KEY,
    account_id      bigint NOT NULL REFERENCES accounts,
    dialect         text NOT NULL,
    shown_url       text NOT NULL, -- with any password masked
    secrets         bytea NOT NULL, -- sealed: the whole URL, the signing secrets and the custom headers
    events          text[] NOT NULL,
    description     text,
    allow_insecure  boolean NOT NULL DEFAULT false,
    is_active       boolean NOT NULL DEFAULT true,
    max_concurrency integer,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    deleted_at      timestamptz
);
CREATE INDEX webhooks_by_account ON webhooks (account_id);
CREATE INDEX webhooks_deleted ON webhooks (deleted_at) WHERE deleted_at IS NOT NULL;

-- Triggers, so that no writer can forget to outdate the nodes' caches.
CREATE FUNCTION count_account_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.version := OLD.version + 1;
    RETURN NEW;
END $$;
CREATE TRIGGER count_change BEFORE UPDATE ON accounts
    FOR EACH ROW EXECUTE FUNCTION count_account_change();

CREATE FUNCTION count_webhook_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE accounts SET version = version + 1 WHERE id = NEW.account_id;
    RETURN NULL;
END $$;
CREATE TRIGGER count_change AFTER INSERT OR UPDATE ON webhooks
    FOR EACH ROW EXECUTE FUNCTION count_webhook_change();

CREATE TABLE api_keys (
    client_id   text PRIMARY KEY,
    account_id  bigint NOT NULL REFERENCES accounts,
    secret_hash bytea NOT NULL,
    allowed_ips inet[] NOT NULL,
    permissions text[] NOT NULL,
    description text,
    created_at  timestamptz NOT NULL DEFAULT now(),
    revoked_at  timestamptz
);
CREATE INDEX api_keys_by_account ON api_keys (account_id);

CREATE TABLE tokens (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    role       text NOT NULL,
    hash       bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE idempotent_replies (
    client_id  text NOT NULL,
    path       text NOT NULL,
    key        text NOT NULL,
    reply      bytea NOT NULL, -- sealed
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (client_id, path, key)
);
CREATE INDEX idempotent_replies_by_age ON idempotent_replies (created_at);

-- One row: the fingerprint of the master key that seals new secrets, and of the one
-- that a `rekey` under way is replacing.
CREATE TABLE master_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    active   bytea NOT NULL,
    retiring bytea
);

CREATE TABLE audit_log (
    id         uuid PRIMARY KEY,
    at         timestamptz NOT NULL DEFAULT now(),
    actor_kind text NOT NULL,
    actor      text NOT NULL,
    address    inet,
    action     text NOT NULL,
    account_id bigint,
    subject    text,
    details    jsonb NOT NULL
);
CREATE INDEX audit_log_by_account ON audit_log (account_id, id);
