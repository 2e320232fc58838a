### What is wrong with a field, and why an operation is refused.
### The APIs and the commands answer with the English texts, so programs may rely on them.

## Several errors in one line

field-error = { $field } { $error }
and-also = { $first }, and { $second }

## Any field

blank = can't be blank
control-character = can't contain a line break, NUL or another control character
given-twice = is given more than once
idempotency-key-reused = This Idempotency-Key was used before, with another body. Give each new request a new key
invalid = is invalid
invisible-character = has an invisible character, { $code }, which often comes with pasted text; type it again
not-a-choice = must be one of the choices
not-boolean = must be true or false
not-integer = must be an integer
not-list = must be a list
not-list-of-objects = must be a list of objects
not-list-of-strings = has a value that is not a string
not-number = must be a number
not-object = must be an object
not-one-of = must be one of { $choices }
not-positive = must be greater than 0
not-string = must be a string
not-uuid = must be a UUID
not-whole-number = must be a whole number
not-whole-number-in-range = must be a whole number from { $min } to { $max }
not-whole-number-up-to = must be a whole number, at most { $max }
item-lacks-member = has an item with no { $member }
item-has-unknown-member = has an item with the unknown member { $member }; known here: { $known }
out-of-range = must be from { $min } to { $max }
taken = has already been taken
too-long = should be at most { $max } characters
too-long-with-control-character = should be at most { $max } characters, and can't contain a line break, NUL or another control character
too-short = should be at least { $min } characters
unreadable-json-value = has a broken \u escape, too large a number or too deep a nesting

## Filters and pages of a list

all-required = must be true when no filter is given
bad-account-cursor = must be the next_cursor of an earlier page
bad-cursor = is not a next_cursor that this list gave
before-since = can't be before since
belongs-in-body = belongs in the JSON body, not in the query
not-single-value = must be one value, not a list or an object
not-time = must be a time such as 2026-03-01T14:30:00Z, a date such as 2026-03-01, or an age such as 2h
unknown-field = is unknown; known here: { $known }
unknown-field-none-known = is unknown; known here: none

## Accounts, keys and users

in-the-future = is in the future; a time with no zone is in UTC
reference-bad-character = must have no comma or space
reference-taken = another account has the reference { $reference }
reference-beside-id = cannot go with account_id; give one of them
unknown-accounts = names no account: { $items }
too-many-accounts = may name up to { $max } accounts
one-account-only = may name only one account here
account-id-taken = an account with this id already exists
invalid-addresses = contains invalid addresses: { $items }
invalid-permissions = contains invalid permissions: { $items }
not-email = must look like name@example.com, and be one address
password-not-hashed = could not be hashed; try again
passwords-differ = is not the same as the first

## Webhooks

