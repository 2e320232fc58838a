-- pixhook's whole schema. This file installs it, and `migrations/` brings an older one to the same.
--
--   1. The cluster    2. Merchants    3. The queue and its history    4. The event feed    5. Jobs
--   6. Health         7. Counts       8. The archive                  9. Dialects         10. Access
--
-- Ids are UUIDv7 that hold their time to the microsecond, so a range of time is a range of ids.
-- A "sealed" value is encrypted under the master key. Every table has a key, for logical replication.

CREATE TABLE schema_migrations (
    number     integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- A counter would repeat once a restore or a failover has lost a commit. A random value does not.
CREATE FUNCTION random_version() RETURNS bigint LANGUAGE sql VOLATILE
    RETURN uuid_hash_extended(gen_random_uuid(), 0) >> 1;

-- A clock that is set back leaves times that lie ahead. Unlike least(), this keeps a null.
CREATE FUNCTION no_later_than_now(moment timestamptz) RETURNS timestamptz LANGUAGE sql STABLE STRICT
    RETURN least(moment, now());


-- 1. The cluster ------------------------------------------------------------------------------------------------------

-- The one row that all nodes share. Every publish and every claim reads it.
CREATE TABLE cluster (
    only_row          boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id                uuid NOT NULL DEFAULT gen_random_uuid(), -- an archive's marker names its database by this
    settings          jsonb NOT NULL DEFAULT '{}',
    shows_certificate boolean NOT NULL DEFAULT false, -- the sending nodes have PIXHOOK_CLIENT_CERT_FILE
    paused_at         timestamptz, -- the emergency brake
    paused_during     tstzmultirange NOT NULL DEFAULT '{}',
    identity          jsonb, -- database_identity(), as it last was
    is_copy           boolean NOT NULL DEFAULT false, -- the brake is on because that has changed
    feed_epoch        bigint NOT NULL DEFAULT 0,
    feed_history      text NOT NULL, -- server_history(), as it was when that epoch began
    registry_revision bigint NOT NULL DEFAULT 0 -- rises with each change to `event_types` or `dialect_versions`
);

-- A restart and a failover keep all of this, and a restored dump does not.
CREATE FUNCTION database_identity() RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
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

-- One row, which sending nodes touch every few seconds.
CREATE TABLE uptime (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    seen_at     timestamptz NOT NULL,
    down_during tstzmultirange NOT NULL DEFAULT '{}'
);

-- How far a periodic chore has come, for those that any node must be able to go on with.
CREATE TABLE chores (
    name    text PRIMARY KEY,
    reached timestamptz NOT NULL DEFAULT 'epoch'
);

-- One row: the fingerprint of the key that seals new secrets, and of the one that a `rekey` under way is replacing.
CREATE TABLE master_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    active   bytea NOT NULL,
    retiring bytea
);

CREATE TABLE audit_log (
    id         uuid PRIMARY KEY,
    at         timestamptz NOT NULL DEFAULT now(),
    actor_kind text NOT NULL,
    actor      text NOT NULL,
    address    inet,
    action     text NOT NULL,
    account_id bigint,
    subject    text,
    details    jsonb NOT NULL
);
CREATE INDEX audit_log_by_account ON audit_log (account_id, id);
-- These entries are about several accounts.
CREATE INDEX audit_of_cohorts ON audit_log (id) WHERE details ? 'account_ids';
-- An erasure scrubs these entries.
CREATE INDEX audit_with_filters ON audit_log (id) WHERE details ? 'filter';
-- An import must not bring one of these webhooks back.
CREATE INDEX audit_of_deleted_webhooks ON audit_log (subject) WHERE action = 'webhook.delete';


-- 2. Merchants --------------------------------------------------------------------------------------------------------

CREATE TABLE accounts (
    id                bigint PRIMARY KEY,
    name              text NOT NULL,
    is_active         boolean NOT NULL DEFAULT true,
    disabled_during   tstzmultirange NOT NULL DEFAULT '{}',
    alert_emails      text[] NOT NULL DEFAULT '{}',
    signing_key       bytea, -- sealed
    signing_key_last4 text,
    signing_key_at    timestamptz,
    -- Nodes cache an account's webhooks. A statement that relies on the cache checks this.
    version           bigint NOT NULL DEFAULT random_version(),
    changed_at        timestamptz, -- a change may end a pause, so nodes look at the accounts that have just changed
    created_at        timestamptz NOT NULL DEFAULT now(),
    reference         text COLLATE "C" -- the provider's own id of it
);
CREATE UNIQUE INDEX accounts_by_reference ON accounts (reference) WHERE reference IS NOT NULL;
CREATE INDEX accounts_by_change ON accounts (changed_at) WHERE changed_at IS NOT NULL;

