DROP INDEX IF EXISTS accounts_by_change; -- an interrupted build may have left it
CREATE INDEX accounts_by_change
    ON accounts (changed_at) WHERE changed_at IS NOT NULL;