certificate-expired-on = expired on { $date }
certificate-unusable = is not safe to use: { $cause }
dialect-fixed = can't be changed; make another webhook
fixed-as = can't be set here; leave it out, or give { $present }
id-reserved = is reserved for pixhook itself; give another, or none
import-only = can be given only by an import
header-bad-character = has a line break, NUL or other non-printable-ASCII character in { $key }
header-bad-key = has an invalid key in header { $number }: it must be 1 to { $max } letters, digits or hyphens, such as X-Api-Key
header-empty = has no value for { $key }
header-masked = has *** in place of the value of { $key }. Leave the value out to keep it
header-needs-value = needs a value in header { $number }, which is new
header-reserved = can't set { $key }, which is reserved
header-too-long = has a value of { $key } over { $max } characters
header-twice = can't set { $key } twice
https-required = URL must use HTTPS
invalid-pattern = has a pattern that takes none of its dialect's events. Write * for all, or a start such as pix.payout.*
invalid-events = contains invalid events: { $items }
key-of-another-certificate = is not the key of the first certificate in the chain
key-unsupported = must be RSA of 2048 to 4096 bits, EC or Ed25519
no-secret-to-rotate = A { $dialect } webhook has no secret of its own: it is signed with the account's key
oauth2-beside-authorization = can't be used beside an Authorization header or a password in the URL, since the token takes that header
operator-only = can only be set by an operator
pem-damaged = has a PEM block that is damaged or cut short
pem-is-der = is a certificate in DER, and not PEM. Convert it: openssl x509 -inform der -in FILE -out certificate.pem
pem-is-pkcs12 = is a PKCS#12 file (.pfx or .p12), and not PEM. Convert it, and give the result as both certificate and key: openssl pkcs12 -in FILE.pfx -nodes -legacy -out client.pem
pem-no-certificate = holds no certificate; expected PEM, with -----BEGIN CERTIFICATE-----
pem-no-key = holds no whole private key in PEM. Convert one that is in DER or has a passphrase: openssl pkey -in FILE -out key.pem
pem-other-block = has a block of { $label }, which cannot be used. Give each certificate as -----BEGIN CERTIFICATE-----
secret-bad-form = must be { $prefix } followed by the base64 of { $min } to { $max } bytes
secret-fixed = can't be changed here; use rotate-secret
secret-on-fypay = can't be set on a fypay webhook, which is signed with the account's key
token-url-https-required = The token URL must use HTTPS
token-url-with-password = must not hold a user or a password; give them as client_id and client_secret
too-many-headers = should have at most { $max } headers
too-many-webhooks = An account can have at most { $max } webhooks
unsigned-in-dialect = can't be set on a { $dialect } webhook
unsigned-with-secret = can't be set together with a secret
url-backslash = must not contain a backslash
url-bad-host = must have a valid host name or IP address
url-bad-port = must have a port from 1 to 65535
url-control-character = must not contain line breaks or other control characters
url-cut-password = seems to have a /, ? or # in its password, which ends the host early; write them as %2F, %3F and %23, and any @ after the host as %40
url-not-encoded = has a character that must be percent-encoded
url-not-http = must start with https:// or http://
url-scheme-twice = has http or https twice at its start
webhook-id-taken = a webhook with this id already exists, or has been deleted

## Publishing

account-id-differs = must be the integer { $account_id }, as in the request
differs-from-key-header = differs from the Idempotency-Key header; send one key
duplicate-member = has a duplicate member: { $name }
lone-surrogate = has a lone surrogate, half of a \u pair, in { $name }
member-required = is required: { $choices }
member-wrong = must be { $choices }
nested-too-deep = has nesting deeper than { $max } levels
not-json = is not valid JSON: { $cause }
not-json-object = must be a JSON object
not-utf8 = is not valid UTF-8 at byte { $position }
test-not-publishable = can't be { $name }, which is sent only by testing a webhook
unknown-event = is not a known event: { $name }

## Importing

differs-from-account = differs in { $fields } from account { $id }, as an earlier line gives it or as it is stored, which only --update overwrites
differs-for-good = differs in { $fields } from webhook { $id }, and that can never change
differs-from-line = differs in { $fields } from the same webhook on line { $line }
differs-from-webhook = differs in { $fields } from webhook { $id } as it is stored. Only --update overwrites that
import-needs-secret = can't be blank, since the receiver knows only its present one (if it has none, set unsigned)
import-not-events = must be a list of event types
import-not-headers = must be JSON such as { $example }
import-not-positive = must be a whole number above 0, in digits only
import-not-text = must be text, in quotes
import-not-time = must be a time such as 2026-03-01T14:30:00Z
import-removed-since = stands for webhook { $id }, which has since been deleted or changed, and an import brings nothing back. Remove the row, or give it a new webhook_id to add it all the same
import-rounded = has been rounded by a spreadsheet: format its column as text
import-withheld = marks secrets that the export left out ({ $columns }): export again with --with-secrets, or fill them in and remove this field

## Replays, cancellations and the feed

