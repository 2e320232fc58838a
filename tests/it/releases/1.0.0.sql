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
CREATE FUNCTION public.count_account_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.version := OLD.version + 1;
    RETURN NEW;
END $$;
CREATE FUNCTION public.count_webhook_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE accounts SET version = version + 1 WHERE id = NEW.account_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.server_history() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN (pg_control_system()).system_identifier || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8);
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
    version bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.activity (
    minute timestamp with time zone NOT NULL,
    measure text NOT NULL,
    count bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.api_keys (
    client_id text NOT NULL,
    account_id bigint NOT NULL,
    secret_hash bytea NOT NULL,
    allowed_ips inet[] NOT NULL,
    permissions text[] NOT NULL,
    description text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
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
CREATE TABLE public.cluster (
    only_row boolean DEFAULT true NOT NULL,
    paused_at timestamp with time zone,
    feed_epoch bigint DEFAULT 0 NOT NULL,
    feed_history text NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
);
CREATE TABLE public.delivery_attempts (
    delivery_id uuid NOT NULL,
    started_at timestamp with time zone NOT NULL,
    duration_ms integer NOT NULL,
    response_status smallint,
    error_kind text,
    error text,
    response_excerpt bytea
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
    bulk boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='on', vacuum_truncate='false');
CREATE TABLE public.events (
    id uuid NOT NULL,
    account_id bigint NOT NULL,
    feed_position bigint NOT NULL,
    inserted_at timestamp with time zone NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    end_to_end_id text COLLATE pg_catalog."C",
    external_id text COLLATE pg_catalog."C",
    payload bytea NOT NULL
);
CREATE TABLE public.expiry_incident (
    only_row boolean DEFAULT true NOT NULL,
    last_minute timestamp with time zone NOT NULL,
    CONSTRAINT expiry_incident_only_row_check CHECK (only_row)
);
CREATE VIEW public.feed AS
 SELECT ((cluster.feed_epoch + ((cluster.feed_history <> public.server_history()))::integer) << 48) AS epoch_start
   FROM public.cluster;
CREATE TABLE public.feed_floors (
    account_id bigint NOT NULL,
    feed_position bigint NOT NULL,
    event_id uuid NOT NULL
)
WITH (fillfactor='50');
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
CREATE TABLE public.password_tries (
    email_hash bytea NOT NULL,
    network text NOT NULL,
    tries integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.replay_items (
    replay_id uuid NOT NULL,
    webhook_id uuid NOT NULL,
    delivery_id uuid NOT NULL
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
CREATE TABLE public.schema_migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.sign_ins (
    hash bytea NOT NULL,
    user_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    id uuid NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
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
    reason text COLLATE pg_catalog."C"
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
    deleted_at timestamp with time zone
);
COPY public.accounts (id, name, is_active, signing_key, signing_key_last4, signing_key_at, version, created_at) FROM stdin;
0	pixhook notices	t	\N	\N	\N	0	2026-12-26 05:13:58.101553+00
1	Example Shop	t	\\xc76586e729fe4c320a0fcd551d212914415348039d4a8fdfdf7aad01866e2de24e974351fb8c7260605bbda01a5835b828aebf0137c2029ed752923ad3b5221dd8b55cf1d043b0b04737debbeb13b4ca946f4a0f3ef27c9cb15bf722ae78814599e16f2bbcdb7ce00b803e0dc29279e2	350f	2026-12-26 05:16:04.251432+00	11	2026-12-26 05:16:03.082543+00
\.
COPY public.activity (minute, measure, count) FROM stdin;
2026-12-26 05:16:00+00	attempts_failed	5
2026-12-26 05:16:00+00	delivered	4
2026-12-26 05:16:00+00	expired	1
2026-12-26 05:16:00+00	first_attempt_micros	194064
2026-12-26 05:16:00+00	first_attempts	9
2026-12-26 05:16:00+00	accepted	12
2026-12-26 05:16:00+00	failed	3
\.
COPY public.api_keys (client_id, account_id, secret_hash, allowed_ips, permissions, description, created_at, revoked_at) FROM stdin;
cli_84fea8b1d5a82630d5917358	1	\\xc550aec9d3c30eed023ad24320b05e48842de9e4e7a70b1ce55356130efd93db	{127.0.0.1}	{webhook:read,webhook:write}	\N	2026-12-26 05:16:03.095074+00	\N
\.
COPY public.audit_log (id, at, actor_kind, actor, address, action, account_id, subject, details) FROM stdin;
01a2b0c5-1ea5-7f69-8cc9-1c07f7d5e188	2026-12-26 05:13:58.177402+00	command	uid 0	\N	token.create	\N	01a2b0c5-1ea1-7713-88d8-b9a64764017d	{"name": "admin", "role": "admin"}
01a2b0c5-1eda-7cbd-8522-5379d7718f4c	2026-12-26 05:13:58.230187+00	command	uid 0	\N	token.create	\N	01a2b0c5-1ed6-7463-91cb-8815a8d9a63f	{"name": "viewer", "role": "viewer"}
01a2b0c5-1f15-76d1-9e93-1bd0975d4325	2026-12-26 05:13:58.288936+00	command	uid 0	\N	token.create	\N	01a2b0c5-1f11-70f6-8fc8-538d80ef20d0	{"name": "publisher", "role": "publisher"}
01a2b0c7-068d-7ba2-b0ca-48c99fe5a572	2026-12-26 05:16:03.082543+00	token	admin	127.0.0.1	account.create	1	1	{"name": "Example Shop", "is_active": true}
01a2b0c7-0698-77f0-bc83-e51da5a207ce	2026-12-26 05:16:03.093996+00	token	admin	127.0.0.1	api_key.create	1	cli_84fea8b1d5a82630d5917358	{"allowed_ips": ["127.0.0.1/32"], "permissions": ["webhook:read", "webhook:write"]}
01a2b0c7-0b20-7ff8-bd43-c0814c4189fb	2026-12-26 05:16:04.251432+00	token	admin	127.0.0.1	signing_key.replace	1	1	{}
01a2b0c7-0b32-7463-b666-e934a4302ba1	2026-12-26 05:16:04.26778+00	token	admin	127.0.0.1	webhook.create	1	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["pix.charge.paid", "pix.payout.failed"], "dialect": "owem", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": 4}
01a2b0c7-0b3f-7569-81b9-8fb7865fd0c2	2026-12-26 05:16:04.278804+00	token	admin	127.0.0.1	webhook.create	1	01a2b0c7-0b3a-748c-880d-a9d5fcf202af	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["pix.charge.paid"], "dialect": "owem", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b0c7-0b4d-7782-8faa-ac08c69c1da6	2026-12-26 05:16:04.297688+00	token	admin	127.0.0.1	webhook.create	1	01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b0c7-0b5e-772c-a450-b55682b91a20	2026-12-26 05:16:04.314072+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b0c7-0b67-751b-ba33-9e61dbdcecd2	2026-12-26 05:16:04.324067+00	token	admin	127.0.0.1	webhook.create	1	01a2b0c7-0b65-7d5d-b722-be0c369653a2	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b0c7-0b73-7392-98b8-2ff676e934d7	2026-12-26 05:16:04.334745+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2b0c7-0b65-7d5d-b722-be0c369653a2	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b0c7-0b7a-7800-bfce-b70d4e24599d	2026-12-26 05:16:04.343061+00	token	admin	127.0.0.1	webhook.create	1	01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	{"url": "http://shop:***@127.0.0.1:46669/hook", "events": ["MedCreated"], "dialect": "fypay", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b0c7-0db4-7fdc-871e-b69d853b94a4	2026-12-26 05:16:04.913414+00	system	pixhook	\N	webhook.pause	1	01a2b0c7-0b65-7d5d-b722-be0c369653a2	{"reason": "endpoint_gone"}
01a2b0c7-140c-74fa-8f2b-93c5e67a79ef	2026-12-26 05:16:06.543684+00	token	admin	127.0.0.1	deliveries.cancel	\N	\N	{"filter": {"status": "pending", "event_id": "01a2b0c7-1407-7200-9009-4a05e5748233"}, "cancelled": 1}
01a2b0c7-1436-74a8-b3c8-e3d64791eac5	2026-12-26 05:16:06.583025+00	token	admin	127.0.0.1	deliveries.cancel	\N	\N	{"filter": {"status": "pending", "event_id": "01a2b0c7-142f-74c9-96d4-69ccf4811d0e"}, "cancelled": 1}
01a2b0c7-1456-7503-8193-69b769876c77	2026-12-26 05:16:06.603242+00	token	admin	127.0.0.1	replay.create	\N	01a2b0c7-144b-75b3-a9b4-3e8f85218e92	{"filter": {"status": "failed,expired", "event_id": "01a2b0c7-142f-74c9-96d4-69ccf4811d0e"}, "matched": 1}
01a2b0c7-14d3-7242-9173-65c7a0d04616	2026-12-26 05:16:06.734606+00	api_key	cli_84fea8b1d5a82630d5917358	127.0.0.1	webhook.create	1	01a2b0c7-14d1-79e4-8b75-0bafa3f5e16c	{"url": "http://127.0.0.1:46669/hook", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "is_active": false, "max_concurrency": null}
01a2b0c7-14f6-7b17-99b1-28f6ac7fb756	2026-12-26 05:16:06.769611+00	api_key	cli_84fea8b1d5a82630d5917358	127.0.0.1	webhook.delete	1	01a2b0c7-14d1-79e4-8b75-0bafa3f5e16c	{"url": "http://127.0.0.1:46669/hook", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "is_active": false, "max_concurrency": null}
01a2b0c7-1c5c-7457-a03d-5e2da9873fd5	2026-12-26 05:16:08.658244+00	token	admin	127.0.0.1	replay.create	\N	01a2b0c7-1c52-76bd-810d-35452bab174a	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2b0c7-1c6c-7f13-bba0-0bf5f4f12690	2026-12-26 05:16:08.681557+00	token	admin	127.0.0.1	replay.cancel	\N	01a2b0c7-1c52-76bd-810d-35452bab174a	{"matched": 1, "replayed": 0}
01a2b0c7-1c7c-7e6b-a368-d6e1df9d2887	2026-12-26 05:16:08.694525+00	token	admin	127.0.0.1	replay.create	\N	01a2b0c7-1c76-7a5b-a5b2-3a9c30158efc	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2b0c7-1dbc-7750-820e-72f540a88087	2026-12-26 05:16:09.004733+00	command	uid 0	\N	user.create	\N	01a2b0c7-1dac-7afa-ae67-1a538fd7aae4	{"role": "admin", "email": "ops@example.com"}
01a2b0c7-1dcf-70b1-8ae6-7c72a3e6983f	2026-12-26 05:16:09.004733+00	command	uid 0	\N	user.set_password	\N	01a2b0c7-1dac-7afa-ae67-1a538fd7aae4	{"role": "admin", "email": "ops@example.com"}
01a2b0c7-1e38-7a9c-85b5-7a8590ca4426	2026-12-26 05:16:09.142888+00	user	ops@example.com	127.0.0.1	user.sign_in	\N	01a2b0c7-1dac-7afa-ae67-1a538fd7aae4	{"role": "admin", "email": "ops@example.com"}
01a2b0c7-1e8b-7f7d-961d-688392e5328d	2026-12-26 05:16:09.222048+00	api_key	cli_84fea8b1d5a82630d5917358	127.0.0.1	replay.create	1	01a2b0c7-1e88-700d-82cc-d2f2e92c47e3	{"filter": {"status": "failed,expired", "external_id": "none"}, "matched": 0}
\.
COPY public.cluster (only_row, paused_at, feed_epoch, feed_history) FROM stdin;
t	\N	0	7723476622832947935/00000001
\.
COPY public.delivery_attempts (delivery_id, started_at, duration_ms, response_status, error_kind, error, response_excerpt) FROM stdin;
01a2b0c7-0cf1-770b-bd74-e4669790f96e	2026-12-26 05:16:04.737613+00	13	200	\N	\N	\\x6ee36f00
01a2b0c7-0cf1-77a6-9864-1d62490a6b38	2026-12-26 05:16:04.744166+00	8	200	\N	\N	\\x6ee36f00
01a2b0c7-0cf1-77b7-bfd2-5bbaf40cc0c8	2026-12-26 05:16:04.73655+00	14	200	\N	\N	\\x6ee36f00
01a2b0c7-0d0c-755d-b458-b4e3aec1cdb9	2026-12-26 05:16:04.75318+00	6	200	\N	\N	\\x6ee36f00
01a2b0c7-0d4e-779e-97a1-ce1ce4965792	2026-12-26 05:16:04.817188+00	2	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b0c7-0d45-78a8-baa3-8cfc6754be90	2026-12-26 05:16:04.808731+00	5	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b0c7-0d45-7940-a806-b8d08b2eb34d	2026-12-26 05:16:04.809112+00	1	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b0c7-0d45-794c-9bdd-50fc521f7005	2026-12-26 05:16:04.807722+00	3	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b0c7-0daa-7148-9b4c-b1e518ac707b	2026-12-26 05:16:04.907998+00	2	410	http_status	The server answered 410; only a 2xx counts as success.	\\x
\.
COPY public.delivery_queue (delivery_id, webhook_id, due_at, expires_at, lease, leased_at, step, held, bulk) FROM stdin;
01a2b0c7-0d45-78a8-baa3-8cfc6754be90	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	2026-12-26 06:16:04.813856+00	\N	\N	\N	1	f	f
01a2b0c7-0d45-7940-a806-b8d08b2eb34d	01a2b0c7-0b3a-748c-880d-a9d5fcf202af	2026-12-26 06:16:04.810749+00	\N	\N	\N	1	f	f
01a2b0c7-0d45-794c-9bdd-50fc521f7005	01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	2026-12-26 06:20:51.502356+00	\N	\N	\N	1	f	f
01a2b0c7-142f-772c-a6dc-da3e6aba2f7c	01a2b0c7-0b65-7d5d-b722-be0c369653a2	2026-12-26 05:16:06.661991+00	\N	\N	\N	0	t	t
01a2b0c7-14c0-785f-82c9-ef89109f0965	01a2b0c7-0b65-7d5d-b722-be0c369653a2	2026-12-26 05:16:06.720523+00	\N	\N	\N	0	t	f
01a2b0c7-1c31-759e-8a0c-91bc35ce4ee3	01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	2026-12-26 05:16:26.625372+00	\N	8911954963967149862	2026-12-26 05:16:08.625372+00	0	f	f
01a2b0c7-1e9b-7a4e-ac83-656b8e273118	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	2026-12-26 05:16:09.243644+00	\N	\N	\N	0	f	f
\.
COPY public.events (id, account_id, feed_position, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload) FROM stdin;
01a2b0c7-0b7e-7be4-ad08-9a47e5e9c70c	1	6213	2026-12-26 05:16:04.350743+00	pix.payout.failed	order-0	Eorder-0	order-0	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d30222c2265787465726e616c5f6964223a226f726465722d30222c226d65644964223a226f726465722d30222c227061796572223a224a6fc3a36f227d
01a2b0c7-0cc9-76d5-b9ec-e5b1bf4f0fa7	1	6221	2026-12-26 05:16:04.681427+00	pix.charge.paid	order-1	Eorder-1	order-1	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d31222c2265787465726e616c5f6964223a226f726465722d31222c226d65644964223a226f726465722d31222c227061796572223a224a6fc3a36f227d
01a2b0c7-0d0c-72e6-96cb-05b470ba366f	1	6222	2026-12-26 05:16:04.748181+00	MedCreated	order-2	Eorder-2	order-2	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d32222c2265787465726e616c5f6964223a226f726465722d32222c226d65644964223a226f726465722d32222c227061796572223a224a6fc3a36f227d
01a2b0c7-0d45-74a4-8e2d-8d4b74b3f099	1	6225	2026-12-26 05:16:04.80529+00	pix.charge.paid	order-3	Eorder-3	order-3	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d33222c2265787465726e616c5f6964223a226f726465722d33222c226d65644964223a226f726465722d33222c227061796572223a224a6fc3a36f227d
01a2b0c7-0d4e-753c-8d19-d4268c51787c	1	6226	2026-12-26 05:16:04.814327+00	MedCreated	order-4	Eorder-4	order-4	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d34222c2265787465726e616c5f6964223a226f726465722d34222c226d65644964223a226f726465722d34222c227061796572223a224a6fc3a36f227d
01a2b0c7-0da9-7898-ad8d-590c8d86e1c1	1	6229	2026-12-26 05:16:04.905537+00	pix.charge.expired	order-5	Eorder-5	order-5	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d35222c2265787465726e616c5f6964223a226f726465722d35222c226d65644964223a226f726465722d35222c227061796572223a224a6fc3a36f227d
01a2b0c7-0e0f-7165-845f-917a1ac4852a	1	6234	2026-12-26 05:16:05.007087+00	pix.charge.expired	order-6	Eorder-6	order-6	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d36222c2265787465726e616c5f6964223a226f726465722d36222c226d65644964223a226f726465722d36222c227061796572223a224a6fc3a36f227d
01a2b0c7-1407-7200-9009-4a05e5748233	1	6266	2026-12-26 05:16:06.535125+00	pix.charge.expired	order-7	Eorder-7	order-7	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d37222c2265787465726e616c5f6964223a226f726465722d37222c226d65644964223a226f726465722d37222c227061796572223a224a6fc3a36f227d
01a2b0c7-142f-74c9-96d4-69ccf4811d0e	1	6270	2026-12-26 05:16:06.575299+00	pix.charge.expired	order-8	Eorder-8	order-8	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d38222c2265787465726e616c5f6964223a226f726465722d38222c226d65644964223a226f726465722d38222c227061796572223a224a6fc3a36f227d
01a2b0c7-14be-7b61-919c-59cf7cc0965c	1	6279	2026-12-26 05:16:06.718711+00	pix.charge.expired	order-9	Eorder-9	order-9	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d39222c2265787465726e616c5f6964223a226f726465722d39222c226d65644964223a226f726465722d39222c227061796572223a224a6fc3a36f227d
01a2b0c7-14d7-7efa-9fd3-def35070a780	1	6281	2026-12-26 05:16:06.743936+00	pix.charge.created	order-10	Eorder-10	order-10	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3130222c2265787465726e616c5f6964223a226f726465722d3130222c226d65644964223a226f726465722d3130222c227061796572223a224a6fc3a36f227d
01a2b0c7-1c1f-77fc-bc72-30c7989a3612	1	6303	2026-12-26 05:16:08.607499+00	MedCreated	order-11	Eorder-11	order-11	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3131222c2265787465726e616c5f6964223a226f726465722d3131222c226d65644964223a226f726465722d3131222c227061796572223a224a6fc3a36f227d
01a2b0c7-1e91-7829-b119-24daf443f7ba	1	6325	2026-12-26 05:16:09.23351+00	pix.payout.failed	order-12	Eorder-12	order-12	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3132222c2265787465726e616c5f6964223a226f726465722d3132222c226d65644964223a226f726465722d3132222c227061796572223a224a6fc3a36f227d
\.
COPY public.expiry_incident (only_row, last_minute) FROM stdin;
t	1970-01-01 00:00:00+00
\.
COPY public.feed_floors (account_id, feed_position, event_id) FROM stdin;
1	6199	01a2b0c7-06a5-7b92-9a87-f8005db9c1ec
\.
COPY public.idempotent_replies (client_id, path, key, reply, created_at) FROM stdin;
cli_84fea8b1d5a82630d5917358	/replays	specimen	\\xc76586e729fe4c32d312c09ccf8b4f95aeff57f9b16939299dabe108eb1b8d0dc630fc22641720707384b50e55710a39ca267f6a4930b54032319c57b9673f11d89452b6010a872013021b6f9641ee7c04794cef57968bb05fe22b493b59cb0e07f7f061a367beddbeb5f34e5c2b9eb224d7bf6f2fae4c53c8359c7e79ac84a0862fb42cf41128b22ed0a6a669e31fa9f38e90e803eec944ce5a3186edd6cebd8c8a1a5f5c99414add0b5e839ca4d0fbde744dbb2d619a48d7ddad728a1314a746b87a4071fa4eba844d29652fbcd674e1ff625143f66f0f46e37725dc2cd9bf280f9161fd54074615210565c56e0deafc0f0dba0148ab90d57119b28b35be88b3474e814cec5be7fc0ac79f1cb595f919f27483759ca8ca11f9d1cb9523b928e6c540545dc5790417edc62a0f7ed672e2d109209c004b99d21cd1b64ea589bd1bf2	2026-12-26 05:16:09.222048+00
\.
COPY public.master_key (only_row, active, retiring) FROM stdin;
t	\\xc76586e729fe4c32	\N
\.
COPY public.password_tries (email_hash, network, tries, expires_at) FROM stdin;
\\xaf3c82544f648b38dc7d403473bb4b957cd04353afd9096fa871c1e469656c8c	127.0.0.1/32	1	2026-12-26 05:31:09.060766+00
\\x	127.0.0.1/32	1	2026-12-26 05:31:09.062426+00
\\xaf3c82544f648b38dc7d403473bb4b957cd04353afd9096fa871c1e469656c8c		1	2026-12-26 05:31:09.064616+00
\.
COPY public.replay_items (replay_id, webhook_id, delivery_id) FROM stdin;
01a2b0c7-1c76-7a5b-a5b2-3a9c30158efc	01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	01a2b0c7-0d4e-779e-97a1-ce1ce4965792
\.
COPY public.replays (id, account_id, filter, with_pending, state, matched, replayed, skipped, created_at, finished_at) FROM stdin;
01a2b0c7-144b-75b3-a9b4-3e8f85218e92	\N	{"status": "failed,expired", "event_id": "01a2b0c7-142f-74c9-96d4-69ccf4811d0e"}	f	done	1	1	0	2026-12-26 05:16:06.603242+00	2026-12-26 05:16:06.661991+00
01a2b0c7-1c52-76bd-810d-35452bab174a	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	f	cancelled	1	0	0	2026-12-26 05:16:08.658244+00	2026-12-26 05:16:08.681557+00
01a2b0c7-1c76-7a5b-a5b2-3a9c30158efc	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	f	running	1	0	0	2026-12-26 05:16:08.694525+00	\N
01a2b0c7-1e88-700d-82cc-d2f2e92c47e3	1	{"status": "failed,expired", "external_id": "none"}	f	done	0	0	0	2026-12-26 05:16:09.222048+00	2026-12-26 05:16:09.222048+00
\.
COPY public.schema_migrations (version, applied_at) FROM stdin;
1	2026-12-26 05:13:58.101553+00
2	2026-12-26 05:13:58.101553+00
3	2026-12-26 05:13:58.101553+00
4	2026-12-26 05:13:58.101553+00
\.
COPY public.sign_ins (hash, user_id, expires_at) FROM stdin;
\\xee28ffc79ccd8136ef58e41c52b11be6f4f0408568178909c7f276c3c7ae8196	01a2b0c7-1dac-7afa-ae67-1a538fd7aae4	2026-12-26 17:16:09.142869+00
\.
COPY public.tokens (id, name, role, hash, created_at, revoked_at) FROM stdin;
01a2b0c5-1ea1-7713-88d8-b9a64764017d	admin	admin	\\x21cc65859ff11b8b15e4029e502446cdf6443a1098f78837b05c909f7c80adec	2026-12-26 05:13:58.177402+00	\N
01a2b0c5-1ed6-7463-91cb-8815a8d9a63f	viewer	viewer	\\x993bdd8092f67e3ccb1ad84bbf4ddd4c7ec3006dd473c9abe18a10baf295e702	2026-12-26 05:13:58.230187+00	\N
01a2b0c5-1f11-70f6-8fc8-538d80ef20d0	publisher	publisher	\\x774f6f5395793e8c197f32e41fd7664a206034a32bbaed7b573343fe0e14ae2e	2026-12-26 05:13:58.288936+00	\N
\.
COPY public.users (id, email, account_id, role, password_hash, link_hash, link_expires_at, created_at, signed_in_at) FROM stdin;
01a2b0c7-1dac-7afa-ae67-1a538fd7aae4	ops@example.com	\N	admin	$argon2id$v=19$m=19456,t=2,p=1$i9hdkW/0nz54UKIW7ArJzw$PAbvZR0P2fgCDQxPawHJdHrtoFdUGsu/9R4JrTXbAdU	\N	\N	2026-12-26 05:16:09.004733+00	2026-12-26 05:16:09.142888+00
\.
COPY public.webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, finished_at, manual_replay, event_type, status, reason) FROM stdin;
01a2b0c7-0b89-7f71-bd07-55308815d3fa	01a2b0c7-0b7e-7be4-ad08-9a47e5e9c70c	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	1	2026-12-26 05:16:04.361965+00	2026-12-26 05:16:04.525939+00	f	pix.payout.failed	expired	expiry_guard
01a2b0c7-0cf1-770b-bd74-e4669790f96e	01a2b0c7-0cc9-76d5-b9ec-e5b1bf4f0fa7	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	1	2026-12-26 05:16:04.72144+00	2026-12-26 05:16:04.793109+00	f	pix.charge.paid	delivered	\N
01a2b0c7-0cf1-77a6-9864-1d62490a6b38	01a2b0c7-0cc9-76d5-b9ec-e5b1bf4f0fa7	01a2b0c7-0b3a-748c-880d-a9d5fcf202af	1	2026-12-26 05:16:04.721478+00	2026-12-26 05:16:04.793109+00	f	pix.charge.paid	delivered	\N
01a2b0c7-0cf1-77b7-bfd2-5bbaf40cc0c8	01a2b0c7-0cc9-76d5-b9ec-e5b1bf4f0fa7	01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	1	2026-12-26 05:16:04.721482+00	2026-12-26 05:16:04.793109+00	f	pix.charge.paid	delivered	\N
01a2b0c7-0d0c-755d-b458-b4e3aec1cdb9	01a2b0c7-0d0c-72e6-96cb-05b470ba366f	01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	1	2026-12-26 05:16:04.748335+00	2026-12-26 05:16:04.793109+00	f	MedCreated	delivered	\N
01a2b0c7-0d45-78a8-baa3-8cfc6754be90	01a2b0c7-0d45-74a4-8e2d-8d4b74b3f099	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	1	2026-12-26 05:16:04.805541+00	\N	f	pix.charge.paid	pending	\N
01a2b0c7-0d45-7940-a806-b8d08b2eb34d	01a2b0c7-0d45-74a4-8e2d-8d4b74b3f099	01a2b0c7-0b3a-748c-880d-a9d5fcf202af	1	2026-12-26 05:16:04.805578+00	\N	f	pix.charge.paid	pending	\N
01a2b0c7-0d45-794c-9bdd-50fc521f7005	01a2b0c7-0d45-74a4-8e2d-8d4b74b3f099	01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	1	2026-12-26 05:16:04.805581+00	\N	f	pix.charge.paid	pending	\N
01a2b0c7-0d4e-779e-97a1-ce1ce4965792	01a2b0c7-0d4e-753c-8d19-d4268c51787c	01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	1	2026-12-26 05:16:04.814476+00	2026-12-26 05:16:04.852778+00	f	MedCreated	failed	attempts_exhausted
01a2b0c7-0daa-7148-9b4c-b1e518ac707b	01a2b0c7-0da9-7898-ad8d-590c8d86e1c1	01a2b0c7-0b65-7d5d-b722-be0c369653a2	1	2026-12-26 05:16:04.90608+00	2026-12-26 05:16:04.979962+00	f	pix.charge.expired	failed	endpoint_gone
01a2b0c7-0e1f-7c57-8e8b-599115038af9	01a2b0c7-0e0f-7165-845f-917a1ac4852a	01a2b0c7-0b65-7d5d-b722-be0c369653a2	1	2026-12-26 05:16:05.023771+00	2026-12-26 05:16:06.512719+00	f	pix.charge.expired	failed	endpoint_unavailable
01a2b0c7-1407-790f-b165-e8d4482917a6	01a2b0c7-1407-7200-9009-4a05e5748233	01a2b0c7-0b65-7d5d-b722-be0c369653a2	1	2026-12-26 05:16:06.535566+00	2026-12-26 05:16:06.543684+00	f	pix.charge.expired	failed	cancelled
01a2b0c7-142f-772c-a6dc-da3e6aba2f7c	01a2b0c7-142f-74c9-96d4-69ccf4811d0e	01a2b0c7-0b65-7d5d-b722-be0c369653a2	1	2026-12-26 05:16:06.575448+00	\N	t	pix.charge.expired	pending	\N
01a2b0c7-14c0-785f-82c9-ef89109f0965	01a2b0c7-14be-7b61-919c-59cf7cc0965c	01a2b0c7-0b65-7d5d-b722-be0c369653a2	1	2026-12-26 05:16:06.720523+00	\N	f	pix.charge.expired	pending	\N
01a2b0c7-14e1-7a0d-bf04-30df566cf1f2	01a2b0c7-14d7-7efa-9fd3-def35070a780	01a2b0c7-14d1-79e4-8b75-0bafa3f5e16c	1	2026-12-26 05:16:06.753628+00	2026-12-26 05:16:08.585487+00	f	pix.charge.created	failed	webhook_deleted
01a2b0c7-1c31-759e-8a0c-91bc35ce4ee3	01a2b0c7-1c1f-77fc-bc72-30c7989a3612	01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	1	2026-12-26 05:16:08.625351+00	\N	f	MedCreated	pending	\N
01a2b0c7-1e9b-7a4e-ac83-656b8e273118	01a2b0c7-1e91-7829-b119-24daf443f7ba	01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	1	2026-12-26 05:16:09.243644+00	\N	f	pix.payout.failed	pending	\N
\.
COPY public.webhook_health (webhook_id, last_success_at, last_failure_at, failing_since, last_error_kind, last_error, noticed_at) FROM stdin;
01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	2026-12-26 05:16:04.750899+00	2026-12-26 05:16:04.813856+00	2026-12-26 05:16:04.813856+00	http_status	The server answered 500; only a 2xx counts as success.	\N
01a2b0c7-0b3a-748c-880d-a9d5fcf202af	2026-12-26 05:16:04.752645+00	2026-12-26 05:16:04.810749+00	2026-12-26 05:16:04.810749+00	http_status	The server answered 500; only a 2xx counts as success.	\N
01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	2026-12-26 05:16:04.75136+00	2026-12-26 05:16:04.811317+00	2026-12-26 05:16:04.811317+00	http_status	The server answered 500; only a 2xx counts as success.	\N
01a2b0c7-0b65-7d5d-b722-be0c369653a2	\N	2026-12-26 05:16:04.910296+00	2026-12-26 05:16:04.910296+00	http_status	The server answered 410; only a 2xx counts as success.	\N
01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	2026-12-26 05:16:04.759546+00	2026-12-26 05:16:04.81952+00	2026-12-26 05:16:04.81952+00	http_status	The server answered 500; only a 2xx counts as success.	\N
\.
COPY public.webhooks (id, account_id, dialect, shown_url, secrets, events, description, allow_insecure, is_active, max_concurrency, created_at, updated_at, deleted_at) FROM stdin;
01a2b0c7-0b2d-7fe0-82b7-e45addbe5df8	1	owem	http://shop:***@127.0.0.1:46669/hook	\\xc76586e729fe4c322d9aefba9f39ffac9b86aeba9299a2ba97065a08f7458f01f771be63bbcf8648b543d397f3b74fb262ee923c69f5f9beb1024e7cb102a11e7a62d0c9e78238c0a341d410060594cb8598e5f4f05194fb1cbd49c4778872183cbc3381fa72b29a6a741e71c82b505e0b2cb6fbb7c1110a257c14f390b4ced36513802dc68483d83fbc37055297dc54eeb3fdb9e5eef3b237441e4a9f7f4c2c8bd6de8d02bda88b314521cf6192239329c9e4235dbb8594b8a9a4e78a8c61c4225d6886fac840976f85709e5e254c30af245ee0fa7e1b098bd1ef5d113056fe81a3b633ca7382286c8274f8b2c375656d76cb783e	{pix.charge.paid,pix.payout.failed}	São Paulo	t	t	4	2026-12-26 05:16:04.269986+00	2026-12-26 05:16:04.269986+00	\N
01a2b0c7-0b3a-748c-880d-a9d5fcf202af	1	owem	http://shop:***@127.0.0.1:46669/hook	\\xc76586e729fe4c3294748dcaefda94397a347709203e9ea0e16367211c72ac71e69a837f875e53b30cf5064f72852691c029c35d36d3cd8a793bbb1daafa7544eac9a097e2d5494f6df58759bba619d46ef0233240d6742ad43f71d8e707ed42ae47e648f654e6a25d3ee23746f593cff2114fa7504415240baded6bd71129e3a4ff615467aaf358f8006268bca7da5b6d2c5b822827de6a9bde0feedc4a8da38a75718883660ad344a792b9e0289b0f0bc69c330d3177	{pix.charge.paid}	\N	t	t	\N	2026-12-26 05:16:04.282278+00	2026-12-26 05:16:04.282278+00	\N
01a2b0c7-0b4b-7a15-b2c2-b457c7d54a44	1	standard	http://shop:***@127.0.0.1:46669/hook	\\xc76586e729fe4c324d2604297e9ddfe49f2a43d3dd5df8eaf98272d3a51190732c0300f55ac76012253adf6a3b6bf74b8a3c8c7a5d86c62072c98a92df02dfbaa5edce0cebe104873fa0e2e2292eefd0cf7f00c7cb121c4f9de2c64875ca339aa273f8864c22d9895dedf30b35088baeffacaf58144a11c8f1508359bc075f80cab66202feb294a26b8871aa3eafe08f0fcc0bd963baa08d7fdd0a21b345fc792c0f64a26611e666a873552a1a7f10e4b784fc171faa72d28758251b1196be35d0e7e247bba2fa2f8c4e44d2ce495115af9611181d3e19b4394d3f31b9be7016198615ee8b66fe5e15cab8dd3f6d56b930c57a6d4d49148466ba7ba5bd323164397bc8296ec575228d93cc07d936c350937abb74a3cd16befadf1a9d5fe31efa7db64c06b39e8e744dee185d5014642c89480b40885396079c2e4eba7daf765b650e08a3f24550a4c6a356ea12f7	{pix.charge.paid}	\N	t	t	\N	2026-12-26 05:16:04.299624+00	2026-12-26 05:16:04.316358+00	\N
01a2b0c7-0b78-79e4-bd39-a95cd5c963e5	1	fypay	http://shop:***@127.0.0.1:46669/hook	\\xc76586e729fe4c32418f0ebac5784e594961c2546f66cd0bcaff8d22eeb1b13864d811e684628161e37daacf1ac06c1a5e98323a46724bb06cdf27d45ac1f24cdb3ef5e36e004167f4f7f0ba85f23ddfe7be3a087dc44a86a8eebb061cd51c732563aa853bdb63543bec9b173ffb81f88358421495eaefc209a313e1c18a3fe5b70a2dd522a527a955fd3cec1b804a6f7e04327ae84835caa5a106e9d7b8da541a38a311aa261511ecf5006681d3671306c8638026bef6	{MedCreated}	\N	t	t	\N	2026-12-26 05:16:04.344612+00	2026-12-26 05:16:04.344612+00	\N
01a2b0c7-0b65-7d5d-b722-be0c369653a2	1	standard	http://shop:***@127.0.0.1:46669/hook	\\xc76586e729fe4c324cd5b0b6b95759a541f57194f13b61533a5ead1df7a7897c464c37765972bdf3a70e020a67aecdf1141dd867eb8f5e7197309caea1f230467857cab1a45497a924555d026c60ca922df5f4b7e4bebffe8a21c0db5bed16674e8306790caaad37976f8742c8abe38202fc72328bf4e21401f15e9dc90a7a2f793e5809f794dd3c5cca9629e84ce3073e0901bc61a60c785fec45f560c4d7770074bfb3640efe53d81dbb491f4df13f06f6202daa2013f1cc71f1a80c0d31bbb581a6f955abd08390551bf15839f3f55b1a8a7af04b628b98f9ead120f639cbd37ea3a8651188b0a3f93cb1b1281d2fc688596eba5199b37e8d882dcee18350c11ce06ad1a39a2d0faef5fc3a644ec196309fd699f390d7ecf97eb4e0dc05fdadb4f86c47941c0990243d9d07153636aeaff50a3fb1806f87efe66af9711237c98373990735a30300bd67e04cc5	{pix.charge.expired}	\N	t	f	\N	2026-12-26 05:16:04.325831+00	2026-12-26 05:16:04.913414+00	\N
01a2b0c7-14d1-79e4-8b75-0bafa3f5e16c	1	owem	http://127.0.0.1:46669/hook	\\x	{pix.charge.created}	\N	t	f	\N	2026-12-26 05:16:06.737614+00	2026-12-26 05:16:06.737614+00	2026-12-26 05:16:06.769611+00
\.
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.activity
    ADD CONSTRAINT activity_pkey PRIMARY KEY (minute, measure);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (client_id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.delivery_attempts
    ADD CONSTRAINT delivery_attempts_pkey PRIMARY KEY (delivery_id, started_at);
ALTER TABLE ONLY public.delivery_queue
    ADD CONSTRAINT delivery_queue_pkey PRIMARY KEY (delivery_id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.expiry_incident
    ADD CONSTRAINT expiry_incident_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.feed_floors
    ADD CONSTRAINT feed_floors_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.idempotent_replies
    ADD CONSTRAINT idempotent_replies_pkey PRIMARY KEY (client_id, path, key);
ALTER TABLE ONLY public.master_key
    ADD CONSTRAINT master_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.password_tries
    ADD CONSTRAINT password_tries_pkey PRIMARY KEY (email_hash, network);
ALTER TABLE ONLY public.replay_items
    ADD CONSTRAINT replay_items_pkey PRIMARY KEY (replay_id, webhook_id, delivery_id);
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.webhook_health
    ADD CONSTRAINT webhook_health_pkey PRIMARY KEY (webhook_id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX api_keys_by_account ON public.api_keys USING btree (account_id);
CREATE INDEX audit_log_by_account ON public.audit_log USING btree (account_id, id);
CREATE INDEX deliveries_by_account ON public.webhook_deliveries USING btree (account_id, id);
CREATE INDEX deliveries_by_event ON public.webhook_deliveries USING btree (event_id);
CREATE INDEX deliveries_by_type ON public.webhook_deliveries USING btree (event_type, id);
CREATE INDEX deliveries_by_webhook ON public.webhook_deliveries USING btree (webhook_id, id);
CREATE INDEX events_by_end_to_end_id ON public.events USING btree (end_to_end_id) WHERE (end_to_end_id IS NOT NULL);
CREATE INDEX events_by_external_id ON public.events USING btree (external_id) WHERE (external_id IS NOT NULL);
CREATE UNIQUE INDEX events_by_key ON public.events USING btree (account_id, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX events_in_feed ON public.events USING btree (account_id, feed_position, id);
CREATE INDEX idempotent_replies_by_age ON public.idempotent_replies USING btree (created_at);
CREATE INDEX queue_lanes ON public.delivery_queue USING btree (webhook_id, bulk, due_at) WHERE held;
CREATE INDEX queue_timed_by_webhook ON public.delivery_queue USING btree (webhook_id) WHERE (NOT held);
CREATE INDEX queue_timer ON public.delivery_queue USING btree (due_at) WHERE (NOT held);
CREATE INDEX replays_by_account ON public.replays USING btree (account_id, id);
CREATE INDEX replays_running ON public.replays USING btree (id) WHERE (state = 'running'::text);
CREATE INDEX sign_ins_by_user ON public.sign_ins USING btree (user_id);
CREATE INDEX undelivered_by_account ON public.webhook_deliveries USING btree (account_id, id) WHERE (reason IS NOT NULL);
CREATE INDEX undelivered_by_reason ON public.webhook_deliveries USING btree (reason, id) WHERE (reason IS NOT NULL);
CREATE INDEX undelivered_by_webhook ON public.webhook_deliveries USING btree (webhook_id, id) WHERE (reason IS NOT NULL);
CREATE INDEX users_by_account ON public.users USING btree (account_id);
CREATE INDEX webhooks_by_account ON public.webhooks USING btree (account_id);
CREATE INDEX webhooks_deleted ON public.webhooks USING btree (deleted_at) WHERE (deleted_at IS NOT NULL);
CREATE TRIGGER count_change BEFORE UPDATE ON public.accounts FOR EACH ROW EXECUTE FUNCTION public.count_account_change();
CREATE TRIGGER count_change AFTER INSERT OR UPDATE ON public.webhooks FOR EACH ROW EXECUTE FUNCTION public.count_webhook_change();
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
