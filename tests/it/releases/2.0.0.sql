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
CREATE FUNCTION public.add_counts(counts jsonb, more jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
    RETURN counts || (SELECT jsonb_object_agg(key, value::bigint + coalesce((counts->>key)::bigint, 0)) FROM jsonb_each_text(more));
END $$;
CREATE FUNCTION public.begin_feed_epoch() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'the event feed cannot be used on a standby';
    END IF;
    IF NOT current_setting('transaction_read_only')::boolean THEN
        WITH begun AS (
            UPDATE cluster SET feed_epoch = feed_epoch + 1, feed_history = server_history() WHERE feed_history <> server_history()
            RETURNING feed_epoch, feed_history
        )
        INSERT INTO feed_epochs (epoch, history) SELECT * FROM begun;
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
CREATE FUNCTION public.database_identity() RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    identity jsonb := jsonb_build_object(
        'place', (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' || 'cluster'::regclass::oid,
        'version', current_setting('server_version_num')::int / 10000
    );
BEGIN
    RETURN identity || jsonb_build_object('server', (pg_control_system()).system_identifier::text);
EXCEPTION WHEN insufficient_privilege THEN -- some providers refuse that function
    RETURN identity;
END $$;
CREATE FUNCTION public.events_with_other_id(tagged text) RETURNS SETOF uuid
    LANGUAGE plpgsql STABLE ROWS 1
    SET enable_bitmapscan TO 'on'
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    RETURN QUERY SELECT id FROM events WHERE other_ids @> ARRAY[tagged COLLATE "C"];
END $$;
CREATE FUNCTION public.hold_cutoff(webhook uuid, seconds double precision) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    counted tstzmultirange :=
        (SELECT tstzmultirange(tstzrange('epoch', seen_at)) - down_during FROM uptime)
        - (SELECT paused_during FROM cluster)
        - (SELECT disabled_during FROM accounts WHERE id = (SELECT account_id FROM webhooks WHERE id = webhook));
BEGIN
    RETURN (
        SELECT max(lower(span) + make_interval(secs => since_then - seconds))
        FROM (
            SELECT span, sum(extract(epoch FROM upper(span) - lower(span))) OVER (ORDER BY span DESC) AS since_then
            FROM unnest(counted) AS span
        ) spans
        WHERE since_then >= seconds
    );
END $$;
CREATE FUNCTION public.is_withheld(sought uuid) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    delivery  webhook_deliveries;
    withdrawn withdrawn_events;
    event     record;
BEGIN
    IF NOT EXISTS (SELECT FROM withholding_jobs) THEN
        RETURN false;
    END IF;
    SELECT * INTO delivery FROM webhook_deliveries WHERE id = sought;
    SELECT * INTO withdrawn FROM withdrawn_events WHERE event_id = delivery.event_id;
    SELECT feed_position, inserted_at, end_to_end_id, external_id, transaction_id, med_id, txid, other_ids INTO event
    FROM events WHERE id = delivery.event_id;
    RETURN EXISTS (
        SELECT FROM withholding_jobs jobs
        WHERE (event.feed_position < jobs.feed_position) IS NOT FALSE
          -- A cancellation selects deliveries, and the others select events.
          AND CASE kind WHEN 'cancellation' THEN delivery.id ELSE delivery.event_id END < jobs.id
          AND (SELECT bool_and((key || ':' || value = ANY (event.other_ids) OR CASE key
                  WHEN 'account_id' THEN strpos(',' || value || ',', ',' || delivery.account_id || ',') > 0
                  WHEN 'webhook_id' THEN value::uuid = delivery.webhook_id
                  WHEN 'event_id' THEN value::uuid = delivery.event_id
                  WHEN 'event_type' THEN value = delivery.event_type
                  WHEN 'end_to_end_id' THEN value = event.end_to_end_id
                  WHEN 'external_id' THEN value = event.external_id
                  WHEN 'transaction_id' THEN value IN (event.transaction_id, event.med_id, event.txid)
                  WHEN 'retracted' THEN value::boolean = (withdrawn.retracted_at IS NOT NULL)
                  WHEN 'since' THEN value::timestamptz <= CASE kind WHEN 'cancellation' THEN delivery.inserted_at ELSE event.inserted_at END
                  WHEN 'until' THEN value::timestamptz > CASE kind WHEN 'cancellation' THEN delivery.inserted_at ELSE event.inserted_at END
                  WHEN 'by_text' THEN withdrawn.erased_at IS NOT NULL -- the text is sealed, so only its marks can be obeyed
                  WHEN 'by_list' THEN withdrawn.erased_at IS NOT NULL
                  ELSE true
              END) IS TRUE) FROM jsonb_each_text(filter)) IS NOT FALSE
    );
END $$;
CREATE FUNCTION public.no_later_than_now(moment timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE STRICT
    RETURN LEAST(moment, now());
CREATE FUNCTION public.note_changed_deliveries() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), status, sum(count)
    FROM (SELECT inserted_at, status, -1 AS count FROM old_rows UNION ALL SELECT inserted_at, status, 1 FROM new_rows) changed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_events() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), 'accepted', count(*) * CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END
    FROM changed WHERE inserted_at > now() - interval '8 days' GROUP BY 1;
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_failed_attempt() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    VALUES (coalesce(NEW.started_at, OLD.started_at), 'attempts_failed', CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END);
    IF NEW.error_kind = 'bad_template' THEN
        INSERT INTO count_changes VALUES (now(), 'bad_templates', 1);
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION public.note_pause() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.paused_at := now();
    RETURN NEW;
END $$;
CREATE FUNCTION public.note_removed_deliveries() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), status, -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE FUNCTION public.random_version() RETURNS bigint
    LANGUAGE sql
    RETURN (uuid_hash_extended(gen_random_uuid(), (0)::bigint) >> 1);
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
    disabled_during tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    alert_emails text[] DEFAULT '{}'::text[] NOT NULL,
    signing_key bytea,
    signing_key_last4 text,
    signing_key_at timestamp with time zone,
    version bigint DEFAULT public.random_version() NOT NULL,
    changed_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    reference text COLLATE pg_catalog."C"
);
CREATE TABLE public.alert_pauses (
    account_id bigint NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.api_keys (
    client_id text NOT NULL,
    account_id bigint NOT NULL,
    secret_hash bytea NOT NULL,
    last4 text,
    allowed_ips inet[] NOT NULL,
    permissions text[] NOT NULL,
    description text,
    created_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_used_at timestamp with time zone,
    revoked_at timestamp with time zone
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
ALTER TABLE ONLY public.audit_log ALTER COLUMN details SET STATISTICS 0;
CREATE TABLE public.chores (
    name text NOT NULL,
    reached timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL
);
CREATE TABLE public.cluster (
    only_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL,
    shows_certificate boolean DEFAULT false NOT NULL,
    paused_at timestamp with time zone,
    paused_during tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    identity jsonb,
    is_copy boolean DEFAULT false NOT NULL,
    feed_epoch bigint DEFAULT 0 NOT NULL,
    feed_history text NOT NULL,
    registry_revision bigint DEFAULT 0 NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
);
CREATE TABLE public.count_changes (
    second timestamp with time zone NOT NULL,
    measure text NOT NULL,
    count bigint NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='20000', vacuum_truncate='false');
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
    response_headers text,
    resent_after text,
    body bytea,
    url_ending text
);
ALTER TABLE ONLY public.delivery_attempts ALTER COLUMN error SET STATISTICS 0;
ALTER TABLE ONLY public.delivery_attempts ALTER COLUMN response_excerpt SET STATISTICS 0;
ALTER TABLE ONLY public.delivery_attempts ALTER COLUMN error_coded SET STATISTICS 0;
ALTER TABLE ONLY public.delivery_attempts ALTER COLUMN request_headers SET STATISTICS 0;
ALTER TABLE ONLY public.delivery_attempts ALTER COLUMN response_headers SET STATISTICS 0;
ALTER TABLE ONLY public.delivery_attempts ALTER COLUMN body SET STATISTICS 0;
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
    blocked boolean DEFAULT false NOT NULL,
    lane smallint DEFAULT 0 NOT NULL,
    bytes integer DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='on', vacuum_truncate='false');