cancel-has-no-reason = can't be given, since a pending delivery has none
cancel-only-pending = must be pending, since only pending deliveries can be cancelled
cursor-overtaken = the feed has been restored to a point before this cursor; start again without one
cursor-too-old = the cursor is older than the retention period, so events may be missing; start again without a cursor
erasure-needs-selector = is required, unless event_id or account_id is given
erasure-cannot-be-stopped = an erasure cannot be stopped
replay-needs-an-admin = Only an admin can replay what was cancelled or retracted
replay-cancelled = it was cancelled or retracted, so only an operator can replay it
replay-erased = its event has been erased
replay-in-flight = an attempt is in flight; replay it when that has ended
replay-retracted = its event has been retracted as false. To send it all the same, replay it alone with send_retracted (--send-retracted)
replay-webhook-deleted = its webhook has been deleted
replay-withheld = a cancellation, retraction or erasure that covers it is running
retract-takes-event-filters = can't be given with retract, which selects whole events
too-many-at-once = Too many requests are waiting for their turn. Send fewer at once
too-many-exports = { $number } exports of this account are being downloaded already. Wait for one to end, or cancel it
too-many-replays = { $number } replays are running already; cancel one or let it finish
webhook-dialect-unknown = this release does not know the dialect { $name }, so it cannot change this webhook

## Upgrading


## Dialects and event types
as-given = { $text }
before-inicio = must not be before inicio
chave-invalid = is not a PIX key: give a CPF or a CNPJ with the right check digits, a phone as +5561988887777, an e-mail address or a random key. In a spreadsheet, format its column as text
chave-unused = is not used with this webhook's dialect and events
dialect-drops-events = This version lacks events that its webhooks take: { $items }. Keep them in the file, or change those webhooks first
event-type-bad-name = must be up to { $max } letters, digits and any of . _ - : /, and begin with a letter or a digit
event-type-built-in = belongs to pixhook's own events
no-signature-to-rotate = A { $dialect } webhook has no secret, since its requests are not signed
one-event-only = must be just one in this dialect; make a webhook for each
secret-unusable = cannot be used by this dialect: { $cause }
secret-unused = can't be set on a { $dialect } webhook, whose requests are not signed
shape-date = must be a date, as in 2026-12-25
shape-id = must be a string of { $min } to { $max } letters and digits
shape-id-of-length = must be a string of { $length } letters and digits
shape-list = must be a list
shape-money = must be a string with two decimal places, as in "30.00"
shape-text = must be a string of at most { $max } characters
shape-time = must be a time in RFC 3339, as in 2026-12-25T12:00:00Z
type-is-offered = can be false only for a type from a file that has not been offered
too-many-event-types = There may be at most { $max } event types of your own
warning-no-webhook = The account has webhooks, and none of them takes this event
warning-callback-not-followed = The event has a callback_url, and no webhook that takes it has follows_callback_url
callback-https-required = A callback URL must use HTTPS, unless its webhook has allow_insecure
callback-unreadable = This node cannot read the event's callback URL
warning-no-ordering-key = The event has no ordering key, so an ordered webhook may get it before an earlier one. Give an ordering_key
warning-too-many-ids = The event has too many payment ids, and a search finds it by only the first { $max }
warning-not-chave = payload.chave is in none of the key directory's forms, so no webhook can be registered for it
warning-not-number = payload.{ $name } is not a number, and FyPay's receivers expect one
warning-not-object = payload.{ $name } is not an object, and FyPay's receivers expect one
warning-not-text = payload.{ $name } is not a string, and FyPay's receivers expect one
webhook-twin = The webhook { $id } of this account already takes this event, for the same chave if it has one. Change that one instead

## People, links and mail

no-longer-an-admin = You are no longer an admin, so nothing was changed.
too-many-emails = may have at most { $max } addresses
network-widened = { $typed } was stored as { $network }, and allows that whole network
url-masked-password = has *** in place of its password. Type the password again: it is kept only for the same host
url-masked-query = has *** in place of a value of its query. Type the value, or write a real *** as %2A%2A%2A
