-- The values of a URL's query are secrets. This masks those that are stored in the clear, by the rules of
-- src/outbound/masks.rs. A webhook's whole URL stays in its sealed `secrets`.

CREATE FUNCTION query_pairs(url text) RETURNS TABLE (place bigint, secret text, masked text) LANGUAGE sql AS $$
    SELECT place, secret, left(pair, length(pair) - length(secret)) || CASE WHEN secret <> '' THEN '***' ELSE '' END
    FROM string_to_table(substring(url FROM '^[^?#]*\?([^#]*)'), '&') WITH ORDINALITY AS query (pair, place),
    LATERAL (SELECT CASE
        WHEN pair ~ '^[^=]{0,15}=$' THEN ''
        WHEN pair ~ '=.*[^=]' THEN substring(pair FROM '=(.*)')
        ELSE pair
    END AS secret) parts
$$;

CREATE FUNCTION masked_url(url text) RETURNS text LANGUAGE sql AS $$
    SELECT substring(url FROM '^[^?#]*\??')
           || coalesce((SELECT string_agg(masked, '&' ORDER BY place) FROM query_pairs(url)), '')
           || CASE WHEN url ~ '#' THEN '#***' ELSE '' END
$$;

CREATE FUNCTION percent_decoded(written text) RETURNS bytea LANGUAGE sql AS $$
    SELECT string_agg(CASE WHEN length(part[1]) = 3 THEN decode(right(part[1], 2), 'hex') ELSE convert_to(part[1], 'UTF8') END,
                      ''::bytea ORDER BY place)
    FROM regexp_matches(written, '%[0-9a-fA-F]{2}|.', 'g') WITH ORDINALITY AS found (part, place)
$$;

-- Each secret is longer than its mask, so the loop ends.
CREATE FUNCTION without_echoes(reply bytea, secrets bytea[]) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    secret bytea;
BEGIN
    FOREACH secret IN ARRAY secrets LOOP
        WHILE position(secret IN reply) > 0 LOOP
            reply := overlay(reply PLACING '***'::bytea FROM position(secret IN reply) FOR length(secret));
        END LOOP;
    END LOOP;
    RETURN reply;
END $$;

-- A receiver may have echoed them, as in "Cannot POST /hook?hmac=…". These are the forms that an echo may take.
-- They are a table with statistics. A planner that must guess their number reads the attempts at random, which is slow.
CREATE UNLOGGED TABLE query_secrets AS
WITH forms AS (
    SELECT webhook_id, form, bool_or(is_written) AS is_written
    FROM (SELECT * FROM webhook_urls WHERE shown_url ~ '\?') url, query_pairs(shown_url),
         unnest(ARRAY[secret, replace(secret, '+', ' ')]) AS spaced,
         -- PHP writes a slash so in JSON.
         unnest(ARRAY[spaced, regexp_replace(spaced, '/|%2[fF]', '\\/', 'g')]) AS written,
         LATERAL (VALUES (convert_to(written, 'UTF8'), true), (percent_decoded(written), false)) AS both_ways (form, is_written)
    WHERE length(form) >= 6 GROUP BY webhook_id, form
)
SELECT webhook_id, array_agg(form ORDER BY length(form) DESC) AS in_body,
       coalesce(array_agg(form ORDER BY length(form) DESC) FILTER (WHERE encode(form, 'escape') !~ '\\' OR is_written), '{}') AS in_text
FROM forms GROUP BY webhook_id;
ANALYZE query_secrets (webhook_id);

UPDATE delivery_attempts
SET response_excerpt = without_echoes(response_excerpt, in_body),
    response_headers = convert_from(without_echoes(convert_to(response_headers, 'UTF8'), in_text), 'UTF8')
FROM query_secrets JOIN webhook_deliveries USING (webhook_id)
-- These tests cost far less than the function, and few replies pass them. With no secret, no attempt is read.
WHERE delivery_id = id AND EXISTS (SELECT FROM query_secrets)
  AND (length(response_excerpt) >= 6 OR response_headers IS NOT NULL)
  AND (SELECT true FROM unnest(in_body) AS secret
       WHERE position(secret IN response_excerpt) > 0 OR position(secret IN convert_to(response_headers, 'UTF8')) > 0 LIMIT 1);
DROP TABLE query_secrets;

UPDATE webhooks SET shown_url = masked_url(shown_url) WHERE shown_url ~ '[?#]';
UPDATE past_urls SET shown_url = masked_url(shown_url) WHERE shown_url ~ '[?#]';
-- The planner's statistics hold samples of these columns.
ANALYZE webhooks, past_urls;

DROP FUNCTION query_pairs, masked_url, percent_decoded, without_echoes;
