SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.begin_feed_epoch() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'the event feed cannot be used on a standby';
    END IF;
    IF NOT current_setting('transaction_read_only')::boolean THEN
        UPDATE cluster SET feed_epoch = feed_epoch + 1, feed_history = server_history() WHERE feed_history <> server_history();
    END IF;
    RETURN (SELECT feed_epoch + (feed_history <> server_history())::int FROM cluster);
END $$;
CREATE FUNCTION public.count_account_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.version := random_version();
    NEW.changed_at := clock_timestamp();
    RETURN NEW;
END $$;
CREATE FUNCTION public.count_webhook_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE accounts SET version = version + 1 WHERE id = NEW.account_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.end_makers_links() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE users SET link_hash = NULL, link_expires_at = NULL, link_maker_id = NULL WHERE link_maker_id = OLD.id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.first_id_at(whole_second timestamp with time zone) RETURNS uuid
    LANGUAGE sql STABLE
    RETURN ((lpad(to_hex(((EXTRACT(epoch FROM whole_second))::bigint * 1000)), 12, '0'::text) || '70008000000000000000'::text))::uuid;
CREATE FUNCTION public.keep_past_url() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO past_urls VALUES (OLD.id, OLD.url_revision, OLD.shown_url) ON CONFLICT DO NOTHING;
    NEW.url_revision := random_version() >> 32;
    RETURN NEW;
END $$;
CREATE FUNCTION public.note_late_delivery() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), status, count
    FROM (VALUES (OLD.inserted_at, OLD.status, -1), (NEW.inserted_at, NEW.status, 1)) AS change (inserted_at, status, count)
    WHERE status <> 'pending';
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_late_event() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), 'accepted', count
    FROM (VALUES (OLD.inserted_at, -1), (NEW.inserted_at, 1)) AS change (inserted_at, count)
    WHERE inserted_at IS NOT NULL;
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_removed_deliveries() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), status, -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_removed_events() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_trunc('second', inserted_at), 'accepted', -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' GROUP BY 1;
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_url_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.url_changed_at := clock_timestamp();
    RETURN NEW;
END $$;
CREATE FUNCTION public.random_version() RETURNS bigint
    LANGUAGE sql
    RETURN (uuid_hash_extended(gen_random_uuid(), (0)::bigint) >> 1);
CREATE FUNCTION public.record_feed_epoch() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO feed_epochs (epoch, history) VALUES (NEW.feed_epoch, NEW.feed_history);
    RETURN NULL;
