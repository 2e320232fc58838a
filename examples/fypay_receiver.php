<?php
// Receives the fypay dialect. Run: WEBHOOK_SECRET=... INBOX=some/folder php -S 127.0.0.1:9000 fypay_receiver.php

declare(strict_types=1);

function setting(string $name): string
{
    return getenv($name) ?: throw new RuntimeException("Set $name.");
}

/** Returns the status to answer with. $body is the bytes as they came, never JSON that was decoded and encoded again. */
function receive(string $signature, string $body): int
{
    if (!hash_equals(hash_hmac('sha256', $body, setting('WEBHOOK_SECRET')), $signature)) {
        return 401;
    }

    // This dialect has no timestamp and no delivery id. One transaction can come once for each status.
    $event = json_decode($body, true, flags: JSON_THROW_ON_ERROR | JSON_BIGINT_AS_STRING);
    $id = implode(' ', [$event['event'], $event['medId'] ?? $event['transactionId'], $event['status'] ?? '']);

    // Only store it, and leave slow work to a job that reads the inbox. A link fails where the name is taken,
    // as an insert does on a unique index.
    $stored = setting('INBOX') . '/' . hash('sha256', $id) . '.json';
    $draft = tempnam(setting('INBOX'), 'draft');
    $isNew = file_put_contents($draft, $body) === strlen($body) && @link($draft, $stored);
    unlink($draft);
    if (!file_exists($stored)) {
        return 503;
    }
    error_log(($isNew ? 'processed ' : 'duplicate ') . $id);
    return 200;
}

// Stays if anything below throws, so that the event is sent again.
http_response_code(500);
http_response_code(receive($_SERVER['HTTP_X_AVISTA_SIGNATURE'] ?? '', file_get_contents('php://input')));
