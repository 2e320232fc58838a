-- The operator's own event types and dialects, and the Banco Central's routing by key.

-- Every change to the next two tables raises it, so a node learns with one look whether its copy is fresh.
ALTER TABLE cluster ADD COLUMN registry_revision bigint NOT NULL DEFAULT 0;

CREATE TABLE event_types (
    name        text COLLATE "C" PRIMARY KEY,
    description text,
    sample      text
);

-- A version is never changed or removed, since old deliveries' bodies are written from it.
CREATE TABLE dialect_versions (
    revision bigint PRIMARY KEY,
    name     text COLLATE "C" NOT NULL,
    source   text NOT NULL,
    added_at timestamptz NOT NULL DEFAULT now()
);

-- A delivery's body is written by the version that its dialect had at this revision. Null stands for 0.
ALTER TABLE events ADD COLUMN registry_revision bigint;

-- A delivery that failed as `bad_template` takes the revision of its replay instead.
CREATE TABLE rewritten_bodies (
    delivery_id       uuid PRIMARY KEY,
    registry_revision bigint NOT NULL
);

ALTER TABLE webhooks ADD COLUMN chave text;
