-- An account's version tells a node whether its cache still holds. A counter repeats once a restore
-- or a failover has lost a commit, so a stale cache could pass for a fresh one. A random value does not.

CREATE FUNCTION random_version() RETURNS bigint LANGUAGE sql VOLATILE
    RETURN uuid_hash_extended(gen_random_uuid(), 0) >> 1;

ALTER TABLE accounts ALTER version SET DEFAULT random_version();

CREATE OR REPLACE FUNCTION count_account_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.version := random_version();
    RETURN NEW;
END $$;
