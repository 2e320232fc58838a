-- The format that every node is known to understand. A feature that an older node would violate
-- is refused until `pixhook migrate --finish` has raised it. A new install starts at the newest.
ALTER TABLE cluster ADD COLUMN format integer NOT NULL DEFAULT 1;
