-- An error's code and arguments, as {"code": …, "arguments": {…}}, for the pages to translate. The English text
-- stays beside it, for the APIs and for nodes of 1.0.0, which leave these columns alone.
-- One more null makes no attempt's row larger, since the flags of eight columns fit in one byte.
ALTER TABLE webhook_health ADD COLUMN last_error_coded jsonb;
ALTER TABLE delivery_attempts ADD COLUMN error_coded jsonb;