END $$;
CREATE FUNCTION public.server_history() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN extract(epoch FROM pg_postmaster_start_time()) || '/' || hashtext(current_database()) || '/' || 'cluster'::regclass::oid;
END $$;
CREATE FUNCTION public.unblock_next_delivery() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    UPDATE delivery_queue SET blocked = false, held = true, due_at = now()
    WHERE blocked AND delivery_id = (
        SELECT delivery_id FROM delivery_queue
        WHERE webhook_id = OLD.webhook_id AND ordering_key = OLD.ordering_key
          AND (ordering_position, delivery_id) > (OLD.ordering_position, OLD.delivery_id)
        ORDER BY ordering_position, delivery_id LIMIT 1
    );
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.accounts (
    id bigint NOT NULL,
    name text NOT NULL,
    is_active boolean DEFAULT true NOT NULL,
    signing_key bytea,
    signing_key_last4 text,
    signing_key_at timestamp with time zone,
    version bigint DEFAULT public.random_version() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_at timestamp with time zone,
    alert_emails text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.activity (
    minute timestamp with time zone NOT NULL,
    measure text NOT NULL,
    count bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.alert_pauses (
    account_id bigint NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.alerts (
    webhook_id uuid NOT NULL,
    account_id bigint NOT NULL,
    state text NOT NULL,
    mailed text,
    failing_since timestamp with time zone NOT NULL
);
CREATE TABLE public.api_keys (
    client_id text NOT NULL,
    account_id bigint NOT NULL,
    secret_hash bytea NOT NULL,
    allowed_ips inet[] NOT NULL,
    permissions text[] NOT NULL,
    description text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    created_by text,
    last4 text,
    last_used_at timestamp with time zone
);
CREATE TABLE public.archive (
    only_row boolean DEFAULT true NOT NULL,
    id uuid,
    url text NOT NULL,
    due_by timestamp with time zone NOT NULL,
    problem text,
    problem_at timestamp with time zone,
    CONSTRAINT archive_only_row_check CHECK (only_row)
);
CREATE TABLE public.archive_open_file (
    only_row boolean DEFAULT true NOT NULL,
    name text NOT NULL,
    day date NOT NULL,
    begun_at timestamp with time zone DEFAULT now() NOT NULL,
    cutoff timestamp with time zone NOT NULL,
    after_id uuid NOT NULL,
    kept uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    worker uuid NOT NULL,
    leased_until timestamp with time zone NOT NULL
);
CREATE TABLE public.audit_log (
    id uuid NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor_kind text NOT NULL,
    actor text NOT NULL,
    address inet,
    action text NOT NULL,
    account_id bigint,
    subject text,
    details jsonb NOT NULL
);
CREATE TABLE public.backfills (
    version integer NOT NULL,
    last_id uuid NOT NULL,
    done bigint NOT NULL
);
CREATE TABLE public.cancellations (
    id uuid NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    alive_at timestamp with time zone DEFAULT now() NOT NULL,
    in_flight uuid[] DEFAULT '{}'::uuid[] NOT NULL
);
CREATE TABLE public.cluster (
    only_row boolean DEFAULT true NOT NULL,
    paused_at timestamp with time zone,
    feed_epoch bigint DEFAULT 0 NOT NULL,
    feed_history text NOT NULL,
    format integer DEFAULT 1 NOT NULL,
    registry_revision bigint DEFAULT 0 NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
);
CREATE TABLE public.count_changes (
    second timestamp with time zone NOT NULL,
    measure text NOT NULL,
    count bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='20000', vacuum_truncate='false');
CREATE TABLE public.counted_until (
    only_row boolean DEFAULT true NOT NULL,
    second timestamp with time zone NOT NULL,
    CONSTRAINT counted_until_only_row_check CHECK (only_row)
);
CREATE TABLE public.delivery_attempts (
    delivery_id uuid NOT NULL,
    started_at timestamp with time zone NOT NULL,
    duration_ms integer NOT NULL,
    response_status smallint,
    error_kind text,
    error text,
    response_excerpt bytea,
    error_coded jsonb,
    url_revision integer,
    remote_address inet,
    request_headers bytea,
    response_headers text
);
CREATE TABLE public.delivery_queue (
    delivery_id uuid NOT NULL,
    webhook_id uuid NOT NULL,
    due_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    lease bigint,
    leased_at timestamp with time zone,
    step smallint DEFAULT 0 NOT NULL,
    held boolean DEFAULT false NOT NULL,
    bulk boolean DEFAULT false NOT NULL,
    requeued_at timestamp with time zone,
    ordering_key bigint,
    ordering_position bigint,
    blocked boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='on', vacuum_truncate='false');
CREATE TABLE public.dialect_versions (
    revision bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    added_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.erasures (
    id uuid NOT NULL,
    event_id uuid,
    account_id bigint,
    by_text boolean NOT NULL,
    sealed_text bytea,
    matched bigint NOT NULL,
    lower_bound boolean NOT NULL,
    stage text NOT NULL,
    resume_after jsonb,
    steps bigint DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    waiting_for text,
    quoting_webhooks uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    searched bigint DEFAULT 0 NOT NULL,
    erased bigint DEFAULT 0 NOT NULL,
    erased_in_archive bigint DEFAULT 0 NOT NULL,
    keys_with_text bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone
);
CREATE TABLE public.event_types (
    name text NOT NULL COLLATE pg_catalog."C",
    description text,
    sample text
);
CREATE SEQUENCE public.events_counted
    START WITH 1048576
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1000;
CREATE TABLE public.events (
    id uuid NOT NULL,
    account_id bigint NOT NULL,
    feed_position bigint NOT NULL,
    inserted_at timestamp with time zone NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    end_to_end_id text COLLATE pg_catalog."C",
    external_id text COLLATE pg_catalog."C",
    payload bytea NOT NULL,
    ordering_key bigint,
    search_block integer DEFAULT (nextval('public.events_counted'::regclass) >> 20) NOT NULL,
    transaction_id text COLLATE pg_catalog."C",
    med_id text COLLATE pg_catalog."C",
    txid text COLLATE pg_catalog."C",
    registry_revision bigint
);
CREATE TABLE public.expiry_incident (
    only_row boolean DEFAULT true NOT NULL,
    last_minute timestamp with time zone NOT NULL,
    CONSTRAINT expiry_incident_only_row_check CHECK (only_row)
);
CREATE VIEW public.feed AS
 SELECT (
        CASE
            WHEN (cluster.feed_history = public.server_history()) THEN cluster.feed_epoch
            ELSE public.begin_feed_epoch()
        END * ((1)::bigint << 48)) AS epoch_start
   FROM public.cluster;
CREATE TABLE public.feed_epochs (
    epoch bigint NOT NULL,
    history text NOT NULL
);
CREATE TABLE public.feed_floors (
    account_id bigint NOT NULL,
    feed_position bigint NOT NULL,
    event_id uuid NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.form_submissions (
    hash bytea NOT NULL,
    reply bytea,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.idempotent_replies (
    client_id text NOT NULL,
    path text NOT NULL,
    key text NOT NULL,
    reply bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.master_key (
    only_row boolean DEFAULT true NOT NULL,
    active bytea NOT NULL,
    retiring bytea,
    CONSTRAINT master_key_only_row_check CHECK (only_row)
);
CREATE TABLE public.minute_counts (
    minute timestamp with time zone NOT NULL,
    measure text NOT NULL,
    count bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.password_tries (
    email_hash bytea NOT NULL,
    network text NOT NULL,
    tries integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.past_urls (
    webhook_id uuid NOT NULL,
    url_revision integer NOT NULL,
    shown_url text NOT NULL
);
CREATE TABLE public.portal_links (
    id uuid NOT NULL,
    account_id bigint NOT NULL,
    role text NOT NULL,
    name text NOT NULL,
    token_id uuid,
    link_hash bytea,
    sign_in_hash bytea,
    signed_in_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.replay_items (
    replay_id uuid NOT NULL,
    webhook_id uuid NOT NULL,
    delivery_id uuid NOT NULL
);
CREATE TABLE public.replay_listings (
    replay_id uuid NOT NULL,
    retrying bigint NOT NULL,
    cancelled bigint NOT NULL,
    listed bigint NOT NULL,
    resume_after uuid
);
CREATE TABLE public.replays (
    id uuid NOT NULL,
    account_id bigint,
    filter jsonb NOT NULL,
    with_pending boolean NOT NULL,
    state text NOT NULL,
    matched bigint NOT NULL,
    replayed bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone
);
CREATE TABLE public.retractions (
    event_id uuid NOT NULL,
    retracted_at timestamp with time zone DEFAULT now(),
    erased_at timestamp with time zone
);
CREATE TABLE public.rewritten_bodies (
    delivery_id uuid NOT NULL,
    registry_revision bigint NOT NULL
);
CREATE TABLE public.schema_migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.sign_ins (
    hash bytea NOT NULL,
    user_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    vouched_at timestamp with time zone
);
CREATE TABLE public.tokens (
    id uuid NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    created_by text,
    last4 text,
    last_used_at timestamp with time zone
);
CREATE TABLE public.users (
    id uuid NOT NULL,
    email text NOT NULL,
    account_id bigint,
    role text NOT NULL,
    password_hash text,
    link_hash bytea,
    link_expires_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    signed_in_at timestamp with time zone,
    link_made_by text,
    link_maker_id uuid
);
CREATE TABLE public.webhook_deliveries (
    id uuid NOT NULL,
    event_id uuid NOT NULL,
    webhook_id uuid NOT NULL,
    account_id bigint NOT NULL,
    inserted_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    manual_replay boolean DEFAULT false NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    status text DEFAULT 'pending'::text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C"
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_error_codes (
    webhook_id uuid NOT NULL,
    last_error_coded jsonb NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_health (
    webhook_id uuid NOT NULL,
    last_success_at timestamp with time zone,
    last_failure_at timestamp with time zone,
    failing_since timestamp with time zone,
    last_error_kind text,
    last_error text,
    noticed_at timestamp with time zone
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_rates (
    webhook_id uuid NOT NULL,
    next_request_at timestamp with time zone DEFAULT '2000-01-01 00:00:00+00'::timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_response_times (
    webhook_id uuid NOT NULL,
    milliseconds double precision NOT NULL,
    requests double precision NOT NULL,
    measured_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_rests (
    webhook_id uuid NOT NULL,
    began_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.webhooks (
    id uuid NOT NULL,
    account_id bigint NOT NULL,
    dialect text NOT NULL,
    shown_url text NOT NULL,
    secrets bytea NOT NULL,
    events text[] NOT NULL,
    description text,
    allow_insecure boolean DEFAULT false NOT NULL,
    is_active boolean DEFAULT true NOT NULL,
    max_concurrency integer,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    rate_limit integer,
    ordered boolean DEFAULT false NOT NULL,
    url_revision integer DEFAULT 0 NOT NULL,
    chave text,
    url_changed_at timestamp with time zone
);
CREATE VIEW public.webhook_urls AS
 SELECT webhooks.id AS webhook_id,
    webhooks.url_revision,
    webhooks.shown_url
   FROM public.webhooks
UNION ALL
 SELECT past_urls.webhook_id,
    past_urls.url_revision,
    past_urls.shown_url
   FROM public.past_urls;
CREATE TABLE public.webhooks_behind (
    webhook_id uuid NOT NULL,
    found_at timestamp with time zone DEFAULT now() NOT NULL,
    waiting_since timestamp with time zone,
    noticed boolean NOT NULL
);
COPY public.accounts (id, name, is_active, signing_key, signing_key_last4, signing_key_at, version, created_at, changed_at, alert_emails) FROM stdin;
0	pixhook notices	t	\N	\N	\N	0	2026-12-29 15:46:13.404347+00	\N	{}
1	Example Shop	t	\\xc76586e729fe4c326bc0082625e76d113fe34a993e2942220c1bd5b9c9a6caee26bff0c37a0e58fc25a20cb73f0dd5274eb727ab9026bef9584029bd83503e3aeb8343a098bd44040d40d7f835d9d9eaf7ad46ee48127f175154a8a258dcf51dc58f8115ad7ad9ff38565f8448c18376	cdf2	2026-12-29 15:46:15.309541+00	-2345308533058374155	2026-12-29 15:46:14.023284+00	2026-12-29 15:46:21.844175+00	{}
\.
COPY public.activity (minute, measure, count) FROM stdin;
2026-12-29 15:46:00+00	attempts_failed	5
2026-12-29 15:46:00+00	delivered	4
2026-12-29 15:46:00+00	expired	1
2026-12-29 15:46:00+00	first_attempt_micros	226029
2026-12-29 15:46:00+00	first_attempts	9
2026-12-29 15:46:00+00	failed	3
2026-12-29 15:46:00+00	accepted	15
\.
COPY public.alert_pauses (account_id, ends_at) FROM stdin;
1	2026-12-29 15:46:22.950559+00
\.
COPY public.alerts (webhook_id, account_id, state, mailed, failing_since) FROM stdin;
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	1	failing	failing	2026-12-29 15:46:22.950559+00
\.
COPY public.api_keys (client_id, account_id, secret_hash, allowed_ips, permissions, description, created_at, revoked_at, created_by, last4, last_used_at) FROM stdin;
cli_07a3efb3c122c895f10a0a4c	1	\\x8cb2631cc5bdfcbbe3bfb337c0122dad3571abee0df3e04ac9af8a11616fcee8	{127.0.0.1}	{webhook:read,webhook:write}	\N	2026-12-29 15:46:14.039496+00	\N	admin	ef23	2026-12-29 15:46:20.053904+00
\.
COPY public.archive (only_row, id, url, due_by, problem, problem_at) FROM stdin;
t	dccda6f8-d5cb-426e-acf3-b5ebef52b97b	s3://archive	2026-12-29 15:46:22.949162+00	\N	\N
\.
COPY public.archive_open_file (only_row, name, day, begun_at, cutoff, after_id, kept, worker, leased_until) FROM stdin;
t	day=2026-01-01/a.parquet	2026-01-01	2026-12-29 15:46:22.949162+00	2026-12-29 15:46:22.949162+00	dccda6f8-d5cb-426e-acf3-b5ebef52b97b	{}	dccda6f8-d5cb-426e-acf3-b5ebef52b97b	2026-12-29 15:46:22.949162+00
\.
COPY public.audit_log (id, at, actor_kind, actor, address, action, account_id, subject, details) FROM stdin;
01a2c27b-0b94-7c1d-80c7-61c8e1b70f5a	2026-12-29 15:46:13.52382+00	command	uid 0	\N	token.create	\N	01a2c27b-0b93-7cde-b835-c85d9a024554	{"name": "admin", "role": "admin"}
01a2c27b-0bef-7fb3-8842-10b4ffc4d1f7	2026-12-29 15:46:13.615537+00	command	uid 0	\N	token.create	\N	01a2c27b-0bef-7123-b98b-78ba6931125e	{"name": "viewer", "role": "viewer"}
01a2c27b-0c52-7273-a20b-d99e7ac7ca4d	2026-12-29 15:46:13.713391+00	command	uid 0	\N	token.create	\N	01a2c27b-0c51-7775-b657-57d8f2360f9a	{"name": "publisher", "role": "publisher"}
01a2c27b-0d89-773c-8721-108e9d2bb0c8	2026-12-29 15:46:14.023284+00	token	admin	127.0.0.1	account.create	1	1	{"name": "Example Shop", "is_active": true, "alert_emails": []}
01a2c27b-0d98-79b7-b485-3fd5e4cca1ef	2026-12-29 15:46:14.038612+00	token	admin	127.0.0.1	api_key.create	1	cli_07a3efb3c122c895f10a0a4c	{"allowed_ips": ["127.0.0.1/32"], "permissions": ["webhook:read", "webhook:write"]}
01a2c27b-1294-719e-8bcc-14e3cda19f91	2026-12-29 15:46:15.309541+00	token	admin	127.0.0.1	signing_key.replace	1	1	{}
01a2c27b-12a7-7d44-a9ac-6c8a96e9064e	2026-12-29 15:46:15.322907+00	token	admin	127.0.0.1	webhook.create	1	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["pix.charge.paid", "pix.payout.failed"], "dialect": "owem", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": "São Paulo", "allow_insecure": true, "max_concurrency": 4}
01a2c27b-12b6-7c77-9524-58115abe58f5	2026-12-29 15:46:15.34785+00	token	admin	127.0.0.1	webhook.create	1	01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["pix.charge.paid"], "dialect": "owem", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-12d7-7ac1-bacc-be867e1ea0ec	2026-12-29 15:46:15.373657+00	token	admin	127.0.0.1	webhook.create	1	01a2c27b-12d6-77dc-be8c-82eb2608a231	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": 100, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-1300-7e36-8b6f-661d5643a93a	2026-12-29 15:46:15.411146+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2c27b-12d6-77dc-be8c-82eb2608a231	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": 100, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-1313-7bbf-a4dc-333252683db0	2026-12-29 15:46:15.436789+00	token	admin	127.0.0.1	webhook.create	1	01a2c27b-1311-7fa6-a100-1a35a1f468f2	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-1320-7e8c-9f7b-4185af1cf65f	2026-12-29 15:46:15.449889+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2c27b-1311-7fa6-a100-1a35a1f468f2	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-132e-7375-a05b-e59c13050c06	2026-12-29 15:46:15.463823+00	token	admin	127.0.0.1	webhook.create	1	01a2c27b-132a-7182-9d99-75c47aa71fc5	{"url": "http://shop:***@127.0.0.1:46615/hook", "events": ["MedCreated"], "dialect": "fypay", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-1525-79e0-baaf-c76187d4efdc	2026-12-29 15:46:15.959115+00	system	pixhook	\N	webhook.pause	1	01a2c27b-1311-7fa6-a100-1a35a1f468f2	{"reason": "endpoint_gone"}
01a2c27b-1c2d-73b7-bccd-b7567983527c	2026-12-29 15:46:17.773162+00	token	admin	127.0.0.1	deliveries.cancel	\N	\N	{"filter": {"status": "pending", "event_id": "01a2c27b-1c29-70ad-8454-33250bc8339d"}, "cancelled": 1}
01a2c27b-1c54-7369-bfa5-1388a14d040c	2026-12-29 15:46:17.812143+00	token	admin	127.0.0.1	deliveries.cancel	\N	\N	{"filter": {"status": "pending", "event_id": "01a2c27b-1c4a-71dc-8114-92eeb0b391be"}, "cancelled": 1}
01a2c27b-1c6a-72d1-9ea4-d348bee0bc42	2026-12-29 15:46:17.825351+00	token	admin	127.0.0.1	replay.create	\N	01a2c27b-1c61-79aa-b3a5-7126362bbe8c	{"filter": {"reason": "cancelled", "status": "failed,expired", "event_id": "01a2c27b-1c4a-71dc-8114-92eeb0b391be"}, "matched": 1}
01a2c27b-2056-78c1-a6b2-f1619ef3d673	2026-12-29 15:46:18.837798+00	token	admin	127.0.0.1	events.retract	\N	\N	{"filter": {"event_id": "01a2c27b-204a-7950-9b03-28f79a3ed6db"}, "cancelled": 1, "retracted": 1}
01a2c27b-208d-77ec-a6ad-9a92bd9323bb	2026-12-29 15:46:18.889582+00	token	admin	127.0.0.1	erasure.create	\N	01a2c27b-208a-73bf-9fc7-20f309517634	{"by_text": false, "matched": 1, "event_id": "01a2c27b-2067-7a57-a7bb-3d0e79a1adf2", "lower_bound": false}
01a2c27b-24a0-7144-9575-c96a2d41c3dd	2026-12-29 15:46:19.933563+00	api_key	cli_07a3efb3c122c895f10a0a4c	127.0.0.1	webhook.create	1	01a2c27b-249f-71ec-9033-3e4a7766a008	{"url": "http://127.0.0.1:46615/hook", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "ordered": false, "is_active": false, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-24c0-7eea-b3f4-ccad0046eb27	2026-12-29 15:46:19.961301+00	api_key	cli_07a3efb3c122c895f10a0a4c	127.0.0.1	webhook.update	1	01a2c27b-249f-71ec-9033-3e4a7766a008	{"url": "http://127.0.0.1:46615/hook/moved", "events": ["pix.charge.created"], "changed": {"url": {"to": "http://127.0.0.1:46615/hook/moved", "from": "http://127.0.0.1:46615/hook"}}, "dialect": "owem", "headers": [], "ordered": false, "is_active": false, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-24d1-78a4-8804-e26388eef1f4	2026-12-29 15:46:19.982872+00	api_key	cli_07a3efb3c122c895f10a0a4c	127.0.0.1	webhook.delete	1	01a2c27b-249f-71ec-9033-3e4a7766a008	{"url": "http://127.0.0.1:46615/hook/moved", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "ordered": false, "is_active": false, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-2c03-7554-a894-b7c7115c022a	2026-12-29 15:46:21.804962+00	token	admin	127.0.0.1	event_type.add	\N	boleto	{"description": null}
01a2c27b-2c04-7fbf-8380-02dc6ca52c11	2026-12-29 15:46:21.804962+00	token	admin	127.0.0.1	dialect.add	\N	acme	{"version": 1}
01a2c27b-2c98-7748-8208-b1d705833ed3	2026-12-29 15:46:21.972745+00	token	admin	127.0.0.1	dialect.add	\N	acme	{"version": 2}
01a2c27b-2fec-7a4e-a94d-11767a5c1f11	2026-12-29 15:46:22.827118+00	user	ops@example.com	127.0.0.1	user.sign_in	\N	01a2c27b-2f82-7723-81a7-a32f0142c937	{"role": "admin", "email": "ops@example.com"}
01a2c27b-2c16-782e-bfcb-a5a6b54dc186	2026-12-29 15:46:21.836432+00	api_key	cli_07a3efb3c122c895f10a0a4c	127.0.0.1	webhook.create	1	01a2c27b-2c13-73a2-8d0b-9bde6f30ca34	{"url": "http://127.0.0.1:46615/hook", "events": ["boleto"], "dialect": "acme", "headers": [], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null}
01a2c27b-2ca7-7b27-a066-b0bc865f9837	2026-12-29 15:46:21.983094+00	token	admin	127.0.0.1	delivery.replay	1	01a2c27b-2c3d-7a2e-8c0e-3b7dfa27f40e	{"was": "failed"}
01a2c27b-2ec3-7a7f-9c68-7a58029b8e1c	2026-12-29 15:46:22.524668+00	token	admin	127.0.0.1	replay.cancel	\N	01a2c27b-2eac-7965-9d3a-a6e50384f070	{"matched": 1, "replayed": 0}
01a2c27b-2eb8-7969-a304-14db9fec5a2a	2026-12-29 15:46:22.50839+00	token	admin	127.0.0.1	replay.create	\N	01a2c27b-2eac-7965-9d3a-a6e50384f070	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2c27b-2ec9-7ab1-acd6-f31ec9e9f5db	2026-12-29 15:46:22.534672+00	token	admin	127.0.0.1	replay.create	\N	01a2c27b-2ec6-7cea-8c8b-4c4ab9398214	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2c27b-302e-7842-beea-327991dc5c21	2026-12-29 15:46:22.890416+00	token	admin	127.0.0.1	portal_link.create	1	01a2c27b-302d-77d8-b385-9b837aa156a4	{"name": "Owner", "role": "viewer"}
01a2c27b-2ee7-7f34-ba39-680222113a1a	2026-12-29 15:46:22.566307+00	token	admin	127.0.0.1	erasure.create	\N	01a2c27b-2ee6-78da-8c54-175560e5a650	{"by_text": true, "matched": 0, "event_id": null, "lower_bound": false}
01a2c27b-2f86-7246-ac6f-b081a5ae609a	2026-12-29 15:46:22.72234+00	command	uid 0	\N	user.create	\N	01a2c27b-2f82-7723-81a7-a32f0142c937	{"role": "admin", "email": "ops@example.com"}
01a2c27b-2f89-7f6d-ac83-ec2c1f36b195	2026-12-29 15:46:22.72234+00	command	uid 0	\N	user.set_password	\N	01a2c27b-2f82-7723-81a7-a32f0142c937	{"role": "admin", "email": "ops@example.com"}
01a2c27b-3046-7982-a717-bde17839ab11	2026-12-29 15:46:22.898341+00	api_key	cli_07a3efb3c122c895f10a0a4c	127.0.0.1	replay.create	1	01a2c27b-3036-7d92-b0da-86c8930e619e	{"filter": {"status": "failed,expired", "external_id": "none"}, "matched": 0}
\.
COPY public.backfills (version, last_id, done) FROM stdin;
\.
COPY public.cancellations (id, state, alive_at, in_flight) FROM stdin;
01a2c27b-1c2d-73b7-bccd-b7567983527c	done	2026-12-29 15:46:17.797771+00	{}
01a2c27b-1c54-7369-bfa5-1388a14d040c	done	2026-12-29 15:46:17.821895+00	{}
01a2c27b-2056-78c1-a6b2-f1619ef3d673	done	2026-12-29 15:46:18.852984+00	{}
\.
COPY public.cluster (only_row, paused_at, feed_epoch, feed_history, format, registry_revision) FROM stdin;
t	\N	3	1798559173.242321/-899623982/16474	2	1798559181976285
\.
COPY public.count_changes (second, measure, count) FROM stdin;
2026-01-01 00:00:00+00	failed	-1
\.
COPY public.counted_until (only_row, second) FROM stdin;
t	2026-12-29 15:45:15+00
\.
COPY public.delivery_attempts (delivery_id, started_at, duration_ms, response_status, error_kind, error, response_excerpt, error_coded, url_revision, remote_address, request_headers, response_headers) FROM stdin;
01a2c27b-1476-7534-aaa6-498ffa4280e3	2026-12-29 15:46:15.813197+00	7	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a0608fcfbb3c9059ed5fb91b9bbe7c3e43bf98bc24d3069f66501d0694fd122aa3242090a0b03043138310a020501	\N
01a2c27b-1476-7565-98b5-534f4ba3b11e	2026-12-29 15:46:15.807808+00	12	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a0600582d4f77656d2d5369676e61747572650a756e7369676e65640a090a0b03043138310a020501	\N
01a2c27b-1491-772c-b449-a6e3ed8d22ec	2026-12-29 15:46:15.827832+00	1	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a07706978686f6f6b2f312e312e300a0cbe5a2f48746f1bccfcc3be741e0f84bc34680b4403e5f49f4458fe9284defe7603043130370a020501	\N
01a2c27b-1476-7569-9d3d-38f2b8f001db	2026-12-29 15:46:15.850289+00	3	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a11706978686f6f6b2f312e312e300a12131476312c664c3373444b525475724f4a7650385841556b434c6f4f31714f5354706f415a356f7272756934694744513d2076312c6a5473626367372b315754386d553367556b4f686438663176417733574b7941636770736e64546b5033673d0a0f103232340a0e00617574686f72697a6174696f6e0a2a2a2a0a0d	\N
01a2c27b-14c5-7867-afbb-2c0719f026c8	2026-12-29 15:46:15.880992+00	1	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a0600582d4f77656d2d5369676e61747572650a756e7369676e65640a090a0b03043138310a020501	content-length: 4\n
01a2c27b-14c5-784e-9d89-e61caf6728b8	2026-12-29 15:46:15.881182+00	20	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a060883958213794cadf4ee1bd791254eea33acb94ca2fe780b52e6882b83113181de090a0b03043138310a020501	content-length: 4\n
01a2c27b-14c5-786b-803c-14c1146b67b6	2026-12-29 15:46:15.902087+00	1	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a11706978686f6f6b2f312e312e300a12131476312c6c49697345356c56656e7a746f586e564e596f324545394e44615a4544744c3078345638387370704f31633d2076312c4e2b7038366b5068504a4f4e553731346b4870474e6c7050704e41366b6c6633515471716545572b6e2b513d0a0f103232340a0e00617574686f72697a6174696f6e0a2a2a2a0a0d	content-length: 4\n
01a2c27b-14df-751f-9b2c-66b514875371	2026-12-29 15:46:15.906676+00	0	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a07706978686f6f6b2f312e312e300a0c883eab52f53810d63f777c919deb999f1be8ec38181c7c2cdbdad2b1a218cdd003043130370a020501	content-length: 4\n
01a2c27b-1511-70ad-8baf-37bda5ceebfb	2026-12-29 15:46:15.957794+00	0	410	http_status	The server answered 410; only a 2xx counts as success.	\\x	{"code": "attempt-http-status", "arguments": {"status": "410"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a11706978686f6f6b2f312e312e300a12131476312c537055783232354352426f7652423350574152654c78486f365a396d67685a616136743242695359586a773d2076312c65544167614672314f394f56717064636c4a334853684e67487258314a735a2f2f57516c7a75395735736f3d0a0f103233330a0e00617574686f72697a6174696f6e0a2a2a2a0a0d	content-length: 0\n
01a2c27b-2c3d-7a2e-8c0e-3b7dfa27f40e	2026-12-29 15:46:21.886827+00	0	\N	bad_template	The dialect acme cannot write this request. Line 4 of its file: decimal was given what is not a number in plain digits. Add a corrected version, then replay the delivery.	\N	{"code": "attempt-bad-template", "arguments": {"line": "4", "cause": "decimal was given what is not a number in plain digits", "dialect": "acme"}}	0	\N	\\x	\N
01a2c27b-2c3d-7a2e-8c0e-3b7dfa27f40e	2026-12-29 15:46:22.379652+00	0	\N	bad_template	The dialect acme cannot write this request. Line 4 of its file: decimal was given what is not a number in plain digits. Add a corrected version, then replay the delivery.	\N	{"code": "attempt-bad-template", "arguments": {"line": "4", "cause": "decimal was given what is not a number in plain digits", "dialect": "acme"}}	0	\N	\\x	\N
\.
COPY public.delivery_queue (delivery_id, webhook_id, due_at, expires_at, lease, leased_at, step, held, bulk, requeued_at, ordering_key, ordering_position, blocked) FROM stdin;
01a2c27b-14c5-784e-9d89-e61caf6728b8	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	2026-12-29 16:46:15.90159+00	\N	\N	\N	1	f	f	\N	\N	\N	f
01a2c27b-14c5-7867-afbb-2c0719f026c8	01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	2026-12-29 16:46:15.882307+00	\N	\N	\N	1	f	f	\N	\N	\N	f
01a2c27b-14c5-786b-803c-14c1146b67b6	01a2c27b-12d6-77dc-be8c-82eb2608a231	2026-12-29 16:47:29.211481+00	\N	\N	\N	1	f	f	\N	\N	\N	f
01a2c27b-1c4a-747f-a65a-532b597bcf0e	01a2c27b-1311-7fa6-a100-1a35a1f468f2	2026-12-29 15:46:18.757611+00	\N	\N	\N	0	t	t	2026-12-29 15:46:18.757611+00	\N	\N	f
01a2c27b-248f-7f3c-8d27-2c58a8a9b4e0	01a2c27b-1311-7fa6-a100-1a35a1f468f2	2026-12-29 15:46:19.919952+00	\N	\N	\N	0	t	f	\N	\N	\N	f
01a2c27b-2e87-7fdc-913e-ce0b4673d0c7	01a2c27b-132a-7182-9d99-75c47aa71fc5	2026-12-29 15:46:40.472008+00	\N	4752970647995731655	2026-12-29 15:46:22.472008+00	0	f	f	\N	\N	\N	f
01a2c27b-3062-7323-b1d9-6d60c5ccd2b7	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	2026-12-29 15:46:22.946196+00	\N	\N	\N	0	f	f	\N	\N	\N	f
\.
COPY public.dialect_versions (revision, name, source, added_at) FROM stdin;
1798559181828196	acme	name = 'acme'\ntimeout = '9s'\nretry_delays = []\nbody = '{{ payload.payer | decimal(0, 2) }}'\n[events.boleto]	2026-12-29 15:46:21.804962+00
1798559181976285	acme	name = 'acme'\ntimeout = '8s'\nretry_delays = []\nbody = '{{ payload.payer | decimal(0, 2) }}'\n[events.boleto]	2026-12-29 15:46:21.972745+00
\.
COPY public.erasures (id, event_id, account_id, by_text, sealed_text, matched, lower_bound, stage, resume_after, steps, due_at, waiting_for, quoting_webhooks, searched, erased, erased_in_archive, keys_with_text, created_at, finished_at) FROM stdin;
01a2c27b-208a-73bf-9fc7-20f309517634	01a2c27b-2067-7a57-a7bb-3d0e79a1adf2	\N	f	\N	1	f	archived_notices	\N	5	2026-12-29 15:46:19.816692+00	\N	{}	1	1	0	0	2026-12-29 15:46:18.889582+00	2026-12-29 15:46:19.813993+00
01a2c27b-2ee6-78da-8c54-175560e5a650	\N	\N	t	\\xc76586e729fe4c32638bb36d3bb5fd3a1291e91b0609f18ddd565aeb2d29fc2681fc45274184f231d4c77efb438d01019eecd98491f890e4bc3375	0	f	database	\N	0	2026-12-29 15:46:22.566307+00	\N	{}	0	0	0	0	2026-12-29 15:46:22.566307+00	\N
\.
COPY public.event_types (name, description, sample) FROM stdin;
boleto	\N	\N
\.
COPY public.events (id, account_id, feed_position, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload, ordering_key, search_block, transaction_id, med_id, txid, registry_revision) FROM stdin;
01a2c27b-1332-7ca0-824c-55a28a56dd93	1	844424930132714	2026-12-29 15:46:15.474789+00	pix.payout.failed	order-0	Eorder-0	order-0	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d30222c2265787465726e616c5f6964223a226f726465722d30222c226d65644964223a226f726465722d30222c227061796572223a224a6fc3a36f227d	4113939890466087615	1	\N	order-0	\N	\N
01a2c27b-1453-7a21-ba47-01b07b906083	1	844424930132719	2026-12-29 15:46:15.763633+00	pix.charge.paid	order-1	Eorder-1	order-1	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d31222c2265787465726e616c5f6964223a226f726465722d31222c226d65644964223a226f726465722d31222c227061796572223a224a6fc3a36f227d	842140288160000396	1	\N	order-1	\N	\N
01a2c27b-148f-7294-87e0-3525e96424cd	1	844424930132721	2026-12-29 15:46:15.823161+00	MedCreated	order-2	Eorder-2	order-2	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d32222c2265787465726e616c5f6964223a226f726465722d32222c226d65644964223a226f726465722d32222c227061796572223a224a6fc3a36f227d	4422025789410818563	1	\N	order-2	\N	\N
01a2c27b-14c5-7452-970b-229786015102	1	844424930132724	2026-12-29 15:46:15.87727+00	pix.charge.paid	order-3	Eorder-3	order-3	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d33222c2265787465726e616c5f6964223a226f726465722d33222c226d65644964223a226f726465722d33222c227061796572223a224a6fc3a36f227d	2948901799056768351	1	\N	order-3	\N	\N
01a2c27b-14df-728c-9492-6cea98490da2	1	844424930132726	2026-12-29 15:46:15.903159+00	MedCreated	order-4	Eorder-4	order-4	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d34222c2265787465726e616c5f6964223a226f726465722d34222c226d65644964223a226f726465722d34222c227061796572223a224a6fc3a36f227d	8094758992920151098	1	\N	order-4	\N	\N
01a2c27b-1510-7cc9-a82b-15e24e5864e7	1	844424930132729	2026-12-29 15:46:15.952799+00	pix.charge.expired	order-5	Eorder-5	order-5	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d35222c2265787465726e616c5f6964223a226f726465722d35222c226d65644964223a226f726465722d35222c227061796572223a224a6fc3a36f227d	-640084720896040159	1	\N	order-5	\N	\N
01a2c27b-1574-7fcf-bcaf-4ed555df6cb2	1	844424930132734	2026-12-29 15:46:16.052988+00	pix.charge.expired	order-6	Eorder-6	order-6	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d36222c2265787465726e616c5f6964223a226f726465722d36222c226d65644964223a226f726465722d36222c227061796572223a224a6fc3a36f227d	3021126916122100098	1	\N	order-6	\N	\N
01a2c27b-1c29-70ad-8454-33250bc8339d	1	844424930132738	2026-12-29 15:46:17.769042+00	pix.charge.expired	order-7	Eorder-7	order-7	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d37222c2265787465726e616c5f6964223a226f726465722d37222c226d65644964223a226f726465722d37222c227061796572223a224a6fc3a36f227d	-2338221418368716233	1	\N	order-7	\N	\N
01a2c27b-1c4a-71dc-8114-92eeb0b391be	1	844424930132742	2026-12-29 15:46:17.802116+00	pix.charge.expired	order-8	Eorder-8	order-8	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d38222c2265787465726e616c5f6964223a226f726465722d38222c226d65644964223a226f726465722d38222c227061796572223a224a6fc3a36f227d	3647763769251762488	1	\N	order-8	\N	\N
01a2c27b-204a-7950-9b03-28f79a3ed6db	1	844424930132749	2026-12-29 15:46:18.826582+00	pix.charge.expired	order-9	Eorder-9	order-9	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d39222c2265787465726e616c5f6964223a226f726465722d39222c226d65644964223a226f726465722d39222c227061796572223a224a6fc3a36f227d	-2499861631056584471	1	\N	order-9	\N	\N
01a2c27b-2067-7a57-a7bb-3d0e79a1adf2	1	844424930132755	2026-12-29 15:46:18.855646+00	pix.charge.expired	order-10	\N	\N	\\x7b7d	\N	1	\N	\N	\N	\N
01a2c27b-248f-7c6f-835d-e809846a3e92	1	844424930132772	2026-12-29 15:46:19.919777+00	pix.charge.expired	order-11	Eorder-11	order-11	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3131222c2265787465726e616c5f6964223a226f726465722d3131222c226d65644964223a226f726465722d3131222c227061796572223a224a6fc3a36f227d	-4658135952363329797	1	\N	order-11	\N	\N
01a2c27b-24a6-70da-88f6-05474972497c	1	844424930132774	2026-12-29 15:46:19.942053+00	pix.charge.created	order-12	Eorder-12	order-12	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3132222c2265787465726e616c5f6964223a226f726465722d3132222c226d65644964223a226f726465722d3132222c227061796572223a224a6fc3a36f227d	4087498144774950217	1	\N	order-12	\N	\N
01a2c27b-2c22-7f34-aa1b-022fa7e156b3	1	844424930132782	2026-12-29 15:46:21.85895+00	boleto	order-13	Eorder-13	order-13	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3133222c2265787465726e616c5f6964223a226f726465722d3133222c226d65644964223a226f726465722d3133222c227061796572223a224a6fc3a36f227d	-6593283053984661711	1	\N	order-13	\N	1798559181828196
01a2c27b-2e87-7aad-ad8f-c03256f7a407	1	844424930132791	2026-12-29 15:46:22.471667+00	MedCreated	order-14	Eorder-14	order-14	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3134222c2265787465726e616c5f6964223a226f726465722d3134222c226d65644964223a226f726465722d3134222c227061796572223a224a6fc3a36f227d	1660285684242625806	1	\N	order-14	\N	1798559181976285
01a2c27b-304e-7fcf-b087-06a785f2a59a	1	844424930132812	2026-12-29 15:46:22.926988+00	pix.payout.failed	order-15	Eorder-15	order-15	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3135222c2265787465726e616c5f6964223a226f726465722d3135222c226d65644964223a226f726465722d3135222c227061796572223a224a6fc3a36f227d	-2642368730017449303	1	\N	order-15	\N	1798559181976285
\.
COPY public.expiry_incident (only_row, last_minute) FROM stdin;
t	1970-01-01 00:00:00+00
\.
COPY public.feed_epochs (epoch, history) FROM stdin;
2	1798559173.242321/224585830/16474
3	1798559173.242321/-899623982/16474
\.
COPY public.feed_floors (account_id, feed_position, event_id) FROM stdin;
1	844424930132701	01a2c27b-0dc5-7de0-8cd4-c471799204db
\.
COPY public.form_submissions (hash, reply, expires_at) FROM stdin;
\\x6951c230b598f07b024f5336a55f7fe7eafa3f89b8c7dcd4d0af924e02497d3e	\\xdcb39a5ca0ad0389cdb262eacb9e0635ff47080b208b88f9e2410063246cd1260b972c94371977c5069ed52657db1d5f7fd3944b8ed49f3af90466118b89e68c5663d6c6708a0a697a75d80799f3b29c17a3d7c839bbefae6ea70cb0efe1b3e0aa7385aac35523bd52516a39007875611451413f2f3429b416627d49e8f7ae7c0fb87429423672c97b2a020629adc110eba9da565259d54be6ca0cfb82218367eec0889fcc1cd7a25eb7c71b28d8990542deee59e04952ee1751713d5138335532cfda162e7193b7c18f16b7db5fce2c4a66e0a09803f130635a43dd02acd85f241f9b1ec9320f2690af79a0d01e6b13f243975573a4b01ab2e05f7b40fb00efb1870beaa840d0ee077f213222b4e1b09590e61d94dd03a7eef0a61f19dbd1c9fa0d1489f7a0f448edcb18b6dc2fada430f7b00cfa1a76787eaa0a1211f45ae94c7a726241e0b50efadf5adceff819a9c85bd3830ff1871c981218869905801561f58a58fa3aa0d3734c5a3497925357efd85e879b6e0fb3cf4d350071f41c805c922b295614ba3433c894b5eaec345303c573bf726843325e769e6be6146fd69e387e9f356da8a6df4e7e5a035f0e38f5fbb5658c262942b916e1a19b7edca9f0248d8489c7d21e6bcbb15ccd924307f79b67d99f097375f0ad2b8f2f25a8a6098980bd0c0e4f5ab1c0b0f5887e5ccd1c53fe30885480de142140717480607001178297a2a5f132a03bac249d672f1a5b96c91c24ff3e5ccd885ec5c61a503b8e31babc17d293d49a8b8f536262f0d2c49d1b7d79fca6344c0fa870590da4b5164e402bd20e4f474b86c2e6ee33c18217641db0a357764a347c81ad59b2c894b84e8f4ef16746b684259ac74fb53e4926c65f790eb1efe5f24f94756b376d84c5f3871e449fba9c43bdbcfbd2df415ddcd3314de814b2fabc2e14c355423e811d98cd6a981a753470514a4ad6529a057798a8c89a5fa725d47a87e930bc40844cad7b963c7283e6886a21f08dbf71b69da96125a436ec8b3099ce7fc27cdb2044ae6ee6c9f8b918c63bdc3b44cea3bdd3dbf178ff9d93e7abbdd823d312865c364fec76ea48cbe8c00b4f8ad92c26dc52b5a970380bc563986c6a29469b434ef7de246b3dc8810dbee9b28fe7367413a973bd2407de12ef32a4c406cefe29b1d10412601535ecb36eb4431145ab06cae7b175ac5b88392d56842e83af60fc0ef97771167227b000361e2ef976562539b78977d0ea4dbe4aca6f9f0ff924ea03a40d4b23c8ee1fac44a41290e3e50785a73febcffc095b0a94ef3de91df06972550454427ea4becc9c9ccb10a313dc2ba71abac956758cc14eb886dddd400a4c1a24ab523185ffb40e3bc48786877e8481bb4eec6acff82abb59b6a568fb0c274da9a3c01171059774be3d731706b83fd60e519cf93c2fa24fed392e4366aff70accc528f85c6107e87d4becf8f00849ae3054372e5b166b0ffc16bea787c14d5d7c5896bc77b6b59c764501e82ea87d5c7c88ce2a58c54d125f1e7ef343100bf508195dcd29d40c4c6c3d5f3a4d217e5c11ffc72772863231231651b388c7828f5a3b23ce6dc80f79e58811aa9a23f8a074e3fbe3176e0e3e675c3231e81d8724e0d526d4df6a7daaf8ef4ba805cad3b01d6f56a477e16bed788168c90cda2f88579eac450f3d75fc99b6d0a97fd3d8078fcb5d9afd8806c1879991c4b97b4495044ea36de49b04a32c101ab58620d8d8a63166cd8561af00827fbb990b711cae281d30ea1c05b72457f56e828db780b0d6ad4bb4146e292be4ba34aca28ce646106c0f34044141f7d1ce6f1873875524de41668a94799c618f4bad05c3319708eb3f808877218b6ef03bd2c2bdadd6a546cfc19deebd5b3d225dcb0cd08fe2c030c7312d58760af47cdd263bc509ab99d1a4c3bd3239c2f1761867c51a820c0e4adfca26ffa6a42cdd3caf7ce806b2f793802d2ce0c2005361d9b69138f9cbb2b9340a1cf38cc76eb9b9103b1f45627cdac283c1faf4655252d3377a78645ce4154f4e05abe287ce60721e88696f61b9174c20c05c1d35f7753bf321743614446aa28ddbabc72ab5f2b7cb1c3949b791bb3dd38cc9e4bc8d058a8f5227defffc4c4c7d478d1a0ddc23c3b0bd060769616d1897b3d30394f8e5339a080f5822a3bf5b241332ce4546bc650cf94233d34853c619cbc6f19b96f495c26eac507be4b6800eb5358032273ae7870edbdb4c3cb7a92b3950005eec68135452d4735bd90ab66e0ba6e19aa32ef48e60099635b391f31538cf44c67203a8ef97a24d8fed1d797524ed9b31addd5fe300af1ac3ef23ef530f141fe6101dce97ee8876ea59782e264d88688e7e73bf265d312323543dcbb1b3da68314a09045d421a71163bbfc9298d9a75d6df314be97aa70cbee61aff7743f4d4dfddf3714940979d645426b336a1678689e3206f402598e5cc92833a07318f1e32def13ba7abc99b8c159009b8aac1e5254b411eabcd0ca196d2616797c66eed75f33b7a6f188e5ea49df26fff099682be7db8837770bd6e4b39c6f9edad2fdb348bc02e83cc5aee5fa3fd4dfa69098ba2bdf6edb940a6201f9292bce7f00d04bdf87db96ff8a673ac31565fce7f72927f92ffdd9fccd76e95894d258e6bc81703257ef41b50c262125530a17dc3ad5893597fd979ceec122bf619a1b026e031f97f1e0493cc88ca4271dc57e5d0fd3d12843290da9c49061b67ff39110a175a10b4a3385dcb897994dc6385cef3abbc482d2cc658501580ab68f009a0feb493f0f6cdaa26414769edaa3176df724b9eac01b5011788f4bc62805ab8f8b5fad7731af977f9598e82d16973e8c8a75d5359210b47a817d1b68d54519be8a614c0be808799f96e3c4ba01d1a0236ed9dba4a1994f59b0405eb9e085e366d523cecc6d4763c71c70a0b953a2004e3875db592e6fd9844615b456555c4570f4923ef67b64c5ee1927fb9ae9ad576dcb27dc49d8dab06f648be562671dcb06ca1	2026-12-29 15:51:22.885983+00
\.
COPY public.idempotent_replies (client_id, path, key, reply, created_at) FROM stdin;
cli_07a3efb3c122c895f10a0a4c	/replays	specimen	\\xc76586e729fe4c328e58f693e65158a6a2b1d96527233601699de7cc595e61c72b0076f278eb24a8a55edc306defed8dcda4720629a9d74614cdbf54c2546f01250612cbcfe0ec62413420aa04f95e36a77d9a5359db860f0c11714c6a602bf37ec23c23e600da9e03c2296b9b80173eda2b42c5b1049d8112f81db6044321c3e77f9dbf9e3060515f00afa90e714b27b4c8b0695299baa4498b32668d2fbc55406a81d179b3173fffae4213950d75134887cec8d39e61aa10165e6b380095f78277b5fbd401abfbf9a1fa1a2784d9bcb07670d11a72428ff0668eb5df239f955383c8851e1b005f7b05037c1016e671e5d58f7cdb230aaafdb4d36e2d6cd6dd8785484c9cdaf7f6a12618db11cff79506e029678f052d9f779d6cdc52fa42caae1764c41d0b20438acae71007cacc59f3aebb637325ce2c35a8cb38981eb67df5ca16fbc32b9a19774885a033e40c2c17541c9ea7a03e9973d3441c333b24d14252f988ae6dc4d5af737cb9433c92aad9	2026-12-29 15:46:22.898341+00
\.
COPY public.master_key (only_row, active, retiring) FROM stdin;
t	\\xc76586e729fe4c32	\N
\.
COPY public.minute_counts (minute, measure, count) FROM stdin;
2026-01-01 00:00:00+00	failed	1
\.
COPY public.password_tries (email_hash, network, tries, expires_at) FROM stdin;
\\xaf3c82544f648b38dc7d403473bb4b957cd04353afd9096fa871c1e469656c8c	127.0.0.1/32	1	2026-12-29 16:01:22.744397+00
\\x	127.0.0.1/32	1	2026-12-29 16:01:22.749621+00
\\xaf3c82544f648b38dc7d403473bb4b957cd04353afd9096fa871c1e469656c8c		1	2026-12-29 16:01:22.750972+00
\.
COPY public.past_urls (webhook_id, url_revision, shown_url) FROM stdin;
01a2c27b-249f-71ec-9033-3e4a7766a008	0	http://127.0.0.1:46615/hook
\.
COPY public.portal_links (id, account_id, role, name, token_id, link_hash, sign_in_hash, signed_in_at, expires_at) FROM stdin;
01a2c27b-302d-77d8-b385-9b837aa156a4	1	viewer	Owner	01a2c27b-0b93-7cde-b835-c85d9a024554	\\xa7fd16eb778bf791150800b52a1cfd2aa3ced18b755518a0d699c9a28b5bde08	\N	\N	2026-12-29 15:51:22.893485+00
\.
COPY public.replay_items (replay_id, webhook_id, delivery_id) FROM stdin;
01a2c27b-2ec6-7cea-8c8b-4c4ab9398214	01a2c27b-132a-7182-9d99-75c47aa71fc5	01a2c27b-14df-751f-9b2c-66b514875371
\.
COPY public.replay_listings (replay_id, retrying, cancelled, listed, resume_after) FROM stdin;
01a2c27b-1c61-79aa-b3a5-7126362bbe8c	0	0	1	\N
01a2c27b-2eac-7965-9d3a-a6e50384f070	0	0	1	\N
01a2c27b-2ec6-7cea-8c8b-4c4ab9398214	0	0	1	\N
01a2c27b-3036-7d92-b0da-86c8930e619e	0	0	0	\N
\.
COPY public.replays (id, account_id, filter, with_pending, state, matched, replayed, skipped, created_at, finished_at) FROM stdin;
01a2c27b-1c61-79aa-b3a5-7126362bbe8c	\N	{"reason": "cancelled", "status": "failed,expired", "event_id": "01a2c27b-1c4a-71dc-8114-92eeb0b391be"}	f	done	1	1	0	2026-12-29 15:46:17.825351+00	2026-12-29 15:46:18.757611+00
01a2c27b-2eac-7965-9d3a-a6e50384f070	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	f	cancelled	1	0	0	2026-12-29 15:46:22.50839+00	2026-12-29 15:46:22.524668+00
01a2c27b-2ec6-7cea-8c8b-4c4ab9398214	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	f	running	1	0	0	2026-12-29 15:46:22.534672+00	\N
01a2c27b-3036-7d92-b0da-86c8930e619e	1	{"status": "failed,expired", "external_id": "none"}	f	done	0	0	0	2026-12-29 15:46:22.898341+00	2026-12-29 15:46:22.898341+00
\.
COPY public.retractions (event_id, retracted_at, erased_at) FROM stdin;
01a2c27b-204a-7950-9b03-28f79a3ed6db	2026-12-29 15:46:18.841859+00	\N
01a2c27b-2067-7a57-a7bb-3d0e79a1adf2	\N	2026-12-29 15:46:19.758681+00
\.
COPY public.rewritten_bodies (delivery_id, registry_revision) FROM stdin;
01a2c27b-2c3d-7a2e-8c0e-3b7dfa27f40e	1798559181976285
\.
COPY public.schema_migrations (version, applied_at) FROM stdin;
1	2026-12-29 15:46:13.404347+00
2	2026-12-29 15:46:13.404347+00
3	2026-12-29 15:46:13.404347+00
4	2026-12-29 15:46:13.404347+00
5	2026-12-29 15:46:13.404347+00
6	2026-12-29 15:46:13.404347+00
7	2026-12-29 15:46:13.404347+00
8	2026-12-29 15:46:13.404347+00
9	2026-12-29 15:46:13.404347+00
10	2026-12-29 15:46:13.404347+00
11	2026-12-29 15:46:13.404347+00
12	2026-12-29 15:46:13.404347+00
13	2026-12-29 15:46:13.404347+00
14	2026-12-29 15:46:13.404347+00
15	2026-12-29 15:46:13.404347+00
16	2026-12-29 15:46:13.404347+00
17	2026-12-29 15:46:13.404347+00
18	2026-12-29 15:46:13.404347+00
19	2026-12-29 15:46:13.404347+00
20	2026-12-29 15:46:13.404347+00
21	2026-12-29 15:46:13.404347+00
22	2026-12-29 15:46:13.404347+00
23	2026-12-29 15:46:13.404347+00
24	2026-12-29 15:46:13.404347+00
25	2026-12-29 15:46:13.404347+00
26	2026-12-29 15:46:13.404347+00
27	2026-12-29 15:46:13.404347+00
28	2026-12-29 15:46:13.404347+00
29	2026-12-29 15:46:13.404347+00
30	2026-12-29 15:46:13.404347+00
31	2026-12-29 15:46:13.404347+00
32	2026-12-29 15:46:13.404347+00
33	2026-12-29 15:46:13.404347+00
34	2026-12-29 15:46:13.404347+00
35	2026-12-29 15:46:13.404347+00
\.
COPY public.sign_ins (hash, user_id, expires_at, vouched_at) FROM stdin;
\\x51cd766d2e7947b416202bf7113ba5db77e0ed2a165c9898a09c941cd6fc1f57	01a2c27b-2f82-7723-81a7-a32f0142c937	2026-12-30 03:46:22.827153+00	\N
\.
COPY public.tokens (id, name, role, hash, created_at, revoked_at, created_by, last4, last_used_at) FROM stdin;
01a2c27b-0b93-7cde-b835-c85d9a024554	admin	admin	\\xf115819e4a61fd556226b89b132f82062ee55482f6261a0a6e81a32ff1962b58	2026-12-29 15:46:13.523809+00	\N	uid 0	4c14	2026-12-29 15:46:16.033601+00
01a2c27b-0c51-7775-b657-57d8f2360f9a	publisher	publisher	\\x6762453d077e1cf53f966661bbdfdefd8b94e74dd9d62fee20868eeea0ff7dd6	2026-12-29 15:46:13.713471+00	\N	uid 0	ebcc	2026-12-29 15:46:16.033601+00
01a2c27b-0bef-7123-b98b-78ba6931125e	viewer	viewer	\\x92a1112bf61cfc7c2152b903aac2984b859844cae0acae6083038d67fc42e0a8	2026-12-29 15:46:13.615078+00	\N	uid 0	9814	2026-12-29 15:46:19.733875+00
\.
COPY public.users (id, email, account_id, role, password_hash, link_hash, link_expires_at, created_at, signed_in_at, link_made_by, link_maker_id) FROM stdin;
01a2c27b-2f82-7723-81a7-a32f0142c937	ops@example.com	\N	admin	$argon2id$v=19$m=19456,t=2,p=1$52v2TZoDgYjneQH1gye6Gw$m/YrC3YzmLpDacMMBd1BLZKwZU61UPg5hUgN5f1HaH8	\N	\N	2026-12-29 15:46:22.72234+00	2026-12-29 15:46:22.827118+00	\N	\N
\.
COPY public.webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, finished_at, manual_replay, event_type, status, reason) FROM stdin;
01a2c27b-1345-7b59-9bd7-313528d32886	01a2c27b-1332-7ca0-824c-55a28a56dd93	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	1	2026-12-29 15:46:15.493709+00	2026-12-29 15:46:15.705977+00	f	pix.payout.failed	expired	expiry_guard
01a2c27b-1476-7534-aaa6-498ffa4280e3	01a2c27b-1453-7a21-ba47-01b07b906083	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	1	2026-12-29 15:46:15.798325+00	2026-12-29 15:46:15.862557+00	f	pix.charge.paid	delivered	\N
01a2c27b-1476-7565-98b5-534f4ba3b11e	01a2c27b-1453-7a21-ba47-01b07b906083	01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	1	2026-12-29 15:46:15.798337+00	2026-12-29 15:46:15.862557+00	f	pix.charge.paid	delivered	\N
01a2c27b-1476-7569-9d3d-38f2b8f001db	01a2c27b-1453-7a21-ba47-01b07b906083	01a2c27b-12d6-77dc-be8c-82eb2608a231	1	2026-12-29 15:46:15.798338+00	2026-12-29 15:46:15.862557+00	f	pix.charge.paid	delivered	\N
01a2c27b-1491-772c-b449-a6e3ed8d22ec	01a2c27b-148f-7294-87e0-3525e96424cd	01a2c27b-132a-7182-9d99-75c47aa71fc5	1	2026-12-29 15:46:15.825448+00	2026-12-29 15:46:15.862557+00	f	MedCreated	delivered	\N
01a2c27b-14c5-784e-9d89-e61caf6728b8	01a2c27b-14c5-7452-970b-229786015102	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	1	2026-12-29 15:46:15.877519+00	\N	f	pix.charge.paid	pending	\N
01a2c27b-14c5-7867-afbb-2c0719f026c8	01a2c27b-14c5-7452-970b-229786015102	01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	1	2026-12-29 15:46:15.877525+00	\N	f	pix.charge.paid	pending	\N
01a2c27b-14c5-786b-803c-14c1146b67b6	01a2c27b-14c5-7452-970b-229786015102	01a2c27b-12d6-77dc-be8c-82eb2608a231	1	2026-12-29 15:46:15.877526+00	\N	f	pix.charge.paid	pending	\N
01a2c27b-14df-751f-9b2c-66b514875371	01a2c27b-14df-728c-9492-6cea98490da2	01a2c27b-132a-7182-9d99-75c47aa71fc5	1	2026-12-29 15:46:15.90332+00	2026-12-29 15:46:15.940058+00	f	MedCreated	failed	attempts_exhausted
01a2c27b-1511-70ad-8baf-37bda5ceebfb	01a2c27b-1510-7cc9-a82b-15e24e5864e7	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:15.953042+00	2026-12-29 15:46:16.02948+00	f	pix.charge.expired	failed	endpoint_gone
01a2c27b-1585-7b13-a8e9-2ae79927709b	01a2c27b-1574-7fcf-bcaf-4ed555df6cb2	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:16.069692+00	2026-12-29 15:46:17.697891+00	f	pix.charge.expired	failed	endpoint_unavailable
01a2c27b-1c29-7409-8b24-7f2638085bc7	01a2c27b-1c29-70ad-8454-33250bc8339d	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:17.769252+00	2026-12-29 15:46:17.789052+00	f	pix.charge.expired	failed	cancelled
01a2c27b-1c4a-747f-a65a-532b597bcf0e	01a2c27b-1c4a-71dc-8114-92eeb0b391be	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:17.802281+00	\N	t	pix.charge.expired	pending	\N
01a2c27b-204a-7ebd-86ef-a093e76f841a	01a2c27b-204a-7950-9b03-28f79a3ed6db	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:18.826921+00	2026-12-29 15:46:18.844638+00	f	pix.charge.expired	failed	cancelled
01a2c27b-2067-7d59-b481-e3235f6320f2	01a2c27b-2067-7a57-a7bb-3d0e79a1adf2	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:18.855834+00	2026-12-29 15:46:19.765024+00	f	pix.charge.expired	failed	erased
01a2c27b-248f-7f3c-8d27-2c58a8a9b4e0	01a2c27b-248f-7c6f-835d-e809846a3e92	01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	2026-12-29 15:46:19.919952+00	\N	f	pix.charge.expired	pending	\N
01a2c27b-24b2-73cb-ac67-a8a021242f07	01a2c27b-24a6-70da-88f6-05474972497c	01a2c27b-249f-71ec-9033-3e4a7766a008	1	2026-12-29 15:46:19.954237+00	2026-12-29 15:46:21.773636+00	f	pix.charge.created	failed	webhook_deleted
01a2c27b-2c3d-7a2e-8c0e-3b7dfa27f40e	01a2c27b-2c22-7f34-aa1b-022fa7e156b3	01a2c27b-2c13-73a2-8d0b-9bde6f30ca34	1	2026-12-29 15:46:21.885636+00	2026-12-29 15:46:22.422461+00	t	boleto	failed	bad_template
01a2c27b-2e87-7fdc-913e-ce0b4673d0c7	01a2c27b-2e87-7aad-ad8f-c03256f7a407	01a2c27b-132a-7182-9d99-75c47aa71fc5	1	2026-12-29 15:46:22.471991+00	\N	f	MedCreated	pending	\N
01a2c27b-3062-7323-b1d9-6d60c5ccd2b7	01a2c27b-304e-7fcf-b087-06a785f2a59a	01a2c27b-12a4-72d1-b0a5-9516171ca0cb	1	2026-12-29 15:46:22.946196+00	\N	f	pix.payout.failed	pending	\N
\.
COPY public.webhook_error_codes (webhook_id, last_error_coded) FROM stdin;
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	{"code": "attempt-http-status", "arguments": {"status": "429"}}
01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	{"code": "attempt-http-status", "arguments": {"status": "429"}}
01a2c27b-12d6-77dc-be8c-82eb2608a231	{"code": "attempt-http-status", "arguments": {"status": "429"}}
01a2c27b-1311-7fa6-a100-1a35a1f468f2	{"code": "attempt-http-status", "arguments": {"status": "410"}}
01a2c27b-132a-7182-9d99-75c47aa71fc5	{"code": "attempt-http-status", "arguments": {"status": "429"}}
\.
COPY public.webhook_health (webhook_id, last_success_at, last_failure_at, failing_since, last_error_kind, last_error, noticed_at) FROM stdin;
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	2026-12-29 15:46:15.820419+00	2026-12-29 15:46:15.90159+00	2026-12-29 15:46:15.90159+00	http_status	The server answered 429; only a 2xx counts as success.	\N
01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	2026-12-29 15:46:15.820702+00	2026-12-29 15:46:15.882307+00	2026-12-29 15:46:15.882307+00	http_status	The server answered 429; only a 2xx counts as success.	\N
01a2c27b-12d6-77dc-be8c-82eb2608a231	2026-12-29 15:46:15.853636+00	2026-12-29 15:46:15.903857+00	2026-12-29 15:46:15.903857+00	http_status	The server answered 429; only a 2xx counts as success.	\N
01a2c27b-1311-7fa6-a100-1a35a1f468f2	\N	2026-12-29 15:46:15.958722+00	2026-12-29 15:46:15.958722+00	http_status	The server answered 410; only a 2xx counts as success.	\N
01a2c27b-132a-7182-9d99-75c47aa71fc5	2026-12-29 15:46:15.829514+00	2026-12-29 15:46:15.907352+00	2026-12-29 15:46:15.907352+00	http_status	The server answered 429; only a 2xx counts as success.	\N
\.
COPY public.webhook_rates (webhook_id, next_request_at) FROM stdin;
01a2c27b-12d6-77dc-be8c-82eb2608a231	2026-12-29 15:46:15.640417+00
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	2000-01-01 00:00:00+00
\.
COPY public.webhook_response_times (webhook_id, milliseconds, requests, measured_at) FROM stdin;
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	27.631091	2	2026-12-29 15:46:16.658532+00
01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	14.209456000000001	2	2026-12-29 15:46:16.658532+00
01a2c27b-12d6-77dc-be8c-82eb2608a231	5.117746	2	2026-12-29 15:46:16.658532+00
01a2c27b-1311-7fa6-a100-1a35a1f468f2	0.9287110000000001	1	2026-12-29 15:46:16.658532+00
01a2c27b-132a-7182-9d99-75c47aa71fc5	2.358994	2	2026-12-29 15:46:16.658532+00
\.
COPY public.webhook_rests (webhook_id, began_at, ends_at) FROM stdin;
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	2026-12-29 15:46:15.939394+00	2026-12-29 15:46:16.90159+00
01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	2026-12-29 15:46:15.939394+00	2026-12-29 15:46:16.882307+00
01a2c27b-12d6-77dc-be8c-82eb2608a231	2026-12-29 15:46:15.939394+00	2026-12-29 15:46:16.903857+00
01a2c27b-132a-7182-9d99-75c47aa71fc5	2026-12-29 15:46:15.939394+00	2026-12-29 15:46:16.907352+00
\.
COPY public.webhooks (id, account_id, dialect, shown_url, secrets, events, description, allow_insecure, is_active, max_concurrency, created_at, updated_at, deleted_at, rate_limit, ordered, url_revision, chave, url_changed_at) FROM stdin;
01a2c27b-12a4-72d1-b0a5-9516171ca0cb	1	owem	http://shop:***@127.0.0.1:46615/hook	\\xc76586e729fe4c32049213ed1ccfb77200dbd64bca2708250fcabe7df93508c12e5ed0012fa6aac8c87028882b6f18bc50c0053845c9a10dc6f6b27a7915ea3311b9c95945ff48783dac0cabc4482fb2128265070826138905cdf1b0349546262156a3c123e7dac95b233e19196de16a3b1d3ba92969b80dbf11e721496c1c8045633907d9299b7be00b098d00af64e418847ce085b03fe6832ad6a4cd2ea9c0e766cbd846a324d6af7281aa04414dae0333097076ba1248a5b2a3217046168d33811d2b8255d821322d7163335fa616e2efe64fa681069aff8de13bb547caf660cea8701242823b819c31b990a002049d28a0096771a795c3cb6ef4ae710fc8934f7e358e8100e8b518b12c15b55ac7517bcef6fc3eaf8fee9bd9c66a	{pix.charge.paid,pix.payout.failed}	São Paulo	t	t	4	2026-12-29 15:46:15.332172+00	2026-12-29 15:46:15.332172+00	\N	\N	f	0	\N	\N
01a2c27b-12b5-7bc3-b060-6cf2fcf57b8e	1	owem	http://shop:***@127.0.0.1:46615/hook	\\xc76586e729fe4c32d8098b95b1df2572f153e0b2c2c7dd3f22126e74e0c3e95434ebcf56766b384a8ddead33624c31ccc91c858dfdb6d83772bf63113700a562476b0e63e7085965db8050a56075421c9458b2b4ee338b4a82e84fd3c7907a2a470da9da9e4b5d98f194211252d4e46d179bc3dad8623e5c8bdfed55c609cb8773b56f8d790f8fe3c7dbbad1038f80c198e6b28881a0a97b9468d140535e5a6c0dcb51e4cf96bfa015c50d709c772282cbdbd3d572e63b4a60e9cb240683e137afc5a0096772ec99aee3fbda0e09c5a511da3cb7a83db18824b1dfdc1096ba	{pix.charge.paid}	\N	t	t	\N	2026-12-29 15:46:15.349731+00	2026-12-29 15:46:15.349731+00	\N	\N	f	0	\N	\N
01a2c27b-12d6-77dc-be8c-82eb2608a231	1	standard	http://shop:***@127.0.0.1:46615/hook	\\xc76586e729fe4c32e5d2f3b719c2ccb14b7c228298ee27504efb25c7a8273605c1022f3ef3d97a08401d6ae88cfc3cc732b74ddef126bd02640b4cc1ce42cf0eaab0a4666cd005c283e9d50bd88e6bb284634fca1bf1f5687254428e0b313e71d4dad9f9322d96fec1cbc8e69f524d6916b1065e2cac7c90962351cf820b1adde701639b00bf11817c2a299828e84d9461b4e983137eec4e1f874a9f942913e45b16c1ec2b9292fcf92b1c2ead19e2ca33adc14867612e331f5fc54e20e3b7f5618b281ee38772a9759cc5034e72bd206beb5d094a2dbfb87052a0a813300b11f5c29c333d2a60c81d0d9f6c0ded7dae2c6ab535788ea5663eb45b26cad477e36215449969c3422c0c8b95a86c12e2120a3fdea9c1123696c3e82b7f370a75afefcde3e17bdc756952f04be8911e8dc0bcaa79d84f81e00846c7ccb46443051f94bcd3f42923069444360d5cd8337b0287003dd62c56a1dc05617d2488ca804e6bc45c796427984957ae8302410d727115a9e0412271	{pix.charge.paid}	\N	t	t	\N	2026-12-29 15:46:15.382485+00	2026-12-29 15:46:15.41781+00	\N	100	f	0	\N	\N
01a2c27b-132a-7182-9d99-75c47aa71fc5	1	fypay	http://shop:***@127.0.0.1:46615/hook	\\xc76586e729fe4c327338af40543ee98b968f1dc5631a53032dc51d1d50f5873c8a30656915df7a28b77dfcb226ca1b6a1ded0f03d9d7faf47de12e6ae9de62a38b2434d90e0c7f45cf926529a2358fe1dd72393e37123a239057ef2280ffb3dbc313229e7ebaf5c309a87ea885e11e8363f2e30f288a380ab9ce0c3622587e7fdc44ea142ccb7ca12fb0806abd480e4ae02eaa436ef6d2e27c351d4491965c2f1f5e73b34eb87b4523d50ca54afc9dd1fd98d1ca447ef7d94e450126e6dd01ebadf156b2a9daa136ac3cf8ed953bd0527f9981beef4d678c50d844d3df89ce	{MedCreated}	\N	t	t	\N	2026-12-29 15:46:15.46609+00	2026-12-29 15:46:15.46609+00	\N	\N	f	0	\N	\N
01a2c27b-1311-7fa6-a100-1a35a1f468f2	1	standard	http://shop:***@127.0.0.1:46615/hook	\\xc76586e729fe4c325a274e5604311071c7170382ff57f6cd05fbd11e9f455a7c002eb26fac9c812a35fa02e605d0294f681010a7c03de869f523af3d851161d9595f45a0509de34941e72982fac9601cc02a63b9f90a9ca9e457a456e732c7d122105e3fe145c406aeaebf5919e229d59a93e0af128d4738c8eeeb2b08961712a324dfbfd8131bbd79285f34386ba171612a14ac97ff15aafe4f6e53f006dc4dff7a2f008b556f86fa66fee57cbc074cb4802f333d3efa5ad984723f4868a1ffa05d050c1d9e66d27c1bad17a6661c8d052b4b4a5f9be6f2953b222d31c445726bca9d3d9a2629f1e6eb32710c0965b35f16a26d4a4ba82e03ae34c8f5c1a4801e784d711638a6b4840f2f316bb17b8c83bfb9770cb8190266c460923fa9e996f8da639c362e906d54b5cd109d649c9485d9640347391ef1fdd1676dce995f32c2654e5e526581e48833871f8233f7e703cc54fe0106451a70080b6c6dece8588114b71169e70500d2e66a65ab5980bd1e238c9b1565	{pix.charge.expired}	\N	t	f	\N	2026-12-29 15:46:15.441974+00	2026-12-29 15:46:15.959115+00	\N	\N	f	0	\N	\N
01a2c27b-249f-71ec-9033-3e4a7766a008	1	owem	http://127.0.0.1:46615/hook/moved	\\x	{pix.charge.created}	\N	t	f	\N	2026-12-29 15:46:19.935117+00	2026-12-29 15:46:19.963192+00	2026-12-29 15:46:19.982872+00	\N	f	214781552	\N	2026-12-29 15:46:19.966898+00
01a2c27b-2c13-73a2-8d0b-9bde6f30ca34	1	acme	http://127.0.0.1:46615/hook	\\xc76586e729fe4c3203780e232d32a716ebebfab2d6beb83ca5f9246dd9e3f82fb9e9e3004aa87b38126d4051d20c98f6172b825629ea02abe92aa90a08a6f507d1b1730d92a029ac3679fa5f285c06638fdf040a01750d5ffa6f3ebf429bf8bd5ec219898b338b17fe84c3f879d94bf17c25fd0c56569f278ca2548de67780510ba84ee3c36bbddff2f23f848d35f540a2f829fa93196e2fd57a280acca1d9ea629ced8f21e51104a7ded5d97942920415cbbcd25ff10625a880481998f89fa880970c149ba478bb7be2ea87c1ff8c0751a91a582fd97fecfea2283825704980981cd6dad9fe	{boleto}	\N	t	t	\N	2026-12-29 15:46:21.843225+00	2026-12-29 15:46:21.843225+00	\N	\N	f	0	\N	\N
\.
COPY public.webhooks_behind (webhook_id, found_at, waiting_since, noticed) FROM stdin;
01a2c27b-1311-7fa6-a100-1a35a1f468f2	2026-12-29 15:46:22.497527+00	\N	t
01a2c27b-249f-71ec-9033-3e4a7766a008	2026-12-29 15:46:22.497527+00	\N	t
\.
SELECT pg_catalog.setval('public.events_counted', 1050575, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.activity
    ADD CONSTRAINT activity_pkey PRIMARY KEY (minute, measure);
ALTER TABLE ONLY public.alert_pauses
    ADD CONSTRAINT alert_pauses_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (client_id);
ALTER TABLE ONLY public.archive_open_file
    ADD CONSTRAINT archive_open_file_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.backfills
    ADD CONSTRAINT backfills_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.cancellations
    ADD CONSTRAINT cancellations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.counted_until
    ADD CONSTRAINT counted_until_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_pkey PRIMARY KEY (delivery_id, started_at);
ALTER TABLE ONLY public.delivery_queue
    ADD CONSTRAINT delivery_queue_pkey PRIMARY KEY (delivery_id);
ALTER TABLE ONLY public.dialect_versions
    ADD CONSTRAINT dialect_versions_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.expiry_incident
    ADD CONSTRAINT expiry_incident_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.feed_epochs
    ADD CONSTRAINT feed_epochs_pkey PRIMARY KEY (epoch);
ALTER TABLE ONLY public.feed_floors
    ADD CONSTRAINT feed_floors_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.form_submissions
    ADD CONSTRAINT form_submissions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.idempotent_replies
    ADD CONSTRAINT idempotent_replies_pkey PRIMARY KEY (client_id, path, key);
ALTER TABLE ONLY public.master_key
    ADD CONSTRAINT master_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.minute_counts
    ADD CONSTRAINT minute_counts_pkey PRIMARY KEY (minute, measure);
ALTER TABLE ONLY public.password_tries
    ADD CONSTRAINT password_tries_pkey PRIMARY KEY (email_hash, network);
ALTER TABLE ONLY public.past_urls
    ADD CONSTRAINT past_urls_pkey PRIMARY KEY (webhook_id, url_revision);
ALTER TABLE ONLY public.portal_links
    ADD CONSTRAINT portal_links_link_hash_key UNIQUE (link_hash);
ALTER TABLE ONLY public.portal_links
    ADD CONSTRAINT portal_links_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.portal_links
    ADD CONSTRAINT portal_links_sign_in_hash_key UNIQUE (sign_in_hash);
ALTER TABLE ONLY public.replay_items
    ADD CONSTRAINT replay_items_pkey PRIMARY KEY (replay_id, webhook_id, delivery_id);
ALTER TABLE ONLY public.replay_listings
    ADD CONSTRAINT replay_listings_pkey PRIMARY KEY (replay_id);
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.retractions
    ADD CONSTRAINT retractions_pkey PRIMARY KEY (event_id);
ALTER TABLE ONLY public.rewritten_bodies
    ADD CONSTRAINT rewritten_bodies_pkey PRIMARY KEY (delivery_id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_link_hash_key UNIQUE (link_hash);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_error_codes
    ADD CONSTRAINT webhook_error_codes_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhook_health
    ADD CONSTRAINT webhook_health_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhook_rates
    ADD CONSTRAINT webhook_rates_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhook_response_times
    ADD CONSTRAINT webhook_response_times_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhook_rests
    ADD CONSTRAINT webhook_rests_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhooks_behind
    ADD CONSTRAINT webhooks_behind_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX accounts_by_change ON public.accounts USING btree (changed_at) WHERE (changed_at IS NOT NULL);
CREATE INDEX api_keys_by_account ON public.api_keys USING btree (account_id);
CREATE INDEX audit_log_by_account ON public.audit_log USING btree (account_id, id);
CREATE INDEX audit_with_payment_ids ON public.audit_log USING btree (id) WHERE ((details -> 'filter'::text) ?| ARRAY['end_to_end_id'::text, 'external_id'::text, 'transaction_id'::text]);
CREATE INDEX behind_worst_first ON public.webhooks_behind USING btree (waiting_since) WHERE (waiting_since IS NOT NULL);
CREATE INDEX deliveries_by_event ON public.webhook_deliveries USING btree (event_id);
CREATE INDEX deliveries_of_type ON public.webhook_deliveries USING btree (event_type, date_bin('00:00:01'::interval, inserted_at, '2000-01-01 00:00:00+00'::timestamp with time zone));
CREATE INDEX deliveries_of_webhook ON public.webhook_deliveries USING btree (uuid_hash_extended(webhook_id, (0)::bigint), inserted_at);
CREATE INDEX erasures_running ON public.erasures USING btree (id) WHERE (finished_at IS NULL);
CREATE INDEX events_by_end_to_end_id_hash ON public.events USING btree (search_block, hashtext(end_to_end_id)) WHERE (end_to_end_id IS NOT NULL);
CREATE INDEX events_by_external_id_hash ON public.events USING btree (search_block, hashtext(external_id)) WHERE (external_id IS NOT NULL);
CREATE UNIQUE INDEX events_by_key_hash ON public.events USING btree (hashtextextended(idempotency_key, (0)::bigint), ((hashtextextended(idempotency_key, (1)::bigint) # account_id))) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX events_by_med_id_hash ON public.events USING btree (search_block, hashtext(med_id)) WHERE (med_id IS NOT NULL);
CREATE INDEX events_by_transaction_id_hash ON public.events USING btree (search_block, hashtext(transaction_id)) WHERE (transaction_id IS NOT NULL);
CREATE INDEX events_by_txid_hash ON public.events USING btree (search_block, hashtext(txid)) WHERE (txid IS NOT NULL);
CREATE INDEX events_of_account ON public.events USING btree (account_id, feed_position);
CREATE INDEX events_of_type ON public.events USING btree (event_type, date_bin('00:00:01'::interval, inserted_at, '2000-01-01 00:00:00+00'::timestamp with time zone));
CREATE INDEX idempotent_replies_by_age ON public.idempotent_replies USING btree (created_at);
CREATE INDEX queue_blocked ON public.delivery_queue USING btree (webhook_id) WHERE (blocked AND (step >= 0));
CREATE INDEX queue_in_order ON public.delivery_queue USING btree (webhook_id, ordering_key, ordering_position, delivery_id) WHERE (ordering_key IS NOT NULL);
CREATE INDEX queue_lanes ON public.delivery_queue USING btree (webhook_id, bulk, due_at) WHERE held;
CREATE INDEX queue_newly_held ON public.delivery_queue USING btree (due_at) WHERE (held AND (step >= 0));
CREATE UNIQUE INDEX queue_one_in_flight_for_key ON public.delivery_queue USING btree (webhook_id, ordering_key) WHERE ((ordering_key IS NOT NULL) AND (lease IS NOT NULL));
CREATE INDEX queue_timed_by_webhook ON public.delivery_queue USING btree (webhook_id) WHERE (NOT held);
CREATE INDEX queue_timer ON public.delivery_queue USING btree (due_at) WHERE (NOT held);
CREATE INDEX replays_by_account ON public.replays USING btree (account_id, id);
CREATE INDEX replays_running ON public.replays USING btree (id) WHERE (state = 'running'::text);
CREATE INDEX rests_by_beginning ON public.webhook_rests USING btree (began_at);
CREATE INDEX sign_ins_by_user ON public.sign_ins USING btree (user_id);
CREATE INDEX undelivered_by_account ON public.webhook_deliveries USING btree (account_id, id) WHERE (reason IS NOT NULL);
CREATE INDEX undelivered_by_reason ON public.webhook_deliveries USING btree (reason, id) WHERE (reason IS NOT NULL);
CREATE INDEX undelivered_by_webhook ON public.webhook_deliveries USING btree (webhook_id, id) WHERE (reason IS NOT NULL);
CREATE INDEX users_by_account ON public.users USING btree (account_id);
CREATE INDEX webhooks_by_account ON public.webhooks USING btree (account_id);
CREATE INDEX webhooks_deleted ON public.webhooks USING btree (deleted_at) WHERE (deleted_at IS NOT NULL);
CREATE TRIGGER count_change BEFORE UPDATE ON public.accounts FOR EACH ROW EXECUTE FUNCTION public.count_account_change();
CREATE TRIGGER count_change AFTER INSERT OR UPDATE ON public.webhooks FOR EACH ROW EXECUTE FUNCTION public.count_webhook_change();
CREATE TRIGGER end_makers_links AFTER DELETE ON public.users FOR EACH ROW EXECUTE FUNCTION public.end_makers_links();
CREATE TRIGGER keep_past_url BEFORE UPDATE OF shown_url ON public.webhooks FOR EACH ROW WHEN ((old.shown_url <> new.shown_url)) EXECUTE FUNCTION public.keep_past_url();
CREATE TRIGGER note_late AFTER INSERT OR UPDATE OF inserted_at ON public.events FOR EACH ROW WHEN ((((clock_timestamp() - new.inserted_at) >= '00:00:30'::interval) AND ((clock_timestamp() - new.inserted_at) <= '8 days'::interval))) EXECUTE FUNCTION public.note_late_event();
CREATE TRIGGER note_late AFTER INSERT OR UPDATE OF status, inserted_at ON public.webhook_deliveries FOR EACH ROW WHEN ((((clock_timestamp() - new.inserted_at) >= '00:00:30'::interval) AND ((clock_timestamp() - new.inserted_at) <= '8 days'::interval))) EXECUTE FUNCTION public.note_late_delivery();
CREATE TRIGGER note_removed AFTER DELETE ON public.events REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION public.note_removed_events();
CREATE TRIGGER note_removed AFTER DELETE ON public.webhook_deliveries REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION public.note_removed_deliveries();
CREATE TRIGGER note_url_change BEFORE UPDATE OF shown_url ON public.webhooks FOR EACH ROW WHEN ((old.shown_url <> new.shown_url)) EXECUTE FUNCTION public.note_url_change();
CREATE TRIGGER record_feed_epoch AFTER UPDATE OF feed_epoch ON public.cluster FOR EACH ROW EXECUTE FUNCTION public.record_feed_epoch();
CREATE TRIGGER unblock_next AFTER DELETE ON public.delivery_queue FOR EACH ROW WHEN ((old.ordering_key IS NOT NULL)) EXECUTE FUNCTION public.unblock_next_delivery();
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.archive_open_file
    ADD CONSTRAINT archive_open_file_only_row_fkey FOREIGN KEY (only_row) REFERENCES public.archive(only_row) ON DELETE CASCADE;
ALTER TABLE ONLY public.portal_links
    ADD CONSTRAINT portal_links_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.replay_listings
    ADD CONSTRAINT replay_listings_replay_id_fkey FOREIGN KEY (replay_id) REFERENCES public.replays(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_link_maker_id_fkey FOREIGN KEY (link_maker_id) REFERENCES public.users(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
GRANT USAGE ON SEQUENCE public.events_counted TO PUBLIC;