-- A deleted webhook's row stays for as long as it has deliveries.
CREATE TABLE webhooks (
    id              uuid PRIMARY KEY,
    account_id      bigint NOT NULL REFERENCES accounts,
    dialect         text NOT NULL,
    events          text[] NOT NULL,
    chave           text, -- the Pix key whose events it takes, in the `bacen` dialect
    description     text,
    secrets         bytea NOT NULL, -- sealed: the whole URL, the signing secrets, the headers and the credentials
    shown_url       text NOT NULL, -- with its password and its query's values masked
    url_revision    integer NOT NULL DEFAULT 0, -- an attempt names its URL by this, so each URL is stored once
    url_changed_at  timestamptz,
    allow_insecure  boolean NOT NULL DEFAULT false,
    is_active       boolean NOT NULL DEFAULT true,
    paused_at       timestamptz, -- when it was last paused; null for one that began so
    max_concurrency integer,
    rate_limit      integer,
    ordered         boolean NOT NULL DEFAULT false,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    deleted_at      timestamptz,
    follows_callback_url boolean NOT NULL DEFAULT false,
    secret_rotated_at    timestamptz
);
CREATE INDEX webhooks_by_account ON webhooks (account_id, deleted_at);
-- Only a statement that bounds `id` implies this predicate. Any other would read the whole index while it lacks statistics.
CREATE INDEX webhooks_in_use ON webhooks (id) WHERE deleted_at IS NULL AND id IS NOT NULL;
CREATE INDEX webhooks_deleted ON webhooks (deleted_at, id) WHERE deleted_at IS NOT NULL;

CREATE TABLE past_urls (
    webhook_id   uuid NOT NULL,
    url_revision integer NOT NULL,
    shown_url    text NOT NULL,
    PRIMARY KEY (webhook_id, url_revision)
);

CREATE VIEW webhook_urls AS
    SELECT id AS webhook_id, url_revision, shown_url FROM webhooks
    UNION ALL
    SELECT webhook_id, url_revision, shown_url FROM past_urls;

-- Triggers, so that no writer can forget to outdate the nodes' caches.
CREATE FUNCTION count_account_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.version := random_version();
    NEW.changed_at := clock_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER count_change BEFORE UPDATE ON accounts
    FOR EACH ROW EXECUTE FUNCTION count_account_change();

CREATE FUNCTION count_webhook_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE accounts SET version = version + 1 WHERE id = NEW.account_id;
    RETURN NULL;
END $$;
CREATE TRIGGER count_change AFTER INSERT OR UPDATE ON webhooks
    FOR EACH ROW EXECUTE FUNCTION count_webhook_change();

CREATE FUNCTION note_pause() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.paused_at := now();
    RETURN NEW;
END $$;
CREATE TRIGGER note_pause BEFORE UPDATE OF is_active ON webhooks
    FOR EACH ROW WHEN (OLD.is_active AND NOT NEW.is_active) EXECUTE FUNCTION note_pause();


-- 3. The queue and its history ----------------------------------------------------------------------------------------
--
-- Every index here is paid for on every event, and so would every foreign key be. So there are no foreign keys:
-- an event's rows are written together and removed together.

-- Payment ids are random, so in a plain index each would dirty another page, and the log would get that whole page.
-- Their indexes start with the event's block of about a million instead. A search makes one probe for each block.
CREATE SEQUENCE events_counted START 1048576 CACHE 1000;
GRANT USAGE ON SEQUENCE events_counted TO PUBLIC;

