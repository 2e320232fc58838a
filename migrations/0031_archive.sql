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
