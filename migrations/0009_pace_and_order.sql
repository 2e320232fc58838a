-- Both options are off by default, so a node of 1.0.0 can go on adding webhooks, and its edits leave them alone.
ALTER TABLE webhooks ADD COLUMN rate_limit integer, ADD COLUMN ordered boolean NOT NULL DEFAULT false;