CREATE TABLE events (
    id                uuid PRIMARY KEY,
    account_id        bigint NOT NULL,
    feed_position     bigint NOT NULL, -- see part 4
    inserted_at       timestamptz NOT NULL,
    event_type        text COLLATE "C" NOT NULL,
    idempotency_key   text COLLATE "C",
    end_to_end_id     text COLLATE "C",
    external_id       text COLLATE "C",
    payload           bytea NOT NULL, -- as it came; jsonb would reorder keys and rewrite numbers
    ordering_key      bigint, -- a hash. A replay needs it, whenever its webhook became ordered
    search_block      integer NOT NULL DEFAULT nextval('events_counted') >> 20,
    transaction_id    text COLLATE "C",
    med_id            text COLLATE "C",
    txid              text COLLATE "C",
    registry_revision bigint, -- its bodies are written by the dialects as they were then; null stands for 0
    other_ids         text[] COLLATE "C", -- its further payment ids, if it has any, each as `kind:id`
    erased_key        bigint[], -- the two hashes that an erasure leaves of the idempotency key
    callback_url      text, -- with its password and its query's values masked
    sealed_callback_url bytea
);
-- A rekey follows this.
CREATE INDEX events_with_callback_url ON events (id) WHERE sealed_callback_url IS NOT NULL;
-- Two hashes make 128 bits. With the account mixed in so, one key in two accounts can never collide.
CREATE UNIQUE INDEX events_by_key_hash ON events (
    coalesce(hashtextextended(idempotency_key, 0), erased_key[1]),
    coalesce(hashtextextended(idempotency_key, 1) # account_id, erased_key[2])
) WHERE idempotency_key IS NOT NULL OR erased_key IS NOT NULL;
CREATE INDEX events_by_end_to_end_id_hash ON events (search_block, hashtext(end_to_end_id)) WHERE end_to_end_id IS NOT NULL;
CREATE INDEX events_by_external_id_hash ON events (search_block, hashtext(external_id)) WHERE external_id IS NOT NULL;
CREATE INDEX events_by_transaction_id_hash ON events (search_block, hashtext(transaction_id)) WHERE transaction_id IS NOT NULL;
CREATE INDEX events_by_med_id_hash ON events (search_block, hashtext(med_id)) WHERE med_id IS NOT NULL;
CREATE INDEX events_by_txid_hash ON events (search_block, hashtext(txid)) WHERE txid IS NOT NULL;
CREATE INDEX events_by_other_ids ON events USING gin (other_ids) WITH (fastupdate = off) WHERE other_ids IS NOT NULL;
-- PostgreSQL fills the pages of an index of two small columns that rise, and leaves others half empty.
CREATE INDEX events_of_account ON events (account_id, feed_position);
-- All rows of one type and second share an entry.
CREATE INDEX events_of_type ON events (event_type, date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00'));

-- Searches turn bitmap scans off, and that index has no other kind.
CREATE FUNCTION events_with_other_id(tagged text) RETURNS SETOF uuid LANGUAGE plpgsql STABLE ROWS 1
SET enable_bitmapscan = on SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY SELECT id FROM events WHERE other_ids @> ARRAY[tagged COLLATE "C"];
END $$;

-- The events that have left the feed: declared false, or erased, or both. Apart from `events`, this costs a publish nothing.
CREATE TABLE withdrawn_events (
    event_id     uuid PRIMARY KEY,
    retracted_at timestamptz,
    erased_at    timestamptz
);

-- One event for one webhook. `status` is in no index and each page keeps room, so the usual change, from
-- pending to delivered, touches no index. Pending rows are found through `delivery_queue`,
-- failed and expired ones through `reason`, which only they have.
CREATE TABLE webhook_deliveries (
    id                 uuid PRIMARY KEY,
    event_id           uuid NOT NULL,
    webhook_id         uuid NOT NULL,
    account_id         bigint NOT NULL,
    inserted_at        timestamptz NOT NULL,
    finished_at        timestamptz,
    manual_replay      boolean NOT NULL DEFAULT false,
    event_type         text COLLATE "C" NOT NULL,
    status             text COLLATE "C" NOT NULL DEFAULT 'pending',
    reason             text COLLATE "C",
    rewritten_revision bigint, -- one that failed as `bad_template` takes the registry's revision at its replay
    ordering_key       bigint, -- only for an ordered webhook, whose dialect may name another key than the event's
    lane               smallint -- a replay puts it in this lane of the queue again; null stands for 0
) WITH (fillfactor = 50);
CREATE INDEX deliveries_by_event ON webhook_deliveries (event_id);
CREATE INDEX deliveries_of_webhook ON webhook_deliveries (uuid_hash_extended(webhook_id, 0), inserted_at);
CREATE INDEX deliveries_of_type
    ON webhook_deliveries (event_type, date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00'));
CREATE INDEX undelivered_by_reason ON webhook_deliveries (reason, id) WHERE reason IS NOT NULL;
CREATE INDEX undelivered_by_webhook ON webhook_deliveries (webhook_id, id) WHERE reason IS NOT NULL;
CREATE INDEX undelivered_by_account ON webhook_deliveries (account_id, id) WHERE reason IS NOT NULL;

-- One row for each pending delivery, and none for any other. A row is in one of four places:
--   leased   `lease` is set: a node is sending it, and `due_at` is when others may take over;
--   held     `held`: it has waited for its webhook's turn since `due_at`;
--   blocked  `blocked`: it waits behind an earlier one of its ordering key, and is looked at again at `due_at`;
--   timed    none of these: it waits for `due_at`.
CREATE TABLE delivery_queue (
    delivery_id       uuid PRIMARY KEY,
    webhook_id        uuid NOT NULL,
    due_at            timestamptz NOT NULL,
    expires_at        timestamptz, -- set only while the expiry guard still applies
    lease             bigint, -- a random token
    leased_at         timestamptz,
    step              smallint NOT NULL DEFAULT 0, -- failed attempts of the current schedule
    held              boolean NOT NULL DEFAULT false,
    bulk              boolean NOT NULL DEFAULT false, -- from a bulk replay: goes after live deliveries
    requeued_at       timestamptz, -- when a replay brought it back
    ordering_key      bigint, -- only for an ordered webhook
    ordering_position bigint, -- its event's `feed_position`
    blocked           boolean NOT NULL DEFAULT false,
    lane              smallint NOT NULL DEFAULT 0, -- 0 for the webhook's own host, or a hash of its callback's
    bytes             integer NOT NULL DEFAULT 0 -- the memory that its request needs, or 0 if that is not known yet
) WITH (
    autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_index_cleanup = on,
    vacuum_truncate = false -- truncating takes a lock that would stall publishing
);
CREATE INDEX queue_lanes ON delivery_queue (webhook_id, lane, bulk, due_at) WHERE held;
CREATE INDEX queue_timer ON delivery_queue (due_at) WHERE NOT held;
CREATE INDEX queue_timed_by_webhook ON delivery_queue (webhook_id) WHERE NOT held;
CREATE INDEX queue_in_order ON delivery_queue (webhook_id, ordering_key, ordering_position, delivery_id)
    WHERE ordering_key IS NOT NULL;
CREATE UNIQUE INDEX queue_one_in_flight_for_key ON delivery_queue (webhook_id, ordering_key)
    WHERE ordering_key IS NOT NULL AND lease IS NOT NULL;
-- `step >= 0` is always true. It keeps the planner from using each of these for any statement that does not say it.
CREATE INDEX queue_newly_held ON delivery_queue (due_at) WHERE held AND step >= 0;
CREATE INDEX queue_blocked ON delivery_queue (webhook_id) WHERE blocked AND step >= 0;
CREATE INDEX queue_bulk_waiting ON delivery_queue (webhook_id) WHERE bulk AND (held OR blocked) AND step >= 0;

-- Every way in which a delivery ends deletes its queue row, so none can forget to release the next.
CREATE FUNCTION unblock_next_delivery() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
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
CREATE TRIGGER unblock_next AFTER DELETE ON delivery_queue
    FOR EACH ROW WHEN (OLD.ordering_key IS NOT NULL) EXECUTE FUNCTION unblock_next_delivery();

-- An attempt's number is its rank by `started_at`. It succeeded if it has no `error_kind`.
CREATE TABLE delivery_attempts (
    delivery_id      uuid NOT NULL,
    started_at       timestamptz NOT NULL,
    duration_ms      integer NOT NULL,
    response_status  smallint,
    error_kind       text,
    error            text, -- in English
    response_excerpt bytea, -- a reply may be binary or hold NUL
    error_coded      jsonb, -- the same error as a code and arguments, for the pages to translate
    url_revision     integer, -- -1 if it went to its event's `callback_url`
    remote_address   inet,
    request_headers  bytea, -- packed, since most of their text is always the same
    response_headers text, -- one `name: value` to a line
    resent_after     text, -- why it sent its request a second time
    body             bytea, -- only in the attempt for which a file's template wrote it. Later ones send it again
    url_ending       text, -- what its dialect added to the URL: a path, or `?` and a query with its values masked
    PRIMARY KEY (delivery_id, started_at)
);

-- The rest that the last 429 in a webhook's lane asked for. Every node obeys it.
CREATE TABLE webhook_rests (
    webhook_id uuid,
    began_at   timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL,
    lane       smallint DEFAULT 0,
    PRIMARY KEY (webhook_id, lane)
);
CREATE INDEX rests_by_beginning ON webhook_rests (began_at);

-- When a webhook with a rate limit may have its next request, from any node.
CREATE TABLE webhook_rates (
    webhook_id      uuid PRIMARY KEY,
    next_request_at timestamptz NOT NULL DEFAULT '2000-01-01'
) WITH (fillfactor = 50);

-- The latest time since which this webhook could have been sent to for `seconds` in all, or null if there is none.
-- The brake, a disabled account and our own downtime do not count.
CREATE FUNCTION hold_cutoff(webhook uuid, seconds float8) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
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


-- 4. The event feed ---------------------------------------------------------------------------------------------------
--
-- An event's `feed_position` is an epoch in the top bits and the id of its transaction in the low 48.
-- Transaction ids may start again after a restore, so an epoch begins with each start of the server and with each
-- restored copy. Telling those apart needs no WAL or control function, which some providers refuse.

CREATE FUNCTION server_history() RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN extract(epoch FROM pg_postmaster_start_time()) || '/' || hashtext(current_database()) || '/' || 'cluster'::regclass::oid;
END $$;

-- The epochs that this database has passed through. Two restores of one backup reuse a number, but not its history.
CREATE TABLE feed_epochs (
    epoch   bigint PRIMARY KEY,
    history text NOT NULL
);

-- A new epoch is stored together with its first event, so no backup holds the one without the other.
-- A reader only learns the number that the epoch will have.
CREATE FUNCTION begin_feed_epoch() RETURNS bigint LANGUAGE plpgsql VOLATILE AS $$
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

-- The product fails on an overflow, where a shift would silently put new events first.
CREATE VIEW feed AS
    SELECT CASE WHEN feed_history = server_history() THEN feed_epoch ELSE begin_feed_epoch() END * (1::bigint << 48) AS epoch_start
    FROM cluster;

-- The furthest event in each account's feed that retention has removed.
CREATE TABLE feed_floors (
    account_id    bigint PRIMARY KEY,
    feed_position bigint NOT NULL,
    event_id      uuid NOT NULL
) WITH (fillfactor = 50);


-- 5. Jobs -------------------------------------------------------------------------------------------------------------

-- A bulk replay, a cancellation, a retraction or an erasure. Any node or command may take its next step.
CREATE TABLE jobs (
    id           uuid PRIMARY KEY, -- it covers the events and deliveries whose ids are below this
    kind         text NOT NULL,
    state        text NOT NULL DEFAULT 'running', -- then `done`, `incomplete`, or `cancelled` if it was stopped
    account_id   bigint, -- set if a merchant asked for it
    filter       jsonb NOT NULL, -- names and values, all as text
    sealed_text  bytea, -- what an erasure looks for, until it ends
    stage        text, -- of an erasure
    resume_after jsonb, -- where its next step goes on
    counts       jsonb NOT NULL DEFAULT '{}',
    lower_bound  boolean NOT NULL DEFAULT false, -- its first count stopped early
    noted        uuid[] NOT NULL DEFAULT '{}', -- the deliveries that were in flight when it cancelled them
    due_at       timestamptz NOT NULL DEFAULT now(), -- the lease: nobody else takes a step before then
    waiting_for  text, -- why its last step got nowhere
    moved_at     timestamptz NOT NULL DEFAULT now(), -- when a step last got somewhere
    created_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz,
    -- Its events are below this too. Unlike an id, a position does not depend on the clock.
    feed_position bigint NOT NULL DEFAULT 9223372036854775807,
    remaining    text[] NOT NULL DEFAULT '{}' -- the copies that an erasure could not remove
);
CREATE INDEX jobs_running ON jobs (kind) WHERE state = 'running';
CREATE INDEX jobs_by_account ON jobs (account_id, id);

-- What a bulk replay has yet to do. A row goes in the transaction that replays its delivery.
CREATE TABLE replay_items (
    replay_id   uuid NOT NULL,
    webhook_id  uuid NOT NULL,
    delivery_id uuid NOT NULL,
    PRIMARY KEY (replay_id, webhook_id, delivery_id)
);

-- The ids of what each erasure has taken. They stay, so that it can be repeated after a restore.
CREATE TABLE erasure_items (
    erasure_id uuid NOT NULL,
    kind       text COLLATE "C" NOT NULL, -- `event`, `publish`, `replies`, `filter` or `errors`
    id         uuid NOT NULL,
    is_awaited boolean NOT NULL DEFAULT false, -- the event is found, and not yet erased
    PRIMARY KEY (erasure_id, kind, id)
);
CREATE INDEX erasure_items_awaited ON erasure_items (erasure_id, id) WHERE is_awaited;
CREATE INDEX erasure_items_of_all ON erasure_items (kind, id);

CREATE FUNCTION add_counts(counts jsonb, more jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN counts || (SELECT jsonb_object_agg(key, value::bigint + coalesce((counts->>key)::bigint, 0)) FROM jsonb_each_text(more));
END $$;

-- The running jobs that end pending deliveries.
CREATE VIEW withholding_jobs AS
    SELECT id, kind, filter, feed_position FROM jobs
    WHERE state = 'running' AND (kind IN ('cancellation', 'retraction') OR filter ? 'now');

-- Whether a running job is about to end this delivery. A claim passes over it, so a job stops its matches from
-- the moment that it is stored. Its steps only tidy up.
CREATE FUNCTION is_withheld(sought uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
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


-- 6. Health -----------------------------------------------------------------------------------------------------------

-- All that is known of how a webhook's receiver is doing. The pages, the notices and the mail read this row alone.
CREATE TABLE webhook_health (
    webhook_id            uuid PRIMARY KEY,
    url_revision          integer, -- the results of attempts at any other URL are dropped
    last_success_at       timestamptz,
    last_failure_at       timestamptz,
    last_event_failure_at timestamptz, -- the same, less tests and callback URLs, whose successes do not make up for one
    failing_since         timestamptz, -- the first failure at the present URL after the last success
    last_error_kind       text,
    last_error            text,
    last_error_coded      jsonb,
    -- Both sums fade with time, so their ratio is a mean response time in which recent requests weigh most.
    timed_milliseconds    float8 NOT NULL DEFAULT 0,
    timed_requests        float8 NOT NULL DEFAULT 0,
    timed_at              timestamptz NOT NULL DEFAULT now(),
    -- Its latest incident: `failing`, `gone`, `url_changed` or `recovered`. The next two say what each side was last told.
    incident              text,
    noticed               text, -- the operator
    mailed                text, -- the merchant
    incident_since        timestamptz,
    -- These are set from when a node finds it behind until it has caught up.
    behind_since          timestamptz,
    waiting_since         timestamptz, -- of its oldest held delivery, as last seen; null while it is paused
    behind_noticed        boolean NOT NULL DEFAULT false
) WITH (fillfactor = 50);
CREATE INDEX health_behind ON webhook_health (webhook_id) WHERE behind_since IS NOT NULL;
CREATE INDEX health_worst_first ON webhook_health (waiting_since) WHERE waiting_since IS NOT NULL;

-- When each account may be mailed again.
CREATE TABLE alert_pauses (
    account_id bigint PRIMARY KEY,
    ends_at    timestamptz NOT NULL
);


-- 7. Counts -----------------------------------------------------------------------------------------------------------
--
-- Whatever changes a figure notes the change in the same transaction, with one row for all that its statement did.
-- So the figures equal the tables at any moment, and reading them costs the same at any rate of traffic.

-- The measure is `accepted` for events and the status for deliveries, by the minute of `inserted_at`.
-- The others are `attempts_failed`, `first_attempts`, `first_attempt_micros`, `expiries` and `bad_templates`, by when
-- they happened.
CREATE TABLE minute_counts (
    minute  timestamptz NOT NULL,
    measure text NOT NULL,
    count   bigint NOT NULL,
    PRIMARY KEY (minute, measure)
) WITH (fillfactor = 70);

-- Writers only append here, so they wait for no lock. The chore moves these rows into `minute_counts`.
CREATE TABLE count_changes (
    second  timestamptz NOT NULL,
    measure text NOT NULL,
    count   bigint NOT NULL,
    id      uuid PRIMARY KEY DEFAULT gen_random_uuid()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, vacuum_truncate = false);

CREATE FUNCTION note_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), 'accepted', count(*) * CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END
    FROM changed WHERE inserted_at > now() - interval '8 days' GROUP BY 1;
    RETURN NULL;
END $$;
CREATE TRIGGER note_added AFTER INSERT ON events REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_events();
CREATE TRIGGER note_removed AFTER DELETE ON events REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_events();

-- A new delivery is pending, and those are not counted.
CREATE FUNCTION note_changed_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), status, sum(count)
    FROM (SELECT inserted_at, status, -1 AS count FROM old_rows UNION ALL SELECT inserted_at, status, 1 FROM new_rows) changed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER note_changed AFTER UPDATE ON webhook_deliveries REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION note_changed_deliveries();

CREATE FUNCTION note_removed_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    SELECT date_bin('1 minute', inserted_at, 'epoch'), status, -count(*) FROM removed
    WHERE inserted_at > now() - interval '8 days' AND status <> 'pending' GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER note_removed AFTER DELETE ON webhook_deliveries REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION note_removed_deliveries();

CREATE FUNCTION note_failed_attempt() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_changes
    VALUES (coalesce(NEW.started_at, OLD.started_at), 'attempts_failed', CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END);
    IF NEW.error_kind = 'bad_template' THEN
        INSERT INTO count_changes VALUES (now(), 'bad_templates', 1);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER note_failed AFTER INSERT ON delivery_attempts FOR EACH ROW
    WHEN (NEW.error_kind IS NOT NULL) EXECUTE FUNCTION note_failed_attempt();
CREATE TRIGGER note_removed AFTER DELETE ON delivery_attempts FOR EACH ROW
    WHEN (OLD.error_kind IS NOT NULL AND OLD.started_at > now() - interval '8 days') EXECUTE FUNCTION note_failed_attempt();


-- 8. The archive ------------------------------------------------------------------------------------------------------

-- The archive that this database has, if any. While the row exists, no event is removed until it is archived.
CREATE TABLE archive (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id         uuid, -- the id in the archive's marker, or null until a node has reached it
    url        text NOT NULL, -- only for messages: nodes may mount one folder at different paths
    due_by     timestamptz NOT NULL, -- the archive is within its allowed lag until then
    problem    text, -- why a node last failed
    problem_at timestamptz
);

-- The one file that is being written, or whose events are being removed.
CREATE TABLE archive_open_file (
    only_row     boolean PRIMARY KEY DEFAULT true REFERENCES archive ON DELETE CASCADE,
    name         text NOT NULL,
    day          date NOT NULL,
    begun_at     timestamptz NOT NULL DEFAULT now(),
    cutoff       timestamptz NOT NULL, -- it takes the events that were finished with before then
    after_id     uuid NOT NULL, -- the events up to this one are dealt with
    kept         uuid[] NOT NULL DEFAULT '{}', -- these changed meanwhile, so they stay here and must leave the file
    worker       uuid NOT NULL,
    leased_until timestamptz NOT NULL
);


-- 9. The operator's own dialects and event types ----------------------------------------------------------------------

CREATE TABLE event_types (
    name        text COLLATE "C" PRIMARY KEY,
    description text,
    sample      text,
    is_standard boolean NOT NULL DEFAULT false -- `event-type add` has named it, so `standard` webhooks may take it
);

-- A version is never changed or removed, since an event's body is first written by the version that it met.
CREATE TABLE dialect_versions (
    revision bigint PRIMARY KEY,
    name     text COLLATE "C" NOT NULL,
    source   text NOT NULL,
    added_at timestamptz NOT NULL DEFAULT now()
);


-- 10. Access ----------------------------------------------------------------------------------------------------------

-- Merchants' keys.
CREATE TABLE api_keys (
    client_id    text PRIMARY KEY,
    account_id   bigint NOT NULL REFERENCES accounts,
    secret_hash  bytea NOT NULL,
    last4        text,
    allowed_ips  inet[] NOT NULL,
    permissions  text[] NOT NULL,
    description  text,
    created_by   text,
    created_at   timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    revoked_at   timestamptz
);
CREATE INDEX api_keys_by_account ON api_keys (account_id);

-- Publishers' and operators' bearer tokens.
CREATE TABLE tokens (
    id           uuid PRIMARY KEY,
    name         text NOT NULL,
    role         text NOT NULL,
    hash         bytea NOT NULL UNIQUE,
    last4        text,
    created_by   text,
    created_at   timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    revoked_at   timestamptz
);

-- The replies that are kept for an `Idempotency-Key`.
CREATE TABLE idempotent_replies (
    client_id  text NOT NULL,
    path       text NOT NULL,
    key        text NOT NULL, -- its SHA-256, in hex
    reply      bytea NOT NULL, -- sealed
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (client_id, path, key)
);
CREATE INDEX idempotent_replies_by_age ON idempotent_replies (created_at);

-- The people who use the console and the portal.
CREATE TABLE users (
    id              uuid PRIMARY KEY,
    email           text NOT NULL UNIQUE, -- in lower case
    account_id      bigint REFERENCES accounts, -- none for an operator
    role            text NOT NULL,
    password_hash   text, -- none until the first link is used
    link_hash       bytea UNIQUE, -- of the one-time link that sets the password
    link_expires_at timestamptz,
    link_made_by    text,
    -- The reference makes a new link and the removal of its maker wait for each other.
    link_maker_id   uuid REFERENCES users DEFERRABLE INITIALLY DEFERRED,
    created_at      timestamptz NOT NULL DEFAULT now(),
    signed_in_at    timestamptz
);
CREATE INDEX users_by_account ON users (account_id);

CREATE TABLE sign_ins (
    hash       bytea PRIMARY KEY, -- of the cookie's value
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    vouched_at timestamptz, -- set by single sign-on
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_id);

-- A hand-off link and, once it is opened, its sign-in. Its visitor is not one of the users.
CREATE TABLE portal_links (
    id           uuid PRIMARY KEY,
    account_id   bigint NOT NULL REFERENCES accounts,
    role         text NOT NULL,
    name         text NOT NULL,
    token_id     uuid, -- of the bearer token that asked for it
    link_hash    bytea UNIQUE,
    sign_in_hash bytea UNIQUE,
    signed_in_at timestamptz,
    expires_at   timestamptz NOT NULL
);

-- Recent passwords that were wrong, or are being checked. An empty column stands for "any".
CREATE TABLE password_tries (
    email_hash bytea NOT NULL, -- hashed, since people type passwords into the wrong field
    network    text NOT NULL,
    tries      integer NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (email_hash, network)
);

-- A form that is sent twice gets its first reply again.
CREATE TABLE form_submissions (
    hash       bytea PRIMARY KEY, -- of the request
    reply      bytea, -- sealed under a key that only the request gives; null until the first is answered
    expires_at timestamptz NOT NULL
);


-- Statistics quote a column's values, and no erasure reaches them. So a column that can hold a payer's text has none.
ALTER TABLE events
    ALTER payload SET STATISTICS 0, ALTER idempotency_key SET STATISTICS 0,
    ALTER end_to_end_id SET STATISTICS 0, ALTER external_id SET STATISTICS 0,
    ALTER transaction_id SET STATISTICS 0, ALTER med_id SET STATISTICS 0,
    ALTER txid SET STATISTICS 0, ALTER other_ids SET STATISTICS 0,
    ALTER callback_url SET STATISTICS 0, ALTER sealed_callback_url SET STATISTICS 0;
ALTER TABLE delivery_attempts
    ALTER body SET STATISTICS 0, ALTER request_headers SET STATISTICS 0,
    ALTER response_headers SET STATISTICS 0, ALTER response_excerpt SET STATISTICS 0,
    ALTER error SET STATISTICS 0, ALTER error_coded SET STATISTICS 0;
ALTER TABLE webhook_health ALTER last_error SET STATISTICS 0, ALTER last_error_coded SET STATISTICS 0;
ALTER TABLE audit_log ALTER details SET STATISTICS 0;
ALTER TABLE jobs ALTER filter SET STATISTICS 0, ALTER sealed_text SET STATISTICS 0;
ALTER TABLE idempotent_replies ALTER reply SET STATISTICS 0;
ALTER TABLE form_submissions ALTER reply SET STATISTICS 0;


-- The first rows ------------------------------------------------------------------------------------------------------

INSERT INTO cluster (feed_epoch, feed_history, identity) VALUES (1, server_history(), database_identity());
INSERT INTO feed_epochs (epoch, history) SELECT feed_epoch, feed_history FROM cluster;
INSERT INTO uptime (seen_at) VALUES (now());
INSERT INTO chores (name) VALUES ('expiries'), ('bad_templates');
-- This account holds the operator's notices, so that they travel like any delivery. No merchant can reach it.
INSERT INTO accounts (id, name) VALUES (0, 'pixhook notices');