CREATE TABLE public.dialect_versions (
    revision bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    added_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.erasure_items (
    erasure_id uuid NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    is_awaited boolean DEFAULT false NOT NULL
);
CREATE TABLE public.event_types (
    name text NOT NULL COLLATE pg_catalog."C",
    description text,
    sample text,
    is_standard boolean DEFAULT false NOT NULL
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
    registry_revision bigint,
    other_ids text[] COLLATE pg_catalog."C",
    erased_key bigint[],
    callback_url text,
    sealed_callback_url bytea
);
ALTER TABLE ONLY public.events ALTER COLUMN idempotency_key SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN end_to_end_id SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN external_id SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN payload SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN transaction_id SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN med_id SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN txid SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN other_ids SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN callback_url SET STATISTICS 0;
ALTER TABLE ONLY public.events ALTER COLUMN sealed_callback_url SET STATISTICS 0;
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
ALTER TABLE ONLY public.form_submissions ALTER COLUMN reply SET STATISTICS 0;
CREATE TABLE public.idempotent_replies (
    client_id text NOT NULL,
    path text NOT NULL,
    key text NOT NULL,
    reply bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY public.idempotent_replies ALTER COLUMN reply SET STATISTICS 0;
CREATE TABLE public.jobs (
    id uuid NOT NULL,
    kind text NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    account_id bigint,
    filter jsonb NOT NULL,
    sealed_text bytea,
    stage text,
    resume_after jsonb,
    counts jsonb DEFAULT '{}'::jsonb NOT NULL,
    lower_bound boolean DEFAULT false NOT NULL,
    noted uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    waiting_for text,
    moved_at timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    feed_position bigint DEFAULT '9223372036854775807'::bigint NOT NULL,
    remaining text[] DEFAULT '{}'::text[] NOT NULL
);
ALTER TABLE ONLY public.jobs ALTER COLUMN filter SET STATISTICS 0;
ALTER TABLE ONLY public.jobs ALTER COLUMN sealed_text SET STATISTICS 0;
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
CREATE TABLE public.schema_migrations (
    number integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.sign_ins (
    hash bytea NOT NULL,
    user_id uuid NOT NULL,
    vouched_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    id uuid NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hash bytea NOT NULL,
    last4 text,
    created_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_used_at timestamp with time zone,
    revoked_at timestamp with time zone
);
CREATE TABLE public.uptime (
    only_row boolean DEFAULT true NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    down_during tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    CONSTRAINT uptime_only_row_check CHECK (only_row)
);
CREATE TABLE public.users (
    id uuid NOT NULL,
    email text NOT NULL,
    account_id bigint,
    role text NOT NULL,
    password_hash text,
    link_hash bytea,
    link_expires_at timestamp with time zone,
    link_made_by text,
    link_maker_id uuid,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    signed_in_at timestamp with time zone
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
    reason text COLLATE pg_catalog."C",
    rewritten_revision bigint,
    ordering_key bigint,
    lane smallint
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_health (
    webhook_id uuid NOT NULL,
    url_revision integer,
    last_success_at timestamp with time zone,
    last_failure_at timestamp with time zone,
    last_event_failure_at timestamp with time zone,
    failing_since timestamp with time zone,
    last_error_kind text,
    last_error text,
    last_error_coded jsonb,
    timed_milliseconds double precision DEFAULT 0 NOT NULL,
    timed_requests double precision DEFAULT 0 NOT NULL,
    timed_at timestamp with time zone DEFAULT now() NOT NULL,
    incident text,
    noticed text,
    mailed text,
    incident_since timestamp with time zone,
    behind_since timestamp with time zone,
    waiting_since timestamp with time zone,
    behind_noticed boolean DEFAULT false NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE ONLY public.webhook_health ALTER COLUMN last_error SET STATISTICS 0;
ALTER TABLE ONLY public.webhook_health ALTER COLUMN last_error_coded SET STATISTICS 0;
CREATE TABLE public.webhook_rates (
    webhook_id uuid NOT NULL,
    next_request_at timestamp with time zone DEFAULT '2000-01-01 00:00:00+00'::timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.webhook_rests (
    webhook_id uuid NOT NULL,
    began_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    lane smallint DEFAULT 0 NOT NULL
);
CREATE TABLE public.webhooks (
    id uuid NOT NULL,
    account_id bigint NOT NULL,
    dialect text NOT NULL,
    events text[] NOT NULL,
    chave text,
    description text,
    secrets bytea NOT NULL,
    shown_url text NOT NULL,
    url_revision integer DEFAULT 0 NOT NULL,
    url_changed_at timestamp with time zone,
    allow_insecure boolean DEFAULT false NOT NULL,
    is_active boolean DEFAULT true NOT NULL,
    paused_at timestamp with time zone,
    max_concurrency integer,
    rate_limit integer,
    ordered boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    follows_callback_url boolean DEFAULT false NOT NULL,
    secret_rotated_at timestamp with time zone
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
CREATE TABLE public.withdrawn_events (
    event_id uuid NOT NULL,
    retracted_at timestamp with time zone,
    erased_at timestamp with time zone
);
CREATE VIEW public.withholding_jobs AS
 SELECT jobs.id,
    jobs.kind,
    jobs.filter,
    jobs.feed_position
   FROM public.jobs
  WHERE ((jobs.state = 'running'::text) AND ((jobs.kind = ANY (ARRAY['cancellation'::text, 'retraction'::text])) OR (jobs.filter ? 'now'::text)));
COPY public.accounts (id, name, is_active, disabled_during, alert_emails, signing_key, signing_key_last4, signing_key_at, version, changed_at, created_at, reference) FROM stdin;
0	pixhook notices	t	{}	{}	\N	\N	\N	-1516113732382475273	\N	2027-01-01 08:35:12.806619+00	\N
1	Example Shop	t	{}	{}	\\xc76586e729fe4c32e185f090c5613f29c1de182b76d2e4f37fb6e439da291f58a25e35765b389967e1845ee753079c7f9692d55e8c4e060d8e9ae9dcb32ae4b490086ebf3fbfd60fff9c26a07d8f328da5f9c892f9d0cbd74ebb5969138fa7b7baedbcbb80a4beede0f5a0a0616eef63	320e	2027-01-01 08:35:14.671973+00	2935239833029240138	2027-01-01 08:35:21.275089+00	2027-01-01 08:35:13.397509+00	\N
\.
COPY public.alert_pauses (account_id, ends_at) FROM stdin;
1	2027-01-01 08:35:22.467399+00
\.
COPY public.api_keys (client_id, account_id, secret_hash, last4, allowed_ips, permissions, description, created_by, created_at, last_used_at, revoked_at) FROM stdin;
cli_8217411a0d7286754c7866f0	1	\\x2799b5ccb3ca0ac9f475d398012441c77806ecbef51a3bf4c28c0f832f8e79ae	3063	{127.0.0.1}	{webhook:read,webhook:write}	\N	admin	2027-01-01 08:35:13.41053+00	2027-01-01 08:35:21.423624+00	\N
\.
COPY public.archive (only_row, id, url, due_by, problem, problem_at) FROM stdin;
t	8914dbd8-32e5-462f-a682-712e5d0bd319	s3://archive	2027-01-01 08:35:22.465601+00	\N	\N
\.
COPY public.archive_open_file (only_row, name, day, begun_at, cutoff, after_id, kept, worker, leased_until) FROM stdin;
t	day=2026-01-01/a.parquet	2026-01-01	2027-01-01 08:35:22.465601+00	2027-01-01 08:35:22.465601+00	8914dbd8-32e5-462f-a682-712e5d0bd319	{}	8914dbd8-32e5-462f-a682-712e5d0bd319	2027-01-01 08:35:22.465601+00
\.
COPY public.audit_log (id, at, actor_kind, actor, address, action, account_id, subject, details) FROM stdin;
01a2d063-85a7-7c0d-a7fe-1c150c239b26	2027-01-01 08:35:12.934472+00	command	uid 0	\N	token.create	\N	01a2d063-85a6-7a4a-9c50-cedba818817b	{"name": "admin", "role": "admin"}
01a2d063-8609-75f4-9c1e-409b12101dea	2027-01-01 08:35:13.032326+00	command	uid 0	\N	token.create	\N	01a2d063-8608-780d-9afc-e47605e259cd	{"name": "viewer", "role": "viewer"}
01a2d063-8666-713c-8b05-0c5b76ac132c	2027-01-01 08:35:13.124884+00	command	uid 0	\N	token.create	\N	01a2d063-8665-71bb-bd65-9a2f965088d8	{"name": "publisher", "role": "publisher"}
01a2d063-8777-761d-9bf9-1eedbff154a0	2027-01-01 08:35:13.391977+00	token	admin	127.0.0.1	account.create	1	1	{"name": "Example Shop", "is_active": true, "alert_emails": []}
01a2d063-8783-7986-91c0-b438069451b2	2027-01-01 08:35:13.409421+00	token	admin	127.0.0.1	api_key.create	1	cli_8217411a0d7286754c7866f0	{"allowed_ips": ["127.0.0.1/32"], "permissions": ["webhook:read", "webhook:write"]}
01a2d063-8824-7e8c-99e1-daad0b911add	2027-01-01 08:35:13.571574+00	system	pixhook	\N	settings.update	\N	\N	{"changed": {"retention": {"to": "1s", "from": null}}, "retention": "1s", "hold_limit": null, "notice_after": null, "console_passwords": null}
01a2d063-8c5b-72c9-a1eb-18fc912618f3	2027-01-01 08:35:14.649109+00	command	uid 0	\N	retention.set	\N	\N	{"changed": {"retention": {"to": "off", "from": "1s"}}, "retention": "off", "hold_limit": null, "notice_after": null, "console_passwords": null}
01a2d063-8c72-7a7b-8c50-e2389c17a36c	2027-01-01 08:35:14.671973+00	token	admin	127.0.0.1	signing_key.replace	1	1	{}
01a2d063-8c8e-7b38-8994-c2d080457191	2027-01-01 08:35:14.69208+00	token	admin	127.0.0.1	webhook.create	1	01a2d063-8c88-7ba6-b033-5625e3a7508c	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["pix.charge.paid", "pix.payout.failed"], "dialect": "owem", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": "São Paulo", "allow_insecure": true, "max_concurrency": 4, "follows_callback_url": false}
01a2d063-8c9c-7e19-94e7-07e1e47ec6bd	2027-01-01 08:35:14.710959+00	token	admin	127.0.0.1	webhook.create	1	01a2d063-8c98-7b44-b90b-a9e6e8428bdd	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["pix.charge.paid"], "dialect": "owem", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-8ca7-7a3a-9914-17ad84538ddf	2027-01-01 08:35:14.721775+00	token	admin	127.0.0.1	webhook.create	1	01a2d063-8ca4-7a46-8463-446f7dc4f6eb	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": 100, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-8cb2-79bb-87a5-cb913db15f0f	2027-01-01 08:35:14.735306+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2d063-8ca4-7a46-8463-446f7dc4f6eb	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": 100, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-8cba-787b-bef7-55d5a50ce29a	2027-01-01 08:35:14.742514+00	token	admin	127.0.0.1	webhook.create	1	01a2d063-8cb8-7b9a-b075-8ab1f9582211	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-8cc5-7140-b1b6-f70307c20120	2027-01-01 08:35:14.753734+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2d063-8cb8-7b9a-b075-8ab1f9582211	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-8ccc-72ee-9ba0-d8a05cbc637e	2027-01-01 08:35:14.760905+00	token	admin	127.0.0.1	webhook.create	1	01a2d063-8cca-785f-9c37-411b2f1a59c1	{"url": "http://shop:***@127.0.0.1:35437/hook", "events": ["MedCreated"], "dialect": "fypay", "headers": ["X-Shop-Key"], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-8f78-76e2-a549-ee21a134aea3	2027-01-01 08:35:15.445827+00	system	pixhook	\N	webhook.pause	1	01a2d063-8cb8-7b9a-b075-8ab1f9582211	{"reason": "endpoint_gone"}
01a2d063-95cc-7b50-92ca-5694a9997def	2027-01-01 08:35:17.066277+00	token	admin	127.0.0.1	deliveries.cancel	1	01a2d063-95cc-7b50-92ca-5694a9997def	{"filter": {"status": "pending", "event_id": "01a2d063-95bf-7a36-aae7-b500f9a48b12"}, "cancelled": 1}
01a2d063-960f-7507-85fa-bc7973be45ad	2027-01-01 08:35:17.125919+00	token	admin	127.0.0.1	deliveries.cancel	1	01a2d063-960f-7507-85fa-bc7973be45ad	{"filter": {"status": "pending", "event_id": "01a2d063-95fd-7150-a86d-e997ccf8fff5"}, "cancelled": 1}
01a2d063-9639-7c1d-b9a4-6c4ef9e42a8e	2027-01-01 08:35:17.169016+00	token	admin	127.0.0.1	replay.create	1	01a2d063-9632-723e-b1c5-287c2d7e8b0d	{"filter": {"reason": "cancelled", "status": "failed,expired", "event_id": "01a2d063-95fd-7150-a86d-e997ccf8fff5"}, "matched": 1}
01a2d063-9a27-7f27-a273-5ab391ed498a	2027-01-01 08:35:18.183284+00	token	admin	127.0.0.1	events.retract	1	01a2d063-9a27-7f27-a273-5ab391ed498a	{"filter": {"event_id": "01a2d063-9a20-7884-870c-a71d81a7b20b"}, "cancelled": 1, "retracted": 1}
01a2d063-9a71-7ad5-a59e-4f7d381c1657	2027-01-01 08:35:18.255841+00	token	admin	127.0.0.1	erasure.create	\N	01a2d063-9a70-7e3e-b1b6-09c2d1b5355d	{"now": true, "since": null, "until": null, "by_list": false, "by_text": false, "matched": 1, "event_id": "01a2d063-9a51-7113-9f8c-36b6f5dc7795", "lower_bound": false}
01a2d063-9f44-797d-97f7-8d473575f1bd	2027-01-01 08:35:19.481214+00	api_key	cli_8217411a0d7286754c7866f0	127.0.0.1	webhook.create	1	01a2d063-9f3e-7a90-b1cc-b3ffd151b1c1	{"url": "http://127.0.0.1:35437/hook", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "ordered": false, "is_active": false, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-9f9d-7df0-8188-5a6a1ba62a17	2027-01-01 08:35:19.576184+00	api_key	cli_8217411a0d7286754c7866f0	127.0.0.1	webhook.delete	1	01a2d063-9f3e-7a90-b1cc-b3ffd151b1c1	{"url": "http://127.0.0.1:35437/hook/moved", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "ordered": false, "is_active": false, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-9f8d-7e09-9511-ef145d07d98e	2027-01-01 08:35:19.544795+00	api_key	cli_8217411a0d7286754c7866f0	127.0.0.1	webhook.update	1	01a2d063-9f3e-7a90-b1cc-b3ffd151b1c1	{"url": "http://127.0.0.1:35437/hook/moved", "events": ["pix.charge.created"], "changed": {"url": {"to": "http://127.0.0.1:35437/hook/moved", "from": "http://127.0.0.1:35437/hook"}}, "dialect": "owem", "headers": [], "ordered": false, "is_active": false, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-a61a-75cb-bfec-4cf3c75f9bd9	2027-01-01 08:35:21.201472+00	token	admin	127.0.0.1	event_type.add	\N	boleto	{"description": null}
01a2d063-a623-71bf-8acf-c1a6131f15ef	2027-01-01 08:35:21.201472+00	token	admin	127.0.0.1	dialect.add	\N	acme	{"version": 1}
01a2d063-a6e2-79a2-842f-049cd7308e54	2027-01-01 08:35:21.431795+00	token	admin	127.0.0.1	dialect.add	\N	acme	{"version": 2}
01a2d063-a966-7f2c-88f6-7a6f8ec00a9d	2027-01-01 08:35:22.074565+00	token	admin	127.0.0.1	replay.create	\N	01a2d063-a95c-7b2c-9c33-b936f6fe8a06	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2d063-a97b-7117-bc17-1c74b3783854	2027-01-01 08:35:22.10183+00	token	admin	127.0.0.1	replay.create	\N	01a2d063-a977-70ad-9f93-0c71989aed5e	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2d063-a9c8-7b34-9bc6-a8dd9d26cebc	2027-01-01 08:35:22.183295+00	token	admin	127.0.0.1	erasure.create	\N	01a2d063-a9c7-78b5-b314-ec434cb8a896	{"now": false, "since": null, "until": null, "by_list": false, "by_text": true, "matched": 0, "event_id": null, "lower_bound": false}
01a2d063-aa7f-7288-8128-8e653a0ac919	2027-01-01 08:35:22.36536+00	user	ops@example.com	127.0.0.1	user.sign_in	\N	01a2d063-aa33-753c-a263-d106e1864d7e	{"role": "admin", "email": "ops@example.com"}
01a2d063-aaae-7a4a-9023-156cfd38c846	2027-01-01 08:35:22.411509+00	token	admin	127.0.0.1	portal_link.create	1	01a2d063-aaad-713c-bad9-645cb2550cfa	{"name": "Owner", "role": "viewer"}
01a2d063-a63b-7975-8506-a74c941bbb21	2027-01-01 08:35:21.260111+00	api_key	cli_8217411a0d7286754c7866f0	127.0.0.1	webhook.create	1	01a2d063-a636-7abd-83fc-908744744d76	{"url": "http://127.0.0.1:35437/hook", "events": ["boleto"], "dialect": "acme", "headers": [], "ordered": false, "is_active": true, "rate_limit": null, "description": null, "allow_insecure": true, "max_concurrency": null, "follows_callback_url": false}
01a2d063-a6ec-7611-917d-b024244bcb7b	2027-01-01 08:35:21.448858+00	token	admin	127.0.0.1	delivery.replay	1	01a2d063-a679-7df0-b950-331772f05f4a	{"was": "failed", "send_retracted": false}
01a2d063-a971-7fcb-aedf-1756df141ef0	2027-01-01 08:35:22.095046+00	token	admin	127.0.0.1	replay.cancel	\N	01a2d063-a95c-7b2c-9c33-b936f6fe8a06	{"matched": 1, "replayed": 0}
01a2d063-aa3b-70e2-9fac-8fceac72fe72	2027-01-01 08:35:22.290947+00	command	uid 0	\N	user.create	\N	01a2d063-aa33-753c-a263-d106e1864d7e	{"role": "admin", "email": "ops@example.com"}
01a2d063-aa3f-7277-8562-7828982a7859	2027-01-01 08:35:22.290947+00	command	uid 0	\N	user.set_password	\N	01a2d063-aa33-753c-a263-d106e1864d7e	{"role": "admin", "email": "ops@example.com"}
01a2d063-aac7-7938-88e6-fc3e976a0533	2027-01-01 08:35:22.419066+00	api_key	cli_8217411a0d7286754c7866f0	127.0.0.1	replay.create	1	01a2d063-aab6-72ad-875d-9d538b915c53	{"filter": {"status": "failed,expired", "external_id": "none"}, "matched": 0}
\.
COPY public.chores (name, reached) FROM stdin;
expiries	1970-01-01 00:00:00+00
bad_templates	1970-01-01 00:00:00+00
\.
COPY public.cluster (only_row, id, settings, shows_certificate, paused_at, paused_during, identity, is_copy, feed_epoch, feed_history, registry_revision) FROM stdin;
t	930a2068-7a82-4bbf-a0f3-d450f6a140df	{"retention": "off", "hold_limit": null, "notice_after": null, "console_passwords": null}	f	\N	{}	{"place": "16823/16393", "server": "7725755008158880625", "version": 15}	f	2	1798792512.571254/-899623982/16393	1798792521442237
\.
COPY public.count_changes (second, measure, count, id) FROM stdin;
2027-01-01 08:35:00+00	accepted	1	4b811d43-23d3-4602-a576-0b30d98a0125
2027-01-01 08:35:00+00	accepted	1	2ee2f1ab-ea85-42c5-87b8-8b7511e078d7
2027-01-01 08:35:00+00	delivered	3	08045ae8-5ee5-4373-9f6b-2476de7af23c
2027-01-01 08:35:00+00	first_attempts	3	b0b61ee7-f4c0-4bff-87e1-2634b757a9d4
2027-01-01 08:35:00+00	first_attempt_micros	166689	5063521f-043d-4c0a-921f-5883b98305ec
2027-01-01 08:35:00+00	delivered	1	289de11f-7633-4b71-bf80-549c37496056
2027-01-01 08:35:00+00	first_attempts	1	5fb4d8b2-aed1-4cea-a6c6-d596ce8c1824
2027-01-01 08:35:00+00	first_attempt_micros	143542	d4aee07f-c228-4f10-aae8-d38b35d4cfbd
2027-01-01 08:35:00+00	accepted	1	f0c4a498-8af8-4250-8151-9fc72225c367
2027-01-01 08:35:00+00	accepted	1	c2f06ea7-0823-4a7d-b9a5-e75af17a6ab0
2027-01-01 08:35:00+00	failed	1	31570d22-88a7-4bdf-81fc-9790da777cae
2027-01-01 08:35:00+00	first_attempts	4	9666fa0c-eecb-42a1-9091-dfcb481756c1
2027-01-01 08:35:00+00	first_attempt_micros	43209	7b5b5f8c-3a38-4f03-9d73-41f09367fe9c
2027-01-01 08:35:15.323697+00	attempts_failed	1	4537b616-ab2f-4e8d-b192-e2ab218c49cf
2027-01-01 08:35:15.323429+00	attempts_failed	1	b5234e2c-9278-41e0-bdb0-775d71a50d71
2027-01-01 08:35:15.345474+00	attempts_failed	1	c0c583a9-8fd1-42c6-807a-2a71deb29bcc
2027-01-01 08:35:15.346356+00	attempts_failed	1	e9b6fef1-4bd9-4e9f-a0bb-285654a63fb5
2027-01-01 08:35:00+00	accepted	1	39ca72dd-732c-4f4b-ba9e-00c731b82ea2
2027-01-01 08:35:00+00	failed	1	d05c0b7f-6a55-4956-af81-030fe7fb7cbc
2027-01-01 08:35:00+00	first_attempts	1	01800c49-7376-4be3-a1b3-b376df71554f
2027-01-01 08:35:00+00	first_attempt_micros	6260	ac360a0c-cf93-4826-ab96-f29c2e3b6e1a
2027-01-01 08:35:15.443983+00	attempts_failed	1	f3a88890-385b-4b56-9270-ff26c0ef1f16
2027-01-01 08:35:00+00	accepted	1	71f3c5b1-9782-4786-b4de-f4335875a984
2027-01-01 08:35:00+00	failed	1	a6a0e388-4072-449a-ac29-1e3c0b05675b
2027-01-01 08:35:00+00	accepted	1	c97dbd43-9e7e-4e65-947f-cbebc3614696
2027-01-01 08:35:00+00	failed	1	e4ab9c7e-0da4-4265-bfe4-0e19d1d84bea
2027-01-01 08:35:00+00	accepted	1	e1e47a68-9a06-44e5-a05f-a8ad81d848e6
2027-01-01 08:35:00+00	failed	1	b629c859-445c-47aa-a044-2ac2a6fdd187
2027-01-01 08:35:00+00	failed	-1	1567852b-2a99-4d92-97a0-415d6072a0c9
2027-01-01 08:35:00+00	accepted	1	b4a83ff3-ab72-44d6-9f0e-d610732a8dd1
2027-01-01 08:35:00+00	failed	1	6a314a3d-6417-4923-9c0e-0fa2b691b43e
2027-01-01 08:35:00+00	accepted	1	01c600db-d24c-435b-be08-663bd1abd086
2027-01-01 08:35:00+00	failed	1	e0f9221e-0079-448a-9a8c-4d4919dfd039
2027-01-01 08:35:00+00	accepted	1	365f810a-9341-419a-9214-db0513d273e7
2027-01-01 08:35:00+00	accepted	1	72f3b5de-e72b-41d3-89a6-7cf03a801754
2027-01-01 08:35:00+00	failed	1	8cc5f893-badb-42bc-8c43-299c82d73e33
2027-01-01 08:35:00+00	accepted	1	e95d7106-e2b3-4d34-99c3-b68b2e1206c3
2027-01-01 08:35:00+00	failed	1	90468811-604b-4fd5-a4f9-9efb62f1805a
2027-01-01 08:35:00+00	first_attempts	1	5d4e8c71-d316-48dc-a967-3750e7c40a1a
2027-01-01 08:35:00+00	first_attempt_micros	17841	94c70e91-6470-4cad-89d3-812948207922
2027-01-01 08:35:21.340418+00	attempts_failed	1	53e5c06a-71c9-4b3d-b8a8-8f805c159e6c
2027-01-01 08:35:21.382386+00	bad_templates	1	8ecba2db-e9cf-4ee4-b2bd-122ef70ba0f6
2027-01-01 08:35:00+00	failed	-1	4e1f06e8-2f5e-4450-a89d-5fe6d97c1444
2027-01-01 08:35:00+00	failed	1	ec614b22-ea52-486d-a5be-ecc8418cd24b
2027-01-01 08:35:21.90315+00	attempts_failed	1	acb11fe5-48da-4bcf-b2cb-1eb2e332d10e
2027-01-01 08:35:21.94596+00	bad_templates	1	27d99f53-431e-4735-92b2-3f19c8dc8690
2027-01-01 08:35:00+00	accepted	1	c19a2fc3-71ef-4afd-b237-5b4472734b2e
2027-01-01 08:35:00+00	accepted	1	eee0405c-a4a0-46e0-9dd7-995b1b5f96db
2026-01-01 00:00:00+00	failed	-1	32b83280-dd2e-4f29-9e8e-f3f18a4e3b38
\.
COPY public.delivery_attempts (delivery_id, started_at, duration_ms, response_status, error_kind, error, response_excerpt, error_coded, url_revision, remote_address, request_headers, response_headers, resent_after, body, url_ending) FROM stdin;
01a2d063-8e21-70e2-a502-665b055ed16f	2027-01-01 08:35:15.127802+00	3	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a06086fc118f96684a8626e7bb4d7ee27f2e54ad2fb6c031d2b6eb852c6b8a873d4de090a0b03043138310a020501	\N	\N	\N	\N
01a2d063-8e21-7117-a3a0-b8ed72418ada	2027-01-01 08:35:15.125881+00	5	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a0600582d4f77656d2d5369676e61747572650a756e7369676e65640a090a0b03043138310a020501	\N	\N	\N	\N
01a2d063-8e3d-7948-84c5-0eb2aa539645	2027-01-01 08:35:15.137669+00	1	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a07706978686f6f6b2f322e302e300a0c2aaf713afcb52dfabb60f349e0b4a182b29a81573b1c5f02050699798c2d8f9203043130370a020501	\N	\N	\N	\N
01a2d063-8e21-711b-b5be-a0549aa73eb9	2027-01-01 08:35:15.189205+00	2	200	\N	\N	\\x6ee36f00	\N	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a11706978686f6f6b2f322e302e300a12131476312c556164694e346652524b754677564b6c6955634a6e37374b5237614d454e4a58784562647a7638796e62733d2076312c36657753515a5237495566334b4e454943754933552b4b53496e794569526c71506a514c7849754e4a57383d0a0f103232340a0e00617574686f72697a6174696f6e0a2a2a2a0a0d	\N	\N	\N	\N
01a2d063-8ef6-7e1d-8499-f630b9e5c542	2027-01-01 08:35:15.323697+00	1	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a06084893a2b635f48ba7cb82389f0b96d3e1b1cc1a7dc2a17f9bec08983ecd1ab637090a0b03043138310a020501	content-length: 4\n	\N	\N	\N
01a2d063-8ef6-7e3e-a96a-de1504bdf5c8	2027-01-01 08:35:15.323429+00	4	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a0600582d4f77656d2d5369676e61747572650a756e7369676e65640a090a0b03043138310a020501	content-length: 4\n	\N	\N	\N
01a2d063-8f0c-75c3-96e4-c966fc9b2920	2027-01-01 08:35:15.345474+00	3	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a07706978686f6f6b2f322e302e300a0cc20b2a90df05cea05ac799fb3b58827ef8030bce720e43a22d73cd7a550e39a603043130370a020501	content-length: 4\n	\N	\N	\N
01a2d063-8ef6-7e42-9e76-13da59b9a1b9	2027-01-01 08:35:15.346356+00	3	429	http_status	The server answered 429; only a 2xx counts as success.	\\x6ee36f00	{"code": "attempt-http-status", "arguments": {"status": "429"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a11706978686f6f6b2f322e302e300a12131476312c31614167656347312f345a73544832734c75754c6f4c41425332446a71456636656a45536f3173316255413d2076312c50492b4f2b78306f4575746e6a64333674683450324c46325877327968703233437267687570686c5868673d0a0f103232340a0e00617574686f72697a6174696f6e0a2a2a2a0a0d	content-length: 4\n	\N	\N	\N
01a2d063-8f6e-70ee-8ef4-7c1a80d615e8	2027-01-01 08:35:15.443983+00	0	410	http_status	The server answered 410; only a 2xx counts as success.	\\x	{"code": "attempt-http-status", "arguments": {"status": "410"}}	0	127.0.0.1	\\x00582d53686f702d4b65790a2a2a2a0a11706978686f6f6b2f322e302e300a12131476312c6c304e396e4e436241476b475430753248455262304a4c6854786d61305030516a4b6a64316e634c33706b3d2076312c576d36706354614831514a73706f63373251386d6d4253554a2b336e5a5665324c382f6842494d386a744d3d0a0f103233330a0e00617574686f72697a6174696f6e0a2a2a2a0a0d	content-length: 0\n	\N	\N	\N
01a2d063-a679-7df0-b950-331772f05f4a	2027-01-01 08:35:21.340418+00	0	\N	bad_template	The dialect acme cannot write this request. Line 4 of its file: a text was given to decimal, and is not a number. Add a corrected version, then replay the delivery.	\N	{"code": "attempt-bad-template", "arguments": {"line": "4", "cause": "a text was given to decimal, and is not a number", "dialect": "acme"}}	0	\N	\\x	\N	\N	\N	\N
01a2d063-a679-7df0-b950-331772f05f4a	2027-01-01 08:35:21.90315+00	0	\N	bad_template	The dialect acme cannot write this request. Line 4 of its file: a text was given to decimal, and is not a number. Add a corrected version, then replay the delivery.	\N	{"code": "attempt-bad-template", "arguments": {"line": "4", "cause": "a text was given to decimal, and is not a number", "dialect": "acme"}}	0	\N	\\x	\N	\N	\N	\N
\.
COPY public.delivery_queue (delivery_id, webhook_id, due_at, expires_at, lease, leased_at, step, held, bulk, requeued_at, ordering_key, ordering_position, blocked, lane, bytes) FROM stdin;
01a2d063-8ef6-7e1d-8499-f630b9e5c542	01a2d063-8c88-7ba6-b033-5625e3a7508c	2027-01-01 09:35:15.325355+00	\N	\N	\N	1	f	f	\N	\N	\N	f	0	181
01a2d063-8ef6-7e3e-a96a-de1504bdf5c8	01a2d063-8c98-7b44-b90b-a9e6e8428bdd	2027-01-01 09:35:15.328336+00	\N	\N	\N	1	f	f	\N	\N	\N	f	0	181
01a2d063-8ef6-7e42-9e76-13da59b9a1b9	01a2d063-8ca4-7a46-8463-446f7dc4f6eb	2027-01-01 09:36:43.077382+00	\N	\N	\N	1	f	f	\N	\N	\N	f	0	224
01a2d063-95fd-766b-ae13-83a743c133ba	01a2d063-8cb8-7b9a-b075-8ab1f9582211	2027-01-01 08:35:18.0871+00	\N	\N	\N	0	t	t	2027-01-01 08:35:18.0871+00	\N	\N	f	0	0
01a2d063-9f2a-7afe-acc3-34c6583e3240	01a2d063-8cb8-7b9a-b075-8ab1f9582211	2027-01-01 08:35:19.466687+00	\N	\N	\N	0	t	f	\N	\N	\N	f	0	89
01a2d063-a934-70a4-9025-490623f2330d	01a2d063-8cca-785f-9c37-411b2f1a59c1	2027-01-01 08:35:40.036057+00	\N	6378977355113675480	2027-01-01 08:35:22.036057+00	0	f	f	\N	\N	\N	f	0	89
01a2d063-aadd-7032-bc17-b01a6371cbe7	01a2d063-8c88-7ba6-b033-5625e3a7508c	2027-01-01 08:35:22.461012+00	\N	\N	\N	0	f	f	\N	\N	\N	f	0	89
\.
COPY public.dialect_versions (revision, name, source, added_at) FROM stdin;
1798792521247803	acme	name = 'acme'\ntimeout = '9s'\nretry_delays = []\nbody = '{{ payload.payer | decimal(0, 2) }}'\n[events.boleto]	2027-01-01 08:35:21.201472+00
1798792521442237	acme	name = 'acme'\ntimeout = '8s'\nretry_delays = []\nbody = '{{ payload.payer | decimal(0, 2) }}'\n[events.boleto]	2027-01-01 08:35:21.431795+00
\.
COPY public.erasure_items (erasure_id, kind, id, is_awaited) FROM stdin;
01a2d063-9a70-7e3e-b1b6-09c2d1b5355d	publish	bea222a6-489f-c1f8-fe75-a77dc36532c6	f
01a2d063-9a70-7e3e-b1b6-09c2d1b5355d	event	01a2d063-9a51-7113-9f8c-36b6f5dc7795	f
\.
COPY public.event_types (name, description, sample, is_standard) FROM stdin;
boleto	\N	\N	f
\.
COPY public.events (id, account_id, feed_position, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload, ordering_key, search_block, transaction_id, med_id, txid, registry_revision, other_ids, erased_key, callback_url, sealed_callback_url) FROM stdin;
01a2d063-8cd0-7842-94e3-c3ad9da2c8e8	1	562949953422060	2027-01-01 08:35:14.768516+00	pix.payout.failed	order-0	Eorder-0	order-0	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d30222c2265787465726e616c5f6964223a226f726465722d30222c226d65644964223a226f726465722d30222c227061796572223a224a6fc3a36f227d	4113939890466087615	1	\N	order-0	\N	\N	\N	\N	\N	\N
01a2d063-8de5-7a9c-b417-42bd08e8ae97	1	562949953422065	2027-01-01 08:35:15.045663+00	pix.charge.paid	order-1	Eorder-1	order-1	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d31222c2265787465726e616c5f6964223a226f726465722d31222c226d65644964223a226f726465722d31222c227061796572223a224a6fc3a36f227d	842140288160000396	1	\N	order-1	\N	\N	\N	\N	\N	\N
01a2d063-8e3d-7565-8a07-54ed11ce3e6c	1	562949953422067	2027-01-01 08:35:15.133337+00	MedCreated	order-2	Eorder-2	order-2	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d32222c2265787465726e616c5f6964223a226f726465722d32222c226d65644964223a226f726465722d32222c227061796572223a224a6fc3a36f227d	4422025789410818563	1	\N	order-2	\N	\N	\N	\N	\N	\N
01a2d063-8ef6-78d1-ae8f-9cb8f2b3fdde	1	562949953422071	2027-01-01 08:35:15.318551+00	pix.charge.paid	order-3	Eorder-3	order-3	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d33222c2265787465726e616c5f6964223a226f726465722d33222c226d65644964223a226f726465722d33222c227061796572223a224a6fc3a36f227d	2948901799056768351	1	\N	order-3	\N	\N	\N	\N	\N	\N
01a2d063-8f0c-7182-9255-f1e3f9b5f047	1	562949953422073	2027-01-01 08:35:15.340094+00	MedCreated	order-4	Eorder-4	order-4	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d34222c2265787465726e616c5f6964223a226f726465722d34222c226d65644964223a226f726465722d34222c227061796572223a224a6fc3a36f227d	8094758992920151098	1	\N	order-4	\N	\N	\N	\N	\N	\N
01a2d063-8f6d-7b92-905d-5d9926d5c9c9	1	562949953422077	2027-01-01 08:35:15.437723+00	pix.charge.expired	order-5	Eorder-5	order-5	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d35222c2265787465726e616c5f6964223a226f726465722d35222c226d65644964223a226f726465722d35222c227061796572223a224a6fc3a36f227d	-640084720896040159	1	\N	order-5	\N	\N	\N	\N	\N	\N
01a2d063-8fca-7bd3-8749-3947d495cc64	1	562949953422080	2027-01-01 08:35:15.530739+00	pix.charge.expired	order-6	Eorder-6	order-6	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d36222c2265787465726e616c5f6964223a226f726465722d36222c226d65644964223a226f726465722d36222c227061796572223a224a6fc3a36f227d	3021126916122100098	1	\N	order-6	\N	\N	\N	\N	\N	\N
01a2d063-95bf-7a36-aae7-b500f9a48b12	1	562949953422084	2027-01-01 08:35:17.055638+00	pix.charge.expired	order-7	Eorder-7	order-7	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d37222c2265787465726e616c5f6964223a226f726465722d37222c226d65644964223a226f726465722d37222c227061796572223a224a6fc3a36f227d	-2338221418368716233	1	\N	order-7	\N	\N	\N	\N	\N	\N
01a2d063-95fd-7150-a86d-e997ccf8fff5	1	562949953422090	2027-01-01 08:35:17.117082+00	pix.charge.expired	order-8	Eorder-8	order-8	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d38222c2265787465726e616c5f6964223a226f726465722d38222c226d65644964223a226f726465722d38222c227061796572223a224a6fc3a36f227d	3647763769251762488	1	\N	order-8	\N	\N	\N	\N	\N	\N
01a2d063-9a20-7884-870c-a71d81a7b20b	1	562949953422099	2027-01-01 08:35:18.176532+00	pix.charge.expired	order-9	Eorder-9	order-9	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d39222c2265787465726e616c5f6964223a226f726465722d39222c226d65644964223a226f726465722d39222c227061796572223a224a6fc3a36f227d	-2499861631056584471	1	\N	order-9	\N	\N	\N	\N	\N	\N
01a2d063-9a51-7113-9f8c-36b6f5dc7795	1	562949953422106	2027-01-01 08:35:18.225067+00	pix.charge.expired	\N	\N	\N	\\x7b7d	\N	1	\N	\N	\N	\N	\N	{-1573898373144134104,-8472456104781382639}	\N	\N
01a2d063-9f2a-76b5-97ca-db3e6dcdba2b	1	562949953422135	2027-01-01 08:35:19.466419+00	pix.charge.expired	order-11	Eorder-11	order-11	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3131222c2265787465726e616c5f6964223a226f726465722d3131222c226d65644964223a226f726465722d3131222c227061796572223a224a6fc3a36f227d	-4658135952363329797	1	\N	order-11	\N	\N	\N	\N	\N	\N
01a2d063-9f4e-79d8-9be5-23438b5270af	1	562949953422137	2027-01-01 08:35:19.502615+00	pix.charge.created	order-12	Eorder-12	order-12	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3132222c2265787465726e616c5f6964223a226f726465722d3132222c226d65644964223a226f726465722d3132222c227061796572223a224a6fc3a36f227d	4087498144774950217	1	\N	order-12	\N	\N	\N	\N	\N	\N
01a2d063-a66a-793c-bce3-bb26f9b0b3ce	1	562949953422144	2027-01-01 08:35:21.322577+00	boleto	order-13	Eorder-13	order-13	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3133222c2265787465726e616c5f6964223a226f726465722d3133222c226d65644964223a226f726465722d3133222c227061796572223a224a6fc3a36f227d	-6593283053984661711	1	\N	order-13	\N	1798792521247803	\N	\N	\N	\N
01a2d063-a933-7bbf-8bc6-1aed754654e1	1	562949953422154	2027-01-01 08:35:22.035734+00	MedCreated	order-14	Eorder-14	order-14	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3134222c2265787465726e616c5f6964223a226f726465722d3134222c226d65644964223a226f726465722d3134222c227061796572223a224a6fc3a36f227d	1660285684242625806	1	\N	order-14	\N	1798792521442237	\N	\N	\N	\N
01a2d063-aacd-7890-8fe4-823800ef03e2	1	562949953422175	2027-01-01 08:35:22.445535+00	pix.payout.failed	order-15	Eorder-15	order-15	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3135222c2265787465726e616c5f6964223a226f726465722d3135222c226d65644964223a226f726465722d3135222c227061796572223a224a6fc3a36f227d	-2642368730017449303	1	\N	order-15	\N	1798792521442237	\N	\N	\N	\N
\.
COPY public.feed_epochs (epoch, history) FROM stdin;
1	1798792512.571254/224585830/16393
2	1798792512.571254/-899623982/16393
\.
COPY public.feed_floors (account_id, feed_position, event_id) FROM stdin;
1	562949953422046	01a2d063-8798-7b92-955a-3588a557cc01
\.
COPY public.form_submissions (hash, reply, expires_at) FROM stdin;
\\x6951c230b598f07b024f5336a55f7fe7eafa3f89b8c7dcd4d0af924e02497d3e	\\xdcb39a5ca0ad03895604a2c94d9e29e788cffc9c52a79c17f6a15f9e87e9c12dcb72fbf0b46eab2c07afab018b4162c8c1b0ecdd1141e2655da821c96b350983e5262be48bae118cb0757ecbc5784b6cc06345e6896d95e767ceabb99e6dec70b7cc60ea2ffc51ed66802528a5f7b7ace6e004f96da1be8d5c4542640d942b751c6bdd3a5281b1fbedc5ccb5b7713cdb4da632534aa0c2abe804967c4640db94f076ad4e15ee5a16fa5e9e44e8d94b09e9bfee2e027e2a232de9ce3c069376e31a72d1dc2498a7b675aa2906adb429cd551d95d946f1fdcd0bc24f94fb7f243522d9b8a12fe1da1e563e0ce2079f54f8e80a6bf4fe03b0b1c1dbad7662ec8c2abd7525582c710066e532cc6276f746e54e01c2d895e857f48176aa2b3f6b2c8a7ff22153d9f2153ba873f1f190789c3a4b44e49253abcddcfc4fe64270831e62d84089456860fe6e1f014712a8e63c58f8e1afd4bcb83d098326683916f1a889d5d35146cf41266705cf889559f52913fab7ac17879b7d1952c922fa91840241c907c1c5a85858f118620c57782ba883888ed175ab6fb33d06509898fa8ccd1623c4d8b874648c1adc45612b8df0d28927fa48486e03bb87a1eac62d8428a1e95423d44cbad11afac6de457189d9eb32ed8552b91e0ea167a93f70cb8695c071b477b56f04f6a5e77224ff4cef4a473b65fca689e876001a84f495a25e43fe1a313ba378c6729c9003041e37b52a1ae0142f03f2f0eb6b034996fba97fefcc5c7c783b46b004f72e16d6c217335bd19d8b10cb6cd7d679a1f09b53aff8f2c436457c5ec2cc83caffedfc2fb2e0aa8eca44280c00944768050d7c2a9d2ea7e30647c2090ae93dc3ca080b351d5b9693440d343e69704eb43adc2d4ef3753d69a410f4ad9f461d93a405bb35c563d85b69ce37adf057363441e821b92855d126372d2f3ab53e12fdc2db905f8161773493cd8dd314350f330f900ea6d7ac02e77f648be73da72545c01aa01b3032cbabcc7790cc49c78de2d9f6f237507180f385b2eb3db4588ed867598b62c88c3853e90dc80d6242182b2bcdc52e5acfd0cd997121066c670095b132892cd47c7fc0a10d28414c934eb52776f9da487392293c8e852066660e35c61fab5e957ebe7a8cb2dba4a12c55ae23e6fa520a1a6c67cb0057e2b7b4fb33984be38472ed2a2c0c914f6f19f8c5e99adbc8c72c534f1ba1b6ac4a4c922ad2a86a7756dc77b87bb5cbbf94c58bc286ac6f9fb96bd042569549fc123c20abf5f8947cd964a4f40be7129ea93f01b1097e31056dabb1d6a3f75be5485d254ee6da9a4c33edf90bb4149bb8977e9e9b4f7eed5f3af6c295dd689851a0c20413835e795a66c10554c0b6e170e271729754977786ac15c17e666c72d7b3d1b68168e0f4c2e59287a4e3e46a0ea1d77971b072edaf3a1a45ee3a53783719df3874ee50ba71413b791a59e588cd3516b9e9df29dc21379c48389fdbe8a2a67634890c6dfe083244e15d23f2efe09dc50c42b15bfa62064d4c0928fe7ebde8354b585b255558717c5e5ba00863277f48b38c1179186f81fd866d595e97ded41fdc2ec5573c38056f4de53bb53b97c83936fda19e9a5288eb4aaa60efff33b29f78da0362c6758afeccbbc4650f58d4bb421ce4ac0de6b7408cd501c0da9e1908b7f887a28480e8f4f390ad9ed90291450c06be731c9eb04e3f9653670af59db3a5810e819ff0fbec925bb4e3bc1f7f55d0b3d67b5f439122e495f9928619fccd4bbada8825f3e1d1988e70fc2f89a764a0bb4ac4df902f14f8c6bd3877a60427089b7e4615b1d43aa3466b4f70120f92905f5f96fa5bc7a7cb1f004475d124e785a0f6baf102551cab9fe19da4da11c30394335c4fe8ff4f778147af229c0c6308e7502a2d8fe4a6f1f0f93b2c11890a3ce042a0ab48f750c73cb96bd980da6ff06f42d51f827cc33af9912b8b591a8d44d99c2e4eb521136380e6e933aae8ba3d12417fa34e1999c575bc096bc0a038790056c6bb978cf289fd354722fa02be75af2b2f4978f00e2320abdfc393f15a8976da6d4847696ade728d5a9960e5b62ead8ea45c801b66e342bfc8e89b8bf817d34a24650517b15a2160af548fdf816af6882c20b58b5e3441c02dc895cfd6076f12dd259f98b529aab51e1fc5b32db80ca10d42baf4862f14f042fd1151c91d940edf5834559d7c76dc8feef099e531cb0b6a1c8caad9b1f689fd61d7b075d3ccf39f4da09700ae5e249428f8b32b4ff1117e7613a5b65f85bae36758471d8140eded7e85be290b7d8395179a3338833fd369aa69aec0a4f80de965f4b1f432c8816d7c383dbbc92c68da807d12e1dfc8594bce043f6bc57351a2dcaf617712f94fbf23dcf6d25afe3951e28ec38cbbec996448a16059ed4b60e374e30cdf0797971242a4fefb6424d7139d8b71d88c6c77457a43f1d4d1c7cbb48a2fdadbd2f0820ba4e018bda4e2069556fef7332a954d3ef92205092da73deb8d916a7869777854c4b0da01bae803886794e23e8907d5afeede0eee48e273863412169eb9026858cde22fe4d3706aadef6f79b9e90f2912ce288f27a333dc07e4b2ead452a85faab3b2e4358e6c5bdbf89a29847d67103303d17e7d8752f9b869817982194452ca3bf0b1519cb3e544842180b298862527bacf92fe073909898c9e44094cbf521d36d38001e5b43bfcd0384b7899b04b50cfb1ef55e7861e8b5e42cc56b92e570e07fde9dad242a29348e12084911c745b3e85ed27e1e7433ebf053fe67a615a970e58c4fa6f3496c6a51c643024971f1fe4d8921f8178fb08d46bbbec812589121b6f6ba7e2833b47e2e83f8edf0724da533193837d5a948f4ad75b12296e0918e9a1476ecdde7cbe7b0afdc88601719ffa5b1a17cf63388d91996f80124cf9dbb29c902d003706fab5a7767676b02d7f7df629fa5db67ae068ec70365300eb83343a0e95ba6166c3808728364200c16c5bbfb0b75162d09bb64f3aa903db7682e4	2027-01-01 08:40:22.40139+00
\.
COPY public.idempotent_replies (client_id, path, key, reply, created_at) FROM stdin;
cli_8217411a0d7286754c7866f0	/replays	3c6a8279d628d16065388481df6c286915f0dbe13d6d73cb763a8ac729ecb362	\\xc76586e729fe4c320be81dea95495f905c28565c1d1b5bd1c368416b5ff6d6e54bfb5c5d83f3028e21b118255cd0664f78cf65eaba57adda2b3770fb9a9df257b3cc8c909d2a6c6a6f06f9320e8e7f157d98aec94aa46ee2826ba761d76546fb122b177802a17e8de092604a268b0220c365e7885d1f4bbf718552d42aaf1b967b431a14235998d7c093e1f96d83b0791182271c69bf7c400b41469973efad7d6851884cb39c094c8329daf626f61603b5d144b2eec1b1412d783c478e1c6114c9d49ea1e7b553e16754d1df77703aba9840ea26bba66111d1fd77528c4db7d4620f4533648caddfd0926d279a46c4339237133912ffde316124ba272b2ad3ae432692302c07db5ba82adcdf2f112dac95bd6be2ab0c8991e4d473442795b4216291ecde84883fa3a65eb7400a1368a2de3932aec3e585cd7bd888de24facc27270d5fd8e5b007523597ec6ae75448b129012eb61d9046b0fcfc1b75669b209708cbd7ca05d307253ba7c5b0a6905a2db4ff018bb6a91eb810b1d02d94094ba67aae0bce1ef9aa68ad	2027-01-01 08:35:22.419066+00
\.
COPY public.jobs (id, kind, state, account_id, filter, sealed_text, stage, resume_after, counts, lower_bound, noted, due_at, waiting_for, moved_at, created_at, finished_at, feed_position, remaining) FROM stdin;
01a2d063-a977-70ad-9f93-0c71989aed5e	replay	running	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	\N	\N	\N	{"erased": 0, "listed": 1, "matched": 1, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 0, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:22.10183+00	\N	2027-01-01 08:35:22.10183+00	2027-01-01 08:35:22.10183+00	\N	562949953422158	{}
01a2d063-95cc-7b50-92ca-5694a9997def	cancellation	done	\N	{"status": "pending", "event_id": "01a2d063-95bf-7a36-aae7-b500f9a48b12"}	\N	\N	\N	{"erased": 0, "listed": 0, "matched": 0, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 1, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:22.075799+00	\N	2027-01-01 08:35:17.109553+00	2027-01-01 08:35:17.066277+00	2027-01-01 08:35:17.109553+00	562949953422085	{}
01a2d063-a9c7-78b5-b314-ec434cb8a896	erasure	running	\N	{"by_text": "true"}	\\xc76586e729fe4c32987c91fdc406fec461d5d3e626e94dff341873b12b98c0781ddaffda6a8191043724910762e4f1aaebc351ba015b1f86e488a0	database	\N	{"erased": 0, "listed": 0, "matched": 0, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 0, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:22.183295+00	\N	2027-01-01 08:35:22.183295+00	2027-01-01 08:35:22.183295+00	\N	562949953422159	{}
01a2d063-960f-7507-85fa-bc7973be45ad	cancellation	done	\N	{"status": "pending", "event_id": "01a2d063-95fd-7150-a86d-e997ccf8fff5"}	\N	\N	\N	{"erased": 0, "listed": 0, "matched": 0, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 1, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:22.146974+00	\N	2027-01-01 08:35:17.162678+00	2027-01-01 08:35:17.125919+00	2027-01-01 08:35:17.162678+00	562949953422091	{}
01a2d063-9a27-7f27-a273-5ab391ed498a	retraction	done	\N	{"event_id": "01a2d063-9a20-7884-870c-a71d81a7b20b"}	\N	\N	{"place": {"id": "01a2d063-9a20-7884-870c-a71d81a7b20b", "feed_position": 562949953422099}, "along_feed": false}	{"erased": 0, "listed": 0, "matched": 0, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 1, "retracted": 1, "never_arrived": 0, "keys_with_text": 0, "matched_events": 1, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:23.186942+00	\N	2027-01-01 08:35:18.214835+00	2027-01-01 08:35:18.183284+00	2027-01-01 08:35:18.214835+00	562949953422100	{}
01a2d063-9632-723e-b1c5-287c2d7e8b0d	replay	done	\N	{"reason": "cancelled", "status": "failed,expired", "event_id": "01a2d063-95fd-7150-a86d-e997ccf8fff5"}	\N	\N	\N	{"erased": 0, "listed": 1, "matched": 1, "replies": 0, "skipped": 0, "replayed": 1, "retrying": 0, "searched": 0, "cancelled": 0, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:23.085423+00	\N	2027-01-01 08:35:18.106572+00	2027-01-01 08:35:17.169016+00	2027-01-01 08:35:18.106572+00	562949953422095	{}
01a2d063-aab6-72ad-875d-9d538b915c53	replay	done	1	{"status": "failed,expired", "external_id": "none"}	\N	\N	\N	{"erased": 0, "listed": 0, "matched": 0, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 0, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:22.419066+00	\N	2027-01-01 08:35:22.419066+00	2027-01-01 08:35:22.419066+00	2027-01-01 08:35:22.419066+00	562949953422174	{}
01a2d063-9a70-7e3e-b1b6-09c2d1b5355d	erasure	done	\N	{"now": "true", "event_id": "01a2d063-9a51-7113-9f8c-36b6f5dc7795"}	\N	old_versions	\N	{"erased": 1, "listed": 0, "matched": 1, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 1, "cancelled": 0, "retracted": 0, "never_arrived": 1, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:24.378167+00	\N	2027-01-01 08:35:19.387022+00	2027-01-01 08:35:18.255841+00	2027-01-01 08:35:19.387022+00	562949953422107	{}
01a2d063-a95c-7b2c-9c33-b936f6fe8a06	replay	cancelled	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	\N	\N	\N	{"erased": 0, "listed": 1, "matched": 1, "replies": 0, "skipped": 0, "replayed": 0, "retrying": 0, "searched": 0, "cancelled": 0, "retracted": 0, "never_arrived": 0, "keys_with_text": 0, "matched_events": 0, "already_delivered": 0, "erased_in_archive": 0, "of_deleted_webhooks": 0}	f	{}	2027-01-01 08:35:22.074565+00	\N	2027-01-01 08:35:22.095046+00	2027-01-01 08:35:22.074565+00	2027-01-01 08:35:22.095046+00	562949953422156	{}
\.
COPY public.master_key (only_row, active, retiring) FROM stdin;
t	\\xc76586e729fe4c32	\N
\.
COPY public.minute_counts (minute, measure, count) FROM stdin;
2027-01-01 08:35:00+00	accepted	1
2027-01-01 08:35:00+00	expiries	1
2027-01-01 08:35:00+00	expired	1
2026-01-01 00:00:00+00	failed	1
\.
COPY public.password_tries (email_hash, network, tries, expires_at) FROM stdin;
\\xbe3c80bfd7ec1f72f226e7010b740c2ea5060e72b40d2683e85acf2d74d55980	127.0.0.1/32	1	2027-01-01 08:50:22.318515+00
\\x	127.0.0.1/32	1	2027-01-01 08:50:22.320392+00
\\xbe3c80bfd7ec1f72f226e7010b740c2ea5060e72b40d2683e85acf2d74d55980		1	2027-01-01 08:50:22.321327+00
\.
COPY public.past_urls (webhook_id, url_revision, shown_url) FROM stdin;
01a2d063-9f3e-7a90-b1cc-b3ffd151b1c1	0	http://127.0.0.1:35437/hook
\.
COPY public.portal_links (id, account_id, role, name, token_id, link_hash, sign_in_hash, signed_in_at, expires_at) FROM stdin;
01a2d063-aaad-713c-bad9-645cb2550cfa	1	viewer	Owner	01a2d063-85a6-7a4a-9c50-cedba818817b	\\xfff053d81e4f61e79b0a6c6bc1f3c302a514bbb21bd40d99baf5efc4ea07dddd	\N	\N	2027-01-01 08:40:22.413072+00
\.
COPY public.replay_items (replay_id, webhook_id, delivery_id) FROM stdin;
01a2d063-a977-70ad-9f93-0c71989aed5e	01a2d063-8cca-785f-9c37-411b2f1a59c1	01a2d063-8f0c-75c3-96e4-c966fc9b2920
\.
COPY public.schema_migrations (number, applied_at) FROM stdin;
1	2027-01-01 08:35:12.806619+00
2	2027-01-01 08:35:12.806619+00
3	2027-01-01 08:35:12.806619+00
4	2027-01-01 08:35:12.806619+00
5	2027-01-01 08:35:12.806619+00
6	2027-01-01 08:35:12.806619+00
7	2027-01-01 08:35:12.806619+00
8	2027-01-01 08:35:12.806619+00
9	2027-01-01 08:35:12.806619+00
10	2027-01-01 08:35:12.806619+00
11	2027-01-01 08:35:12.806619+00
12	2027-01-01 08:35:12.806619+00
13	2027-01-01 08:35:12.806619+00
14	2027-01-01 08:35:12.806619+00
15	2027-01-01 08:35:12.806619+00
16	2027-01-01 08:35:12.806619+00
17	2027-01-01 08:35:12.806619+00
18	2027-01-01 08:35:12.806619+00
19	2027-01-01 08:35:12.806619+00
20	2027-01-01 08:35:12.806619+00
21	2027-01-01 08:35:12.806619+00
22	2027-01-01 08:35:12.806619+00
23	2027-01-01 08:35:12.806619+00
24	2027-01-01 08:35:12.806619+00
25	2027-01-01 08:35:12.806619+00
26	2027-01-01 08:35:12.806619+00
27	2027-01-01 08:35:12.806619+00
28	2027-01-01 08:35:12.806619+00
29	2027-01-01 08:35:12.806619+00
30	2027-01-01 08:35:12.806619+00
31	2027-01-01 08:35:12.806619+00
32	2027-01-01 08:35:12.806619+00
33	2027-01-01 08:35:12.806619+00
34	2027-01-01 08:35:12.806619+00
35	2027-01-01 08:35:12.806619+00
36	2027-01-01 08:35:12.806619+00
37	2027-01-01 08:35:12.806619+00
38	2027-01-01 08:35:12.806619+00
39	2027-01-01 08:35:12.806619+00
40	2027-01-01 08:35:12.806619+00
41	2027-01-01 08:35:12.806619+00
42	2027-01-01 08:35:12.806619+00
\.
COPY public.sign_ins (hash, user_id, vouched_at, expires_at) FROM stdin;
\\x2e620b5919ec3d6f797cd7a40b19fbcb34d54df5f0685d5dbc3a7c25e5544f86	01a2d063-aa33-753c-a263-d106e1864d7e	\N	2027-01-01 20:35:22.365491+00
\.
COPY public.tokens (id, name, role, hash, last4, created_by, created_at, last_used_at, revoked_at) FROM stdin;
01a2d063-85a6-7a4a-9c50-cedba818817b	admin	admin	\\xeb77ad174573a545798ffaf652d7c0c14e8c951a35566be32e225b5c3a6291ee	7e7a	uid 0	2027-01-01 08:35:12.934649+00	2027-01-01 08:35:15.401499+00	\N
01a2d063-8665-71bb-bd65-9a2f965088d8	publisher	publisher	\\xc9b830493635030b2c18fc29ee4cee14468e75cd1f429df210f0bdc042deaa6d	bf7e	uid 0	2027-01-01 08:35:13.125116+00	2027-01-01 08:35:15.401499+00	\N
01a2d063-8608-780d-9afc-e47605e259cd	viewer	viewer	\\x29b2fa434dea44256cd3fe53a17e4808833b747b64b9df3f5d8f6d576c1d7cf3	33b0	uid 0	2027-01-01 08:35:13.032516+00	2027-01-01 08:35:19.023632+00	\N
\.
COPY public.uptime (only_row, seen_at, down_during) FROM stdin;
t	2027-01-01 08:35:21.123459+00	{["2027-01-01 08:35:12.806619+00","2027-01-01 08:35:13.666697+00"),["2027-01-01 08:35:13.669349+00","2027-01-01 08:35:15.018216+00")}
\.
COPY public.users (id, email, account_id, role, password_hash, link_hash, link_expires_at, link_made_by, link_maker_id, created_at, signed_in_at) FROM stdin;
01a2d063-aa33-753c-a263-d106e1864d7e	ops@example.com	\N	admin	$argon2id$v=19$m=19456,t=2,p=1$EEJ44mEqHmOa14GPndUcVg$SS99UCrlkC5Y2aTifb8TBIryQkVJDA0cPH472xCfZCs	\N	\N	\N	\N	2027-01-01 08:35:22.290947+00	2027-01-01 08:35:22.36536+00
\.
COPY public.webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, finished_at, manual_replay, event_type, status, reason, rewritten_revision, ordering_key, lane) FROM stdin;
01a2d063-8ce6-737d-b3ea-ee31dd4c9f6d	01a2d063-8cd0-7842-94e3-c3ad9da2c8e8	01a2d063-8c88-7ba6-b033-5625e3a7508c	1	2027-01-01 08:35:14.790218+00	2027-01-01 08:35:14.971142+00	f	pix.payout.failed	expired	expiry_guard	\N	\N	\N
01a2d063-8e21-70e2-a502-665b055ed16f	01a2d063-8de5-7a9c-b417-42bd08e8ae97	01a2d063-8c88-7ba6-b033-5625e3a7508c	1	2027-01-01 08:35:15.105055+00	2027-01-01 08:35:15.173921+00	f	pix.charge.paid	delivered	\N	\N	\N	\N
01a2d063-8e21-7117-a3a0-b8ed72418ada	01a2d063-8de5-7a9c-b417-42bd08e8ae97	01a2d063-8c98-7b44-b90b-a9e6e8428bdd	1	2027-01-01 08:35:15.105068+00	2027-01-01 08:35:15.173921+00	f	pix.charge.paid	delivered	\N	\N	\N	\N
01a2d063-8e3d-7948-84c5-0eb2aa539645	01a2d063-8e3d-7565-8a07-54ed11ce3e6c	01a2d063-8cca-785f-9c37-411b2f1a59c1	1	2027-01-01 08:35:15.13358+00	2027-01-01 08:35:15.173921+00	f	MedCreated	delivered	\N	\N	\N	\N
01a2d063-8e21-711b-b5be-a0549aa73eb9	01a2d063-8de5-7a9c-b417-42bd08e8ae97	01a2d063-8ca4-7a46-8463-446f7dc4f6eb	1	2027-01-01 08:35:15.105069+00	2027-01-01 08:35:15.235009+00	f	pix.charge.paid	delivered	\N	\N	\N	\N
01a2d063-8ef6-7e1d-8499-f630b9e5c542	01a2d063-8ef6-78d1-ae8f-9cb8f2b3fdde	01a2d063-8c88-7ba6-b033-5625e3a7508c	1	2027-01-01 08:35:15.318882+00	\N	f	pix.charge.paid	pending	\N	\N	\N	\N
01a2d063-8ef6-7e3e-a96a-de1504bdf5c8	01a2d063-8ef6-78d1-ae8f-9cb8f2b3fdde	01a2d063-8c98-7b44-b90b-a9e6e8428bdd	1	2027-01-01 08:35:15.31889+00	\N	f	pix.charge.paid	pending	\N	\N	\N	\N
01a2d063-8ef6-7e42-9e76-13da59b9a1b9	01a2d063-8ef6-78d1-ae8f-9cb8f2b3fdde	01a2d063-8ca4-7a46-8463-446f7dc4f6eb	1	2027-01-01 08:35:15.318891+00	\N	f	pix.charge.paid	pending	\N	\N	\N	\N
01a2d063-8f0c-75c3-96e4-c966fc9b2920	01a2d063-8f0c-7182-9255-f1e3f9b5f047	01a2d063-8cca-785f-9c37-411b2f1a59c1	1	2027-01-01 08:35:15.34036+00	2027-01-01 08:35:15.38259+00	f	MedCreated	failed	attempts_exhausted	\N	\N	\N
01a2d063-8f6e-70ee-8ef4-7c1a80d615e8	01a2d063-8f6d-7b92-905d-5d9926d5c9c9	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:15.438058+00	2027-01-01 08:35:15.495913+00	f	pix.charge.expired	failed	endpoint_gone	\N	\N	\N
01a2d063-8fdd-7fc3-9e84-eea8b796c88a	01a2d063-8fca-7bd3-8749-3947d495cc64	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:15.549985+00	2027-01-01 08:35:17.017672+00	f	pix.charge.expired	failed	endpoint_unavailable	\N	\N	\N
01a2d063-95c0-7084-86bf-c135cee2d7d1	01a2d063-95bf-7a36-aae7-b500f9a48b12	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:17.056032+00	2027-01-01 08:35:17.0966+00	f	pix.charge.expired	failed	cancelled	\N	\N	\N
01a2d063-95fd-766b-ae13-83a743c133ba	01a2d063-95fd-7150-a86d-e997ccf8fff5	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:17.117401+00	\N	t	pix.charge.expired	pending	\N	\N	\N	\N
01a2d063-9a20-7cd5-bb3f-fad3a82aa5f4	01a2d063-9a20-7884-870c-a71d81a7b20b	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:18.176802+00	2027-01-01 08:35:18.193005+00	f	pix.charge.expired	failed	cancelled	\N	\N	\N
01a2d063-9a51-7829-bcd6-e369ccc0ee9c	01a2d063-9a51-7113-9f8c-36b6f5dc7795	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:18.22551+00	2027-01-01 08:35:19.156837+00	f	pix.charge.expired	failed	erased	\N	\N	\N
01a2d063-9f2a-7afe-acc3-34c6583e3240	01a2d063-9f2a-76b5-97ca-db3e6dcdba2b	01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	2027-01-01 08:35:19.466687+00	\N	f	pix.charge.expired	pending	\N	\N	\N	\N
01a2d063-9f6b-7354-bbdb-43c93ac47d28	01a2d063-9f4e-79d8-9be5-23438b5270af	01a2d063-9f3e-7a90-b1cc-b3ffd151b1c1	1	2027-01-01 08:35:19.531208+00	2027-01-01 08:35:21.119837+00	f	pix.charge.created	failed	webhook_deleted	\N	\N	\N
01a2d063-a679-7df0-b950-331772f05f4a	01a2d063-a66a-793c-bce3-bb26f9b0b3ce	01a2d063-a636-7abd-83fc-908744744d76	1	2027-01-01 08:35:21.337871+00	2027-01-01 08:35:21.94596+00	t	boleto	failed	bad_template	1798792521442237	\N	\N
01a2d063-a934-70a4-9025-490623f2330d	01a2d063-a933-7bbf-8bc6-1aed754654e1	01a2d063-8cca-785f-9c37-411b2f1a59c1	1	2027-01-01 08:35:22.03604+00	\N	f	MedCreated	pending	\N	\N	\N	\N
01a2d063-aadd-7032-bc17-b01a6371cbe7	01a2d063-aacd-7890-8fe4-823800ef03e2	01a2d063-8c88-7ba6-b033-5625e3a7508c	1	2027-01-01 08:35:22.461012+00	\N	f	pix.payout.failed	pending	\N	\N	\N	\N
\.
COPY public.webhook_health (webhook_id, url_revision, last_success_at, last_failure_at, last_event_failure_at, failing_since, last_error_kind, last_error, last_error_coded, timed_milliseconds, timed_requests, timed_at, incident, noticed, mailed, incident_since, behind_since, waiting_since, behind_noticed) FROM stdin;
01a2d063-8c88-7ba6-b033-5625e3a7508c	0	2027-01-01 08:35:15.130807+00	2027-01-01 08:35:15.325355+00	2027-01-01 08:35:15.325355+00	2027-01-01 08:35:15.325355+00	http_status	The server answered 429; only a 2xx counts as success.	{"code": "attempt-http-status", "arguments": {"status": "429"}}	4.664024	2	2027-01-01 08:35:15.924919+00	\N	\N	\N	\N	\N	\N	f
01a2d063-8c98-7b44-b90b-a9e6e8428bdd	0	2027-01-01 08:35:15.131372+00	2027-01-01 08:35:15.328336+00	2027-01-01 08:35:15.328336+00	2027-01-01 08:35:15.328336+00	http_status	The server answered 429; only a 2xx counts as success.	{"code": "attempt-http-status", "arguments": {"status": "429"}}	10.399023999999999	2	2027-01-01 08:35:15.924919+00	\N	\N	\N	\N	\N	\N	f
01a2d063-8ca4-7a46-8463-446f7dc4f6eb	0	2027-01-01 08:35:15.191695+00	2027-01-01 08:35:15.34967+00	2027-01-01 08:35:15.34967+00	2027-01-01 08:35:15.34967+00	http_status	The server answered 429; only a 2xx counts as success.	{"code": "attempt-http-status", "arguments": {"status": "429"}}	5.804781	2	2027-01-01 08:35:15.924919+00	\N	\N	\N	\N	\N	\N	f
01a2d063-8cca-785f-9c37-411b2f1a59c1	0	2027-01-01 08:35:15.138954+00	2027-01-01 08:35:15.349159+00	2027-01-01 08:35:15.349159+00	2027-01-01 08:35:15.349159+00	http_status	The server answered 429; only a 2xx counts as success.	{"code": "attempt-http-status", "arguments": {"status": "429"}}	4.971499	2	2027-01-01 08:35:15.924919+00	\N	\N	\N	\N	\N	\N	f
01a2d063-8cb8-7b9a-b075-8ab1f9582211	0	\N	2027-01-01 08:35:15.444791+00	2027-01-01 08:35:15.444791+00	2027-01-01 08:35:15.444791+00	http_status	The server answered 410; only a 2xx counts as success.	{"code": "attempt-http-status", "arguments": {"status": "410"}}	0.808004	1	2027-01-01 08:35:15.924919+00	gone	\N	gone	2027-01-01 08:35:15.445827+00	2027-01-01 08:35:22.059422+00	\N	t
\.
COPY public.webhook_rates (webhook_id, next_request_at) FROM stdin;
01a2d063-8ca4-7a46-8463-446f7dc4f6eb	2027-01-01 08:35:15.082618+00
01a2d063-8c88-7ba6-b033-5625e3a7508c	2000-01-01 00:00:00+00
\.
COPY public.webhook_rests (webhook_id, began_at, ends_at, lane) FROM stdin;
01a2d063-8c88-7ba6-b033-5625e3a7508c	2027-01-01 08:35:15.381346+00	2027-01-01 08:35:16.325355+00	0
01a2d063-8c98-7b44-b90b-a9e6e8428bdd	2027-01-01 08:35:15.381346+00	2027-01-01 08:35:16.328336+00	0
01a2d063-8ca4-7a46-8463-446f7dc4f6eb	2027-01-01 08:35:15.381346+00	2027-01-01 08:35:16.34967+00	0
01a2d063-8cca-785f-9c37-411b2f1a59c1	2027-01-01 08:35:15.381346+00	2027-01-01 08:35:16.349159+00	0
\.
COPY public.webhooks (id, account_id, dialect, events, chave, description, secrets, shown_url, url_revision, url_changed_at, allow_insecure, is_active, paused_at, max_concurrency, rate_limit, ordered, created_at, updated_at, deleted_at, follows_callback_url, secret_rotated_at) FROM stdin;
01a2d063-8c88-7ba6-b033-5625e3a7508c	1	owem	{pix.charge.paid,pix.payout.failed}	\N	São Paulo	\\xc76586e729fe4c3297b92a1f86ef68d37299dbe8b9145dc4d2a6e3361eb7f0389c93694d2b8028fbfe0483d4a9ca623a9032ae0337960a1203f285755d7afb08149e592f432102b988ff119289d52de367a29f984577e35d409729ac6595f76d9ae9cb126f6670fd9c24ffc186495773bbbc2cb5645057bd2b70025f6b57861cd5e72c97aa6be1e934a45018a7c1d21ce4e4f9d6b9dea4e589644e97f31af61b76c47cb7ddab2cfde2f54f8dc326cb7cc1b3d2edd218256523a2643bffcd3e7468b6cf63f78892dd27aa74d52a7a279a322709d429c89c813bb4b3f2a14e149156080421edbc069e7711b3e93be5d5e8f804f984cac974a10a3194daa0ca0cf33523e20c14b4bc4b949587454a8ea9b116f1a2f37fa1b8ebe745468942	http://shop:***@127.0.0.1:35437/hook	0	\N	t	t	\N	4	\N	f	2027-01-01 08:35:14.696724+00	2027-01-01 08:35:14.696724+00	\N	f	\N
01a2d063-8c98-7b44-b90b-a9e6e8428bdd	1	owem	{pix.charge.paid}	\N	\N	\\xc76586e729fe4c32b501875f8ed762c37b2fd0d0c23856c857f91db4b1909ec84a10558ca4eb5f9e61e2170eff2e4d896fe2cd45dfcf6a97c5862c9b484e935d6d76b39a5c81b6695c6b97e6cb881e71dbf759db8f22c8d580390d65e3640a531d7b2c406f11dfbb713fc2bf9d91de2273b13fb5c7c172b735cab12969cb29f6e748cb203f8682368ae7c5e2020c371a4860b3e1be3ba48a68934bad934d5f8d5e6097a68e9150352abd251fb6a38a79ad85d1e7bdef7fd6c02effddf78c7fdb8d0e4480d06aff168631380736c77898b93df459efc2a8e7f935eec046b159	http://shop:***@127.0.0.1:35437/hook	0	\N	t	t	\N	\N	\N	f	2027-01-01 08:35:14.7127+00	2027-01-01 08:35:14.7127+00	\N	f	\N
01a2d063-8ca4-7a46-8463-446f7dc4f6eb	1	standard	{pix.charge.paid}	\N	\N	\\xc76586e729fe4c329a77adfe7ac0bda3c2f713b2db82bdc3fda33c1c4f87437d0920bf8373cd1a0ea9007ac0c07bfb48268e95c31204b6c6cced5f353c770aea648c06c38d5d292ec1bfad51c4fac600ad134021d1e2a53c1735d29dc5099f250430719e560503b713074e29277e81a52da29eadbb5d5bcc515b21a16e03d5c214cb045aad4afb73025442a1d0c71c4eb826a3db95dab833bef140a0cc4046a14569dff4bf6e5a2250f933e04d33360572152a99fd8dcecfe4c047580bbf696262a890b131f6e009339b99c4609815b7e4752d811343bb340a7377dbf65e053c159ce49f7c553497817bc4cd9fbf9c53ccdc4ccf821d2123f12f6c9e0e0a02f0e5f14cde103dd2907ed8f5a9f66de5ad9f2edbb0b6a2a648699b4913772bcc4dd3dac5cac435859f8cdd3393920c2fec0239876128aaef9225f3d4998592dc16993f31020af079693374644b43f15688965a5819ceeaa667dbc1a178825aa3b540182b6d7a51d4cc1071c85e4eb4a80410cb08e9e962	http://shop:***@127.0.0.1:35437/hook	0	\N	t	t	\N	\N	100	f	2027-01-01 08:35:14.724638+00	2027-01-01 08:35:14.737095+00	\N	f	2027-01-01 08:35:14.737088+00
01a2d063-8cca-785f-9c37-411b2f1a59c1	1	fypay	{MedCreated}	\N	\N	\\xc76586e729fe4c32faaee33966f8551e182537d12c916cf1848a45f53cd2f4e6c011d14d2fd30f17bf9476ac30ceda018b2faa1c6467928dcb4d3efaafe8f72664e55531c7ec08c30e4d43037330c8954c213da1b6ec80476b76b2553ad5418bc13273122b3c86c73e2bb81da73cc539fbfe8f5db1bba615090ace6f0af7220771d126860f9c2944d447539433c8ea6a6d3b83817c4cef1bf50aa9943841155e7c7c26cc3dcedfd1e1ab10a77f0f7f3eda19fe94db1f4782a393d12fb1cf91201a5a4ffbc7b92778199ec0e1c8838e4e5bfc5d922427eb8850aea89cb3cc53	http://shop:***@127.0.0.1:35437/hook	0	\N	t	t	\N	\N	\N	f	2027-01-01 08:35:14.762518+00	2027-01-01 08:35:14.762518+00	\N	f	\N
01a2d063-8cb8-7b9a-b075-8ab1f9582211	1	standard	{pix.charge.expired}	\N	\N	\\xc76586e729fe4c32f2ff63770a31ff7882370378d5423a72544bb07fb2f86f0c8618dd79307a2f51b550f88645f57f2224e18cfa576773ff642771502cd8eda525828d97e33eebfb51b55dbc7930c6f20436113479e4d9388dc3b7979aed54a43b79b74018cacc73da0ce1b6b4d0cb67b3fdaae40c0db601198de67c5bb4042298175c1e54aeda68b1ce169322af3fd4a60c4a33b186d96de06911c78c570ede8546ce4ef74b068b01abc15fece6e4e941178fd4a3ae141af5eb6a3d817fb34b4a112f05ab4fc19ebb50ad023a03dc708f2fee544ac818a06636bdd68c7b93f924315d9f4a49ecc7976be9eb23bbddec557972f94f191b9e95787a9c945be4c107dbe4ba8237c9bf158186cedbf2e094f1a6398a281c27e32913591a5123761ed5cad6c56a4ec0bb68698b1d71ee9efdbb35759d173f704b8531f73888f92e55e41730e1d65da81abc2bd25b67232a49d4cb4486503d65e5044ae86e9b140d4e55cc6190d23e9928b63731aff5ad2d857e0eeb003d1c	http://shop:***@127.0.0.1:35437/hook	0	\N	t	f	2027-01-01 08:35:15.445827+00	\N	\N	f	2027-01-01 08:35:14.744721+00	2027-01-01 08:35:15.445827+00	\N	f	2027-01-01 08:35:14.755647+00
01a2d063-9f3e-7a90-b1cc-b3ffd151b1c1	1	owem	{pix.charge.created}	\N	\N	\\x	http://127.0.0.1:35437/hook/moved	74715903	2027-01-01 08:35:19.5567+00	t	f	\N	\N	\N	f	2027-01-01 08:35:19.486653+00	2027-01-01 08:35:19.562249+00	2027-01-01 08:35:19.576184+00	f	\N
01a2d063-a636-7abd-83fc-908744744d76	1	acme	{boleto}	\N	\N	\\xc76586e729fe4c32c99188fb2e33f837832e23eace866ea2c506074b043d80801b4a5bbd220242e6949b0ba06bbf8fa7d9cc9c8721983f62bc98cc83e00a02ec0fd5091d76e105a2b8d75bfbdb39f0cd4db71afae7422cc9d041357af97a95b781304b42d46dd5b817f3eb7e9edccdeb8d6af9525baf1fbff9fb1e1754e0b517694fa57596dc5b5c9078c7f4fcc51eed388afb37d5cd3cbe386148c760ccd608cda4a8bdd871509a703923b4f5ca5fdc82e040acbb9bd242608f5c0a2635e1d6566357849b75406ea8921386d030325e65c1d6334ae45cecf8822e5bb28c4dff4bc7de25ffc6	http://127.0.0.1:35437/hook	0	\N	t	t	\N	\N	\N	f	2027-01-01 08:35:21.270669+00	2027-01-01 08:35:21.270669+00	\N	f	\N
\.
COPY public.withdrawn_events (event_id, retracted_at, erased_at) FROM stdin;
01a2d063-9a20-7884-870c-a71d81a7b20b	2027-01-01 08:35:18.196289+00	\N
01a2d063-9a51-7113-9f8c-36b6f5dc7795	\N	2027-01-01 08:35:19.148291+00
\.
SELECT pg_catalog.setval('public.events_counted', 1050575, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.alert_pauses
    ADD CONSTRAINT alert_pauses_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (client_id);
ALTER TABLE ONLY public.archive_open_file
    ADD CONSTRAINT archive_open_file_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chores
    ADD CONSTRAINT chores_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.count_changes
    ADD CONSTRAINT count_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_pkey PRIMARY KEY (delivery_id, started_at);
ALTER TABLE ONLY public.delivery_queue
    ADD CONSTRAINT delivery_queue_pkey PRIMARY KEY (delivery_id);
ALTER TABLE ONLY public.dialect_versions
    ADD CONSTRAINT dialect_versions_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.erasure_items
    ADD CONSTRAINT erasure_items_pkey PRIMARY KEY (erasure_id, kind, id);
ALTER TABLE ONLY public.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.feed_epochs
    ADD CONSTRAINT feed_epochs_pkey PRIMARY KEY (epoch);
ALTER TABLE ONLY public.feed_floors
    ADD CONSTRAINT feed_floors_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.form_submissions
    ADD CONSTRAINT form_submissions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.idempotent_replies
    ADD CONSTRAINT idempotent_replies_pkey PRIMARY KEY (client_id, path, key);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.uptime
    ADD CONSTRAINT uptime_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_link_hash_key UNIQUE (link_hash);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_health
    ADD CONSTRAINT webhook_health_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhook_rates
    ADD CONSTRAINT webhook_rates_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhook_rests
    ADD CONSTRAINT webhook_rests_pkey PRIMARY KEY (webhook_id, lane);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.withdrawn_events
    ADD CONSTRAINT withdrawn_events_pkey PRIMARY KEY (event_id);
CREATE INDEX accounts_by_change ON public.accounts USING btree (changed_at) WHERE (changed_at IS NOT NULL);
CREATE UNIQUE INDEX accounts_by_reference ON public.accounts USING btree (reference) WHERE (reference IS NOT NULL);
CREATE INDEX api_keys_by_account ON public.api_keys USING btree (account_id);
CREATE INDEX audit_log_by_account ON public.audit_log USING btree (account_id, id);
CREATE INDEX audit_of_cohorts ON public.audit_log USING btree (id) WHERE (details ? 'account_ids'::text);
CREATE INDEX audit_of_deleted_webhooks ON public.audit_log USING btree (subject) WHERE (action = 'webhook.delete'::text);
CREATE INDEX audit_with_filters ON public.audit_log USING btree (id) WHERE (details ? 'filter'::text);
CREATE INDEX deliveries_by_event ON public.webhook_deliveries USING btree (event_id);
CREATE INDEX deliveries_of_type ON public.webhook_deliveries USING btree (event_type, date_bin('00:00:01'::interval, inserted_at, '2000-01-01 00:00:00+00'::timestamp with time zone));
CREATE INDEX deliveries_of_webhook ON public.webhook_deliveries USING btree (uuid_hash_extended(webhook_id, (0)::bigint), inserted_at);
CREATE INDEX erasure_items_awaited ON public.erasure_items USING btree (erasure_id, id) WHERE is_awaited;
CREATE INDEX erasure_items_of_all ON public.erasure_items USING btree (kind, id);
CREATE INDEX events_by_end_to_end_id_hash ON public.events USING btree (search_block, hashtext(end_to_end_id)) WHERE (end_to_end_id IS NOT NULL);
CREATE INDEX events_by_external_id_hash ON public.events USING btree (search_block, hashtext(external_id)) WHERE (external_id IS NOT NULL);
CREATE UNIQUE INDEX events_by_key_hash ON public.events USING btree (COALESCE(hashtextextended(idempotency_key, (0)::bigint), erased_key[1]), COALESCE((hashtextextended(idempotency_key, (1)::bigint) # account_id), erased_key[2])) WHERE ((idempotency_key IS NOT NULL) OR (erased_key IS NOT NULL));
CREATE INDEX events_by_med_id_hash ON public.events USING btree (search_block, hashtext(med_id)) WHERE (med_id IS NOT NULL);
CREATE INDEX events_by_other_ids ON public.events USING gin (other_ids) WITH (fastupdate=off) WHERE (other_ids IS NOT NULL);
CREATE INDEX events_by_transaction_id_hash ON public.events USING btree (search_block, hashtext(transaction_id)) WHERE (transaction_id IS NOT NULL);
CREATE INDEX events_by_txid_hash ON public.events USING btree (search_block, hashtext(txid)) WHERE (txid IS NOT NULL);
CREATE INDEX events_of_account ON public.events USING btree (account_id, feed_position);
CREATE INDEX events_of_type ON public.events USING btree (event_type, date_bin('00:00:01'::interval, inserted_at, '2000-01-01 00:00:00+00'::timestamp with time zone));
CREATE INDEX events_with_callback_url ON public.events USING btree (id) WHERE (sealed_callback_url IS NOT NULL);
CREATE INDEX health_behind ON public.webhook_health USING btree (webhook_id) WHERE (behind_since IS NOT NULL);
CREATE INDEX health_worst_first ON public.webhook_health USING btree (waiting_since) WHERE (waiting_since IS NOT NULL);
CREATE INDEX idempotent_replies_by_age ON public.idempotent_replies USING btree (created_at);
CREATE INDEX jobs_by_account ON public.jobs USING btree (account_id, id);
CREATE INDEX jobs_running ON public.jobs USING btree (kind) WHERE (state = 'running'::text);
CREATE INDEX queue_blocked ON public.delivery_queue USING btree (webhook_id) WHERE (blocked AND (step >= 0));
CREATE INDEX queue_bulk_waiting ON public.delivery_queue USING btree (webhook_id) WHERE (bulk AND (held OR blocked) AND (step >= 0));
CREATE INDEX queue_in_order ON public.delivery_queue USING btree (webhook_id, ordering_key, ordering_position, delivery_id) WHERE (ordering_key IS NOT NULL);
CREATE INDEX queue_lanes ON public.delivery_queue USING btree (webhook_id, lane, bulk, due_at) WHERE held;
CREATE INDEX queue_newly_held ON public.delivery_queue USING btree (due_at) WHERE (held AND (step >= 0));
CREATE UNIQUE INDEX queue_one_in_flight_for_key ON public.delivery_queue USING btree (webhook_id, ordering_key) WHERE ((ordering_key IS NOT NULL) AND (lease IS NOT NULL));
CREATE INDEX queue_timed_by_webhook ON public.delivery_queue USING btree (webhook_id) WHERE (NOT held);
CREATE INDEX queue_timer ON public.delivery_queue USING btree (due_at) WHERE (NOT held);
CREATE INDEX rests_by_beginning ON public.webhook_rests USING btree (began_at);
CREATE INDEX sign_ins_by_user ON public.sign_ins USING btree (user_id);
CREATE INDEX undelivered_by_account ON public.webhook_deliveries USING btree (account_id, id) WHERE (reason IS NOT NULL);
CREATE INDEX undelivered_by_reason ON public.webhook_deliveries USING btree (reason, id) WHERE (reason IS NOT NULL);
CREATE INDEX undelivered_by_webhook ON public.webhook_deliveries USING btree (webhook_id, id) WHERE (reason IS NOT NULL);
CREATE INDEX users_by_account ON public.users USING btree (account_id);
CREATE INDEX webhooks_by_account ON public.webhooks USING btree (account_id, deleted_at);
CREATE INDEX webhooks_deleted ON public.webhooks USING btree (deleted_at, id) WHERE (deleted_at IS NOT NULL);
CREATE INDEX webhooks_in_use ON public.webhooks USING btree (id) WHERE ((deleted_at IS NULL) AND (id IS NOT NULL));
CREATE TRIGGER count_change BEFORE UPDATE ON public.accounts FOR EACH ROW EXECUTE FUNCTION public.count_account_change();
CREATE TRIGGER count_change AFTER INSERT OR UPDATE ON public.webhooks FOR EACH ROW EXECUTE FUNCTION public.count_webhook_change();
CREATE TRIGGER note_added AFTER INSERT ON public.events REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.note_events();
CREATE TRIGGER note_changed AFTER UPDATE ON public.webhook_deliveries REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.note_changed_deliveries();
CREATE TRIGGER note_failed AFTER INSERT ON public.delivery_attempts FOR EACH ROW WHEN ((new.error_kind IS NOT NULL)) EXECUTE FUNCTION public.note_failed_attempt();
CREATE TRIGGER note_pause BEFORE UPDATE OF is_active ON public.webhooks FOR EACH ROW WHEN ((old.is_active AND (NOT new.is_active))) EXECUTE FUNCTION public.note_pause();
CREATE TRIGGER note_removed AFTER DELETE ON public.delivery_attempts FOR EACH ROW WHEN (((old.error_kind IS NOT NULL) AND (old.started_at > (now() - '8 days'::interval)))) EXECUTE FUNCTION public.note_failed_attempt();
CREATE TRIGGER note_removed AFTER DELETE ON public.events REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.note_events();
CREATE TRIGGER note_removed AFTER DELETE ON public.webhook_deliveries REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION public.note_removed_deliveries();
CREATE TRIGGER unblock_next AFTER DELETE ON public.delivery_queue FOR EACH ROW WHEN ((old.ordering_key IS NOT NULL)) EXECUTE FUNCTION public.unblock_next_delivery();
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.archive_open_file
    ADD CONSTRAINT archive_open_file_only_row_fkey FOREIGN KEY (only_row) REFERENCES public.archive(only_row) ON DELETE CASCADE;
ALTER TABLE ONLY public.portal_links
    ADD CONSTRAINT portal_links_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_link_maker_id_fkey FOREIGN KEY (link_maker_id) REFERENCES public.users(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
GRANT USAGE ON SEQUENCE public.events_counted TO PUBLIC;
