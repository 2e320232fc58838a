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
    LANGUAGE sql STABLE
    AS $$
    SELECT system_identifier || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8) FROM pg_control_system()
$$;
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
0	pixhook notices	t	\N	\N	\N	0	2026-12-26 04:30:35.121279+00
1	Example Shop	t	\\xc76586e729fe4c32606d4c84526cff7939e10f9b5e141151f083b7e94969fb3aca69e40bc4cab14f6ffe80342b7a054e8a57b3c39f760ab116ea9e148614af0536822bea6988c35735d8026d98c2257e7271cccef68cb1b5d3c11ac255f4c5b942c361a3044e6b3eb1e284a599101ef4	ab36	2026-12-26 04:30:45.197678+00	11	2026-12-26 04:30:43.740937+00
\.
COPY public.activity (minute, measure, count) FROM stdin;
2026-12-26 04:30:00+00	attempts_failed	5
2026-12-26 04:30:00+00	delivered	4
2026-12-26 04:30:00+00	expired	1
2026-12-26 04:30:00+00	first_attempt_micros	230154
2026-12-26 04:30:00+00	first_attempts	9
2026-12-26 04:30:00+00	failed	3
2026-12-26 04:30:00+00	accepted	13
\.
COPY public.api_keys (client_id, account_id, secret_hash, allowed_ips, permissions, description, created_at, revoked_at) FROM stdin;
cli_620b25a9d6dee521adee72b7	1	\\x1cfa6d664dcef6a5ccb569d2052bc2eb684afcc5fd9ffa4e4ee1ada1c8b75382	{127.0.0.1}	{webhook:read,webhook:write}	\N	2026-12-26 04:30:43.783913+00	\N
\.
COPY public.audit_log (id, at, actor_kind, actor, address, action, account_id, subject, details) FROM stdin;
01a2b09d-6729-735d-af4b-9d6e7e99c606	2026-12-26 04:30:35.291408+00	command	uid 0	\N	token.create	\N	01a2b09d-671b-7832-9eef-ffaa5e79a9f2	{"name": "admin", "role": "admin"}
01a2b09d-679d-75e8-911b-abfa7f32233f	2026-12-26 04:30:35.409506+00	command	uid 0	\N	token.create	\N	01a2b09d-6791-7b71-bb70-ffbb62783e39	{"name": "viewer", "role": "viewer"}
01a2b09d-6815-7d30-a7c5-d7449cd805df	2026-12-26 04:30:35.521616+00	command	uid 0	\N	token.create	\N	01a2b09d-6800-7ee6-9901-96223e20d68f	{"name": "publisher", "role": "publisher"}
01a2b09d-8826-7b30-bee3-cb203eb17300	2026-12-26 04:30:43.740937+00	token	admin	127.0.0.1	account.create	1	1	{"name": "Example Shop", "is_active": true}
01a2b09d-884e-7863-89fd-2a436b52b790	2026-12-26 04:30:43.780183+00	token	admin	127.0.0.1	api_key.create	1	cli_620b25a9d6dee521adee72b7	{"allowed_ips": ["127.0.0.1/32"], "permissions": ["webhook:read", "webhook:write"]}
01a2b09d-8dd3-7dcf-be64-3309714705a0	2026-12-26 04:30:45.197678+00	token	admin	127.0.0.1	signing_key.replace	1	1	{}
01a2b09d-8df8-7477-82f9-3659d1447ed7	2026-12-26 04:30:45.230334+00	token	admin	127.0.0.1	webhook.create	1	01a2b09d-8df0-79e0-b206-b5b879919a1f	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["pix.charge.paid", "pix.payout.failed"], "dialect": "owem", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": 4}
01a2b09d-8e07-7ede-942f-ea4201e66032	2026-12-26 04:30:45.247028+00	token	admin	127.0.0.1	webhook.create	1	01a2b09d-8e02-7832-8513-85c834e0273f	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["pix.charge.paid"], "dialect": "owem", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b09d-8e15-7a84-b3fe-e4c27a7ae2e6	2026-12-26 04:30:45.266953+00	token	admin	127.0.0.1	webhook.create	1	01a2b09d-8e14-7698-a4bb-b40db06a2843	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b09d-8e27-7463-803f-a576f3d23bf8	2026-12-26 04:30:45.283685+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2b09d-8e14-7698-a4bb-b40db06a2843	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["pix.charge.paid"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b09d-8e3e-7523-9698-97fd3ef1dc11	2026-12-26 04:30:45.300166+00	token	admin	127.0.0.1	webhook.create	1	01a2b09d-8e3a-7a25-9f89-9def2d857654	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b09d-8e52-7811-ac97-a9ecc06d4c59	2026-12-26 04:30:45.326518+00	token	admin	127.0.0.1	webhook.rotate_secret	1	01a2b09d-8e3a-7a25-9f89-9def2d857654	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["pix.charge.expired"], "dialect": "standard", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b09d-8e67-70fe-836f-1349f9abc19b	2026-12-26 04:30:45.344097+00	token	admin	127.0.0.1	webhook.create	1	01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	{"url": "http://shop:***@127.0.0.1:41417/hook", "events": ["MedCreated"], "dialect": "fypay", "headers": ["X-Shop-Key"], "is_active": true, "max_concurrency": null}
01a2b09d-9186-7a4e-9b22-5a6a8e4e1e0d	2026-12-26 04:30:46.146866+00	system	pixhook	\N	webhook.pause	1	01a2b09d-8e3a-7a25-9f89-9def2d857654	{"reason": "endpoint_gone"}
01a2b09d-97ef-725f-888a-d7047501ae44	2026-12-26 04:30:47.79176+00	token	admin	127.0.0.1	deliveries.cancel	\N	\N	{"filter": {"status": "pending", "event_id": "01a2b09d-97dc-71e8-8e69-a41a5e26606f"}, "cancelled": 1}
01a2b09d-9843-7f54-9ae6-85f99691e89e	2026-12-26 04:30:47.884738+00	token	admin	127.0.0.1	deliveries.cancel	\N	\N	{"filter": {"status": "pending", "event_id": "01a2b09d-9822-74c9-8e37-76da3dd54356"}, "cancelled": 1}
01a2b09d-98be-7284-b105-be75a58c77f6	2026-12-26 04:30:47.954501+00	token	admin	127.0.0.1	replay.create	\N	01a2b09d-9895-758e-b5ae-06138d14990d	{"filter": {"status": "failed,expired", "event_id": "01a2b09d-9822-74c9-8e37-76da3dd54356"}, "matched": 1}
01a2b09d-9cb5-7171-a0cd-4626193a0a80	2026-12-26 04:30:49.003612+00	api_key	cli_620b25a9d6dee521adee72b7	127.0.0.1	webhook.create	1	01a2b09d-9cb3-79dc-a188-d13feb88e631	{"url": "http://127.0.0.1:41417/hook", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "is_active": false, "max_concurrency": null}
01a2b09d-9d54-7f0b-b2e8-9daa4324501f	2026-12-26 04:30:49.137262+00	api_key	cli_620b25a9d6dee521adee72b7	127.0.0.1	webhook.delete	1	01a2b09d-9cb3-79dc-a188-d13feb88e631	{"url": "http://127.0.0.1:41417/hook", "events": ["pix.charge.created"], "dialect": "owem", "headers": [], "is_active": false, "max_concurrency": null}
01a2b09d-a0b9-79f4-bda4-00fa2deca6c2	2026-12-26 04:30:50.01177+00	token	admin	127.0.0.1	replay.create	\N	01a2b09d-a09b-7daf-a3e6-24de59eeb845	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2b09d-a0d9-7609-9a31-f7ef37e77186	2026-12-26 04:30:50.054057+00	token	admin	127.0.0.1	replay.cancel	\N	01a2b09d-a09b-7daf-a3e6-24de59eeb845	{"matched": 1, "replayed": 0}
01a2b09d-a0fd-7334-b8a4-a0e90c6dce4f	2026-12-26 04:30:50.089689+00	token	admin	127.0.0.1	replay.create	\N	01a2b09d-a0e9-7d65-abb2-d643e1bfd92a	{"filter": {"reason": "attempts_exhausted", "status": "failed,expired"}, "matched": 1}
01a2b09d-a2cd-723a-86cd-d996b322b0c2	2026-12-26 04:30:50.565487+00	command	uid 0	\N	user.create	\N	01a2b09d-a2c5-77f0-9ef3-341f00fa6e35	{"role": "admin", "email": "ops@example.com"}
01a2b09d-a2d2-710f-8378-48094e1db212	2026-12-26 04:30:50.565487+00	command	uid 0	\N	user.set_password	\N	01a2b09d-a2c5-77f0-9ef3-341f00fa6e35	{"role": "admin", "email": "ops@example.com"}
01a2b09d-a41e-753c-991f-1c7f371016cc	2026-12-26 04:30:50.902132+00	user	ops@example.com	127.0.0.1	user.sign_in	\N	01a2b09d-a2c5-77f0-9ef3-341f00fa6e35	{"role": "admin", "email": "ops@example.com"}
01a2b09d-a5e3-7eb1-81c8-338d43d9b9ae	2026-12-26 04:30:51.333767+00	api_key	cli_620b25a9d6dee521adee72b7	127.0.0.1	replay.create	1	01a2b09d-a5cb-7632-b85e-7a8726309735	{"filter": {"status": "failed,expired", "external_id": "none"}, "matched": 0}
\.
COPY public.cluster (only_row, paused_at, feed_epoch, feed_history) FROM stdin;
t	\N	0	7723465439555694394/00000001
\.
COPY public.delivery_attempts (delivery_id, started_at, duration_ms, response_status, error_kind, error, response_excerpt) FROM stdin;
01a2b09d-9078-71c3-8a68-cbff3ab79635	2026-12-26 04:30:45.89667+00	18	200	\N	\N	\\x6ee36f00
01a2b09d-9078-727f-b69e-7939ed50a13a	2026-12-26 04:30:45.898221+00	14	200	\N	\N	\\x6ee36f00
01a2b09d-9078-728c-bd16-e41c0c84872a	2026-12-26 04:30:45.898666+00	12	200	\N	\N	\\x6ee36f00
01a2b09d-90a2-7242-8fde-61060eb178c6	2026-12-26 04:30:45.925282+00	12	200	\N	\N	\\x6ee36f00
01a2b09d-9115-7369-a7b6-12c218ff6024	2026-12-26 04:30:46.03974+00	1	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b09d-9115-73af-8e70-9dd392b1de97	2026-12-26 04:30:46.045243+00	5	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b09d-9115-73bb-a6b7-b74af74e7695	2026-12-26 04:30:46.0461+00	7	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b09d-9129-7836-a27d-65725f3f9bbc	2026-12-26 04:30:46.065447+00	7	500	http_status	The server answered 500; only a 2xx counts as success.	\\x6ee36f00
01a2b09d-9179-76d1-8002-109542880e98	2026-12-26 04:30:46.139759+00	6	410	http_status	The server answered 410; only a 2xx counts as success.	\\x
\.
COPY public.delivery_queue (delivery_id, webhook_id, due_at, expires_at, lease, leased_at, step, held, bulk) FROM stdin;
01a2b09d-9115-7369-a7b6-12c218ff6024	01a2b09d-8df0-79e0-b206-b5b879919a1f	2026-12-26 05:30:46.041528+00	\N	\N	\N	1	f	f
01a2b09d-9115-73af-8e70-9dd392b1de97	01a2b09d-8e02-7832-8513-85c834e0273f	2026-12-26 05:30:46.050269+00	\N	\N	\N	1	f	f
01a2b09d-9115-73bb-a6b7-b74af74e7695	01a2b09d-8e14-7698-a4bb-b40db06a2843	2026-12-26 05:33:25.810834+00	\N	\N	\N	1	f	f
01a2b09d-9826-72e6-a955-828f6df72c5b	01a2b09d-8e3a-7a25-9f89-9def2d857654	2026-12-26 04:30:48.881493+00	\N	\N	\N	0	t	t
01a2b09d-9c91-7629-be99-ce8ca3a9b578	01a2b09d-8e3a-7a25-9f89-9def2d857654	2026-12-26 04:30:48.977385+00	\N	\N	\N	0	t	f
01a2b09d-a069-7a63-a1d0-7b43364aaa72	01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	2026-12-26 04:31:07.961668+00	\N	-7151402453244419704	2026-12-26 04:30:49.961668+00	0	f	f
01a2b09d-a619-787b-ba9f-d4d3878f8367	01a2b09d-8df0-79e0-b206-b5b879919a1f	2026-12-26 04:30:51.41753+00	\N	\N	\N	0	f	f
\.
COPY public.events (id, account_id, feed_position, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload) FROM stdin;
01a2b09d-8e70-7636-af6b-18329f070375	1	923	2026-12-26 04:30:45.360388+00	pix.payout.failed	order-0	Eorder-0	order-0	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d30222c2265787465726e616c5f6964223a226f726465722d30222c226d65644964223a226f726465722d30222c227061796572223a224a6fc3a36f227d
01a2b09d-9052-786f-9bc6-dc522af9a7c8	1	937	2026-12-26 04:30:45.842527+00	pix.charge.paid	order-1	Eorder-1	order-1	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d31222c2265787465726e616c5f6964223a226f726465722d31222c226d65644964223a226f726465722d31222c227061796572223a224a6fc3a36f227d
01a2b09d-90a1-7f30-9a1d-530ecdd69eb4	1	938	2026-12-26 04:30:45.921949+00	MedCreated	order-2	Eorder-2	order-2	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d32222c2265787465726e616c5f6964223a226f726465722d32222c226d65644964223a226f726465722d32222c227061796572223a224a6fc3a36f227d
01a2b09d-910c-7769-aa03-b922b4323c42	1	941	2026-12-26 04:30:46.028463+00	pix.charge.paid	order-3	Eorder-3	order-3	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d33222c2265787465726e616c5f6964223a226f726465722d33222c226d65644964223a226f726465722d33222c227061796572223a224a6fc3a36f227d
01a2b09d-9126-779a-b0be-eb8288afe1bb	1	942	2026-12-26 04:30:46.054475+00	MedCreated	order-4	Eorder-4	order-4	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d34222c2265787465726e616c5f6964223a226f726465722d34222c226d65644964223a226f726465722d34222c227061796572223a224a6fc3a36f227d
01a2b09d-9177-7948-ab0a-73bf9f67c0a9	1	945	2026-12-26 04:30:46.13558+00	pix.charge.expired	order-5	Eorder-5	order-5	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d35222c2265787465726e616c5f6964223a226f726465722d35222c226d65644964223a226f726465722d35222c227061796572223a224a6fc3a36f227d
01a2b09d-91c2-79bf-9675-77d437ccf966	1	949	2026-12-26 04:30:46.210609+00	pix.charge.expired	order-6	Eorder-6	order-6	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d36222c2265787465726e616c5f6964223a226f726465722d36222c226d65644964223a226f726465722d36222c227061796572223a224a6fc3a36f227d
01a2b09d-97dc-71e8-8e69-a41a5e26606f	1	956	2026-12-26 04:30:47.772119+00	pix.charge.expired	order-7	Eorder-7	order-7	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d37222c2265787465726e616c5f6964223a226f726465722d37222c226d65644964223a226f726465722d37222c227061796572223a224a6fc3a36f227d
01a2b09d-9822-74c9-8e37-76da3dd54356	1	958	2026-12-26 04:30:47.842299+00	pix.charge.expired	order-8	Eorder-8	order-8	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d38222c2265787465726e616c5f6964223a226f726465722d38222c226d65644964223a226f726465722d38222c227061796572223a224a6fc3a36f227d
01a2b09d-9c8d-7a46-829b-1129eda7eea7	1	963	2026-12-26 04:30:48.973642+00	pix.charge.expired	order-9	Eorder-9	order-9	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d39222c2265787465726e616c5f6964223a226f726465722d39222c226d65644964223a226f726465722d39222c227061796572223a224a6fc3a36f227d
01a2b09d-9cc4-73b7-af91-b91c1df00c6f	1	965	2026-12-26 04:30:49.028232+00	pix.charge.created	order-10	Eorder-10	order-10	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3130222c2265787465726e616c5f6964223a226f726465722d3130222c226d65644964223a226f726465722d3130222c227061796572223a224a6fc3a36f227d
01a2b09d-a036-7517-98bc-9097536da968	1	969	2026-12-26 04:30:49.910318+00	MedCreated	order-11	Eorder-11	order-11	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3131222c2265787465726e616c5f6964223a226f726465722d3131222c226d65644964223a226f726465722d3131222c227061796572223a224a6fc3a36f227d
01a2b09d-a5fa-7b1f-9f66-726e8deb45c9	1	985	2026-12-26 04:30:51.386695+00	pix.payout.failed	order-12	Eorder-12	order-12	\\x7b22656e645f746f5f656e645f6964223a22456f726465722d3132222c2265787465726e616c5f6964223a226f726465722d3132222c226d65644964223a226f726465722d3132222c227061796572223a224a6fc3a36f227d
\.
COPY public.expiry_incident (only_row, last_minute) FROM stdin;
t	1970-01-01 00:00:00+00
\.
COPY public.feed_floors (account_id, feed_position, event_id) FROM stdin;
1	881	01a2b09d-886f-7a84-b324-47282e8eace3
\.
COPY public.idempotent_replies (client_id, path, key, reply, created_at) FROM stdin;
cli_620b25a9d6dee521adee72b7	/replays	specimen	\\xc76586e729fe4c3204bf31be411eab4d9ec10c1910ecc38ef96c30862cb6b6bb00eba1a0d963154f43b42db5fd00f9b3e2d903601e24ead73d1094131d2260505b11dee1929eec8ade5a4c747841d6dd168c4a7f1bfa45a421345d83f7b00c3772aa5b1342595eedbabe0bd199a363bcd79777fa219def5d515761e2e840b75f7d98e949440bc7273f61c877abbd3946f59654c2b93aa957995a1521f65e1059af3a797b6400d5c1acad3a212c43211e86a14987dfe466b02604a6a4078df037b6a7c133b177ccf27cc3472fc4eaf95388c8992540b85a67c97e89d14e1cf1a37493474b34bc8192376d21044c9fc36d3386f0e913d1c6146d6c89233830b8ed0deb948ff240ef49ea4ce692772e7186ae0830cb16a2e5c0ac711988f70f0569cbdde554142db1c609b6f16088f949be2f37abd89e82ee2405bab17224b503f22a70	2026-12-26 04:30:51.333767+00
\.
COPY public.master_key (only_row, active, retiring) FROM stdin;
t	\\xc76586e729fe4c32	\N
\.
COPY public.password_tries (email_hash, network, tries, expires_at) FROM stdin;
\\xaf3c82544f648b38dc7d403473bb4b957cd04353afd9096fa871c1e469656c8c	127.0.0.1/32	1	2026-12-26 04:45:50.592071+00
\\x	127.0.0.1/32	1	2026-12-26 04:45:50.593708+00
\\xaf3c82544f648b38dc7d403473bb4b957cd04353afd9096fa871c1e469656c8c		1	2026-12-26 04:45:50.595666+00
\.
COPY public.replay_items (replay_id, webhook_id, delivery_id) FROM stdin;
01a2b09d-a0e9-7d65-abb2-d643e1bfd92a	01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	01a2b09d-9129-7836-a27d-65725f3f9bbc
\.
COPY public.replays (id, account_id, filter, with_pending, state, matched, replayed, skipped, created_at, finished_at) FROM stdin;
01a2b09d-9895-758e-b5ae-06138d14990d	\N	{"status": "failed,expired", "event_id": "01a2b09d-9822-74c9-8e37-76da3dd54356"}	f	done	1	1	0	2026-12-26 04:30:47.954501+00	2026-12-26 04:30:48.881493+00
01a2b09d-a09b-7daf-a3e6-24de59eeb845	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	f	cancelled	1	0	0	2026-12-26 04:30:50.01177+00	2026-12-26 04:30:50.054057+00
01a2b09d-a0e9-7d65-abb2-d643e1bfd92a	\N	{"reason": "attempts_exhausted", "status": "failed,expired"}	f	running	1	0	0	2026-12-26 04:30:50.089689+00	\N
01a2b09d-a5cb-7632-b85e-7a8726309735	1	{"status": "failed,expired", "external_id": "none"}	f	done	0	0	0	2026-12-26 04:30:51.333767+00	2026-12-26 04:30:51.333767+00
\.
COPY public.schema_migrations (version, applied_at) FROM stdin;
1	2026-12-26 04:30:35.121279+00
2	2026-12-26 04:30:35.121279+00
3	2026-12-26 04:30:35.121279+00
4	2026-12-26 04:30:35.121279+00
\.
COPY public.sign_ins (hash, user_id, expires_at) FROM stdin;
\\xc8dc4e97a06162349ce08889cbc3eacb3d20032b15447702e5d7a690a56dfaee	01a2b09d-a2c5-77f0-9ef3-341f00fa6e35	2026-12-26 16:30:50.902197+00
\.
COPY public.tokens (id, name, role, hash, created_at, revoked_at) FROM stdin;
01a2b09d-671b-7832-9eef-ffaa5e79a9f2	admin	admin	\\x953c1919be90c154cde36e9ce950c6fd160be8af8965337225b56aad91517160	2026-12-26 04:30:35.291408+00	\N
01a2b09d-6791-7b71-bb70-ffbb62783e39	viewer	viewer	\\xf47dd91737a2f0d3c6374073e93f48b9565a86865e01c55b5c0404c102d5a5a7	2026-12-26 04:30:35.409506+00	\N
01a2b09d-6800-7ee6-9901-96223e20d68f	publisher	publisher	\\x118f6c42bfc8bd2c14103cec2fec03b7fb8b525148a5f19b49da49c297f9b802	2026-12-26 04:30:35.521616+00	\N
\.
COPY public.users (id, email, account_id, role, password_hash, link_hash, link_expires_at, created_at, signed_in_at) FROM stdin;
01a2b09d-a2c5-77f0-9ef3-341f00fa6e35	ops@example.com	\N	admin	$argon2id$v=19$m=19456,t=2,p=1$/JFGxf05m1YW062hhLvFjg$ufv1WpmgUlJ5lCnE5/uBFz1yLYza56sZnvsQgZAQPF4	\N	\N	2026-12-26 04:30:50.565487+00	2026-12-26 04:30:50.902132+00
\.
COPY public.webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, finished_at, manual_replay, event_type, status, reason) FROM stdin;
01a2b09d-8e85-78e6-a937-50bb919783d7	01a2b09d-8e70-7636-af6b-18329f070375	01a2b09d-8df0-79e0-b206-b5b879919a1f	1	2026-12-26 04:30:45.381556+00	2026-12-26 04:30:45.651542+00	f	pix.payout.failed	expired	expiry_guard
01a2b09d-9078-71c3-8a68-cbff3ab79635	01a2b09d-9052-786f-9bc6-dc522af9a7c8	01a2b09d-8df0-79e0-b206-b5b879919a1f	1	2026-12-26 04:30:45.88011+00	2026-12-26 04:30:45.933676+00	f	pix.charge.paid	delivered	\N
01a2b09d-9078-727f-b69e-7939ed50a13a	01a2b09d-9052-786f-9bc6-dc522af9a7c8	01a2b09d-8e02-7832-8513-85c834e0273f	1	2026-12-26 04:30:45.880156+00	2026-12-26 04:30:45.933676+00	f	pix.charge.paid	delivered	\N
01a2b09d-9078-728c-bd16-e41c0c84872a	01a2b09d-9052-786f-9bc6-dc522af9a7c8	01a2b09d-8e14-7698-a4bb-b40db06a2843	1	2026-12-26 04:30:45.880159+00	2026-12-26 04:30:45.933676+00	f	pix.charge.paid	delivered	\N
01a2b09d-90a2-7242-8fde-61060eb178c6	01a2b09d-90a1-7f30-9a1d-530ecdd69eb4	01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	1	2026-12-26 04:30:45.922141+00	2026-12-26 04:30:45.9789+00	f	MedCreated	delivered	\N
01a2b09d-9115-7369-a7b6-12c218ff6024	01a2b09d-910c-7769-aa03-b922b4323c42	01a2b09d-8df0-79e0-b206-b5b879919a1f	1	2026-12-26 04:30:46.037213+00	\N	f	pix.charge.paid	pending	\N
01a2b09d-9115-73af-8e70-9dd392b1de97	01a2b09d-910c-7769-aa03-b922b4323c42	01a2b09d-8e02-7832-8513-85c834e0273f	1	2026-12-26 04:30:46.03723+00	\N	f	pix.charge.paid	pending	\N
01a2b09d-9115-73bb-a6b7-b74af74e7695	01a2b09d-910c-7769-aa03-b922b4323c42	01a2b09d-8e14-7698-a4bb-b40db06a2843	1	2026-12-26 04:30:46.037233+00	\N	f	pix.charge.paid	pending	\N
01a2b09d-9129-7836-a27d-65725f3f9bbc	01a2b09d-9126-779a-b0be-eb8288afe1bb	01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	1	2026-12-26 04:30:46.057513+00	2026-12-26 04:30:46.10558+00	f	MedCreated	failed	attempts_exhausted
01a2b09d-9179-76d1-8002-109542880e98	01a2b09d-9177-7948-ab0a-73bf9f67c0a9	01a2b09d-8e3a-7a25-9f89-9def2d857654	1	2026-12-26 04:30:46.137426+00	2026-12-26 04:30:46.186891+00	f	pix.charge.expired	failed	endpoint_gone
01a2b09d-91ea-780d-9fb7-a46bb7b95fc3	01a2b09d-91c2-79bf-9675-77d437ccf966	01a2b09d-8e3a-7a25-9f89-9def2d857654	1	2026-12-26 04:30:46.250503+00	2026-12-26 04:30:47.680274+00	f	pix.charge.expired	failed	endpoint_unavailable
01a2b09d-97dc-7473-81cc-c6d4d80853c0	01a2b09d-97dc-71e8-8e69-a41a5e26606f	01a2b09d-8e3a-7a25-9f89-9def2d857654	1	2026-12-26 04:30:47.772278+00	2026-12-26 04:30:47.79176+00	f	pix.charge.expired	failed	cancelled
01a2b09d-9826-72e6-a955-828f6df72c5b	01a2b09d-9822-74c9-8e37-76da3dd54356	01a2b09d-8e3a-7a25-9f89-9def2d857654	1	2026-12-26 04:30:47.846181+00	\N	t	pix.charge.expired	pending	\N
01a2b09d-9c91-7629-be99-ce8ca3a9b578	01a2b09d-9c8d-7a46-829b-1129eda7eea7	01a2b09d-8e3a-7a25-9f89-9def2d857654	1	2026-12-26 04:30:48.977385+00	\N	f	pix.charge.expired	pending	\N
01a2b09d-9cfe-727b-aec5-480cb22284f6	01a2b09d-9cc4-73b7-af91-b91c1df00c6f	01a2b09d-9cb3-79dc-a188-d13feb88e631	1	2026-12-26 04:30:49.086155+00	2026-12-26 04:30:49.793837+00	f	pix.charge.created	failed	webhook_deleted
01a2b09d-a069-7a63-a1d0-7b43364aaa72	01a2b09d-a036-7517-98bc-9097536da968	01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	1	2026-12-26 04:30:49.961649+00	\N	f	MedCreated	pending	\N
01a2b09d-a619-787b-ba9f-d4d3878f8367	01a2b09d-a5fa-7b1f-9f66-726e8deb45c9	01a2b09d-8df0-79e0-b206-b5b879919a1f	1	2026-12-26 04:30:51.41753+00	\N	f	pix.payout.failed	pending	\N
\.
COPY public.webhook_health (webhook_id, last_success_at, last_failure_at, failing_since, last_error_kind, last_error, noticed_at) FROM stdin;
01a2b09d-8df0-79e0-b206-b5b879919a1f	2026-12-26 04:30:45.914933+00	2026-12-26 04:30:46.041528+00	2026-12-26 04:30:46.041528+00	http_status	The server answered 500; only a 2xx counts as success.	\N
01a2b09d-8e02-7832-8513-85c834e0273f	2026-12-26 04:30:45.912582+00	2026-12-26 04:30:46.050269+00	2026-12-26 04:30:46.050269+00	http_status	The server answered 500; only a 2xx counts as success.	\N
01a2b09d-8e14-7698-a4bb-b40db06a2843	2026-12-26 04:30:45.911648+00	2026-12-26 04:30:46.053354+00	2026-12-26 04:30:46.053354+00	http_status	The server answered 500; only a 2xx counts as success.	\N
01a2b09d-8e3a-7a25-9f89-9def2d857654	\N	2026-12-26 04:30:46.14624+00	2026-12-26 04:30:46.14624+00	http_status	The server answered 410; only a 2xx counts as success.	\N
01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	2026-12-26 04:30:45.937917+00	2026-12-26 04:30:46.072575+00	2026-12-26 04:30:46.072575+00	http_status	The server answered 500; only a 2xx counts as success.	\N
\.
COPY public.webhooks (id, account_id, dialect, shown_url, secrets, events, description, allow_insecure, is_active, max_concurrency, created_at, updated_at, deleted_at) FROM stdin;
01a2b09d-8df0-79e0-b206-b5b879919a1f	1	owem	http://shop:***@127.0.0.1:41417/hook	\\xc76586e729fe4c32083e1873dbfad3d112ae97d80f528464100d7b8bd97648696a684da68a3c93880f8a5f58056c807341b520370cd351f56aefc4cd0a6dc92e44d03a7a4f4c5653dbe8567603a07f3dfb401099162b8120a0698d95de667d1fb14a69bcd9c4a38f40b0ed75e3bbb949b35f92cdc1afb1cf40e9884e2729bbce0125aaf59facc7550f4bb7f38bb9220f8e8bb4bfb057e59d2c186447c1c1f503f4dc16904d429467a7232aad4f217ac0dc5b4d3eb615392312eb5ffad564b044b885aacb4dc0e9e8fae9e4938e5c60c6ba0caa6f4db799be725c055c19ceb0519314c48c6cc0f4adb0bda82123f0660edb8cbf9804	{pix.charge.paid,pix.payout.failed}	São Paulo	t	t	4	2026-12-26 04:30:45.232613+00	2026-12-26 04:30:45.232613+00	\N
01a2b09d-8e02-7832-8513-85c834e0273f	1	owem	http://shop:***@127.0.0.1:41417/hook	\\xc76586e729fe4c322715fc7c77bfaa0a6780413ae108961295154ab2018c02cec59ac75dc0e6eb57decac2716a1be801120ed87bbf28f9a377cfa8ac9ddda1875bb19e1cb045c33bcc154c166bcbc9733008d452bddc61625cf36c4b306ac46a371e2551a7aceda516a7d7b3f706de665b623d241951f00812696d325e57c65212144ae142f267e7c4299d95767b45eb0b2f773e6dc3bf3b3761032e58366c46974a6a1592f4621ca8a8e5f7c08983531cbf0d06ebf0bd	{pix.charge.paid}	\N	t	t	\N	2026-12-26 04:30:45.250507+00	2026-12-26 04:30:45.250507+00	\N
01a2b09d-8e14-7698-a4bb-b40db06a2843	1	standard	http://shop:***@127.0.0.1:41417/hook	\\xc76586e729fe4c32776bc5a219f0acf769d6896042c3af5d721a0d82e85643544c5cbd05e2bbe66f3e995ceeec80f7df0307d172c3783963c2827c57051cdf3347bde3dc84d51452c0a7789bef3bcac6ad3e5f5d058c93db58e01bbc3ba0f72dea3f109a74b542a94cb8904c7ec9bf37fa5223b7c9c0e1964f7cf9015c18dfab67915fa204f5c85a3bf548a8cc22038d132acf16b892bfe920758260b4e3124f08dfe76d46d3bf86f4aa565213b66ccde97ea121bea522707759da435e3e649551f80c65718d2813c3e8391dc418f9542b6d7b74363afe9ef0f74fa77fa851f8adf9e2cc86d41fdf9f7bd5d6f354873100e074e4c2836745f5486a1f7e3233c170107faa4cc845501787f9183e4021a5be78f161c0d345632919acbf6f85d68c28635f7447b694542a7ce8b77898c35bf1f4f01b6a811499bf2c19ce877060544710da7a7f43cde74e5cc6860e84	{pix.charge.paid}	\N	t	t	\N	2026-12-26 04:30:45.268408+00	2026-12-26 04:30:45.285832+00	\N
01a2b09d-8e61-7ec1-9c40-f8f6f47a1d0d	1	fypay	http://shop:***@127.0.0.1:41417/hook	\\xc76586e729fe4c326f3cf473d4517b94b459ce33ad91512f2dcfd4e977baab139cb9b93e479d48046b03bd2fd695a4329ba8d8dfcea504692b04358d494d74d72efa0dc89c8ad0160610b89b908aedb04ff90b270a1a72740b65a9d792008acde62d8f2d7784139ffe39a1bb02035cd5f95f5aa9cd906826cb1e2e30b8ed84a38e7cfb93c6e8cca496c3601c5ea92b848ce0307372cc905c88bea2bcb24f6e13811c5d1122a9a762814e73205c52a21df71cac1d0893ad	{MedCreated}	\N	t	t	\N	2026-12-26 04:30:45.345916+00	2026-12-26 04:30:45.345916+00	\N
01a2b09d-8e3a-7a25-9f89-9def2d857654	1	standard	http://shop:***@127.0.0.1:41417/hook	\\xc76586e729fe4c327ec4f33f0ae0bdd077555a5a47387cfa9fa8b0f89a74f58e9ae429227f9e02d1af2c2f084a01d0cc8fe789020ec8ce9e1528c93dc15e057e690ba956693af068edd045e81ee6db46e4cdb39133309f7de88dcc2cea34dcd39e0cd1e8f84541047c28f53a9fbdfe7ba5a876f2c4dfc224f6ee7f0e8202dc7f89281686cb564072f56536dbb9f2eccdc1930affe40e16b073a96f08b41e05932544684fa87e02be291a1a1ed4bb147b1d2f3cb910138e16e181014588571daa4b1dac55ea497f015e50bd3a542d55d361d5a1ee685b6ae28bb36c90b0f32134225ca6349be4acbefdb2e7dc1d7b9e3a14a14f702e8f40bfda5de631ed219d3f88b70bb0abdea3704e86e2a52d843f7564a0fcf18cb5604a502195883893c91ce12d111d58441746200a941dd91d4db0bce9d5a8aa7c9b9f099d5929b9eb75066a05f21ac4fddb33bc38f21a5ecf	{pix.charge.expired}	\N	t	f	\N	2026-12-26 04:30:45.30663+00	2026-12-26 04:30:46.146866+00	\N
01a2b09d-9cb3-79dc-a188-d13feb88e631	1	owem	http://127.0.0.1:41417/hook	\\x	{pix.charge.created}	\N	t	f	\N	2026-12-26 04:30:49.011611+00	2026-12-26 04:30:49.011611+00	2026-12-26 04:30:49.137262+00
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
