-- The format that every node is known to understand. A feature that an older node would violate
-- is refused until `pixhook migrate --finish` has raised it. A new install starts at the newest.
ALTER TABLE cluster ADD COLUMN format integer NOT NULL DEFAULT 1;

-- How far each unfinished backfill has come, so that an interrupted one resumes there.
CREATE TABLE backfills (
    version integer PRIMARY KEY,
    last_id uuid NOT NULL,
    done    bigint NOT NULL
);
