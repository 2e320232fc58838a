-- The people who use the console and the portal.

CREATE TABLE users (
    id              uuid PRIMARY KEY,
    email           text NOT NULL UNIQUE, -- in lower case
    account_id      bigint REFERENCES accounts, -- none for an operator
    role            text NOT NULL,
    password_hash   text, -- none until the first link is used
    link_hash       bytea UNIQUE, -- of the one-time link that sets the password
    link_expires_at timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    signed_in_at    timestamptz
);
CREATE INDEX users_by_account ON users (account_id);

CREATE TABLE sign_ins (
    hash       bytea PRIMARY KEY, -- of the cookie's value
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_id);

-- Recent passwords that were wrong, or are being checked. An empty column stands for "any".
CREATE TABLE password_tries (
    email_hash bytea NOT NULL, -- hashed, since people type passwords into the wrong field
    network    text NOT NULL,
    tries      integer NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (email_hash, network)
);
