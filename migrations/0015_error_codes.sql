-- An error's code and arguments, as {"code": …, "arguments": {…}}, for the pages to translate. The English text
-- stays where it was, for the APIs and for nodes of 1.0.0.

-- This belongs with `webhook_health`, which can get no new column while 1.0.0 reads it with `*`.
CREATE TABLE webhook_error_codes (
    webhook_id       uuid PRIMARY KEY,
    last_error_coded jsonb NOT NULL
) WITH (fillfactor = 50);

-- One more null makes no attempt's row larger, since the flags of eight columns fit in one byte.
ALTER TABLE delivery_attempts ADD COLUMN error_coded jsonb;
