### The texts of the console and the portal.

## Words that several pages use

account = Account
account-inactive-advice = Its API keys are refused, and its deliveries wait.
account-number = Account { $id }
accounts = Accounts
actions = Actions
active = Active
add-a-webhook = Add a webhook
audit-log = Audit log
backlog = Backlog
being-sent-now = Being sent now
bulk-replays = Bulk replays
jobs = Jobs
change-password = Change password
created = Created
delivered = Delivered
deliveries = Deliveries
description-optional = Description (optional)
done = Done
edit = Edit
email = Email
endpoint = Endpoint
expired = Expired
failed = Failed
failed-or-expired = Failed or expired
failing = Failing
filter = Filter
filters = Filters
finished = Finished
fypay-key = FyPay key
invite-a-user = Invite a user
last-success = Last success
name = Name
no-deliveries-yet = No deliveries yet
no-match-advice = Remove a filter, or widen the period.
no-signing-key = The account has no FyPay key yet.
no-webhooks-advice = Add the URL of a server that should hear of payments.
no-webhooks-yet = No webhooks yet
operators = Operators
overview = Overview
paused = Paused
replay-in-bulk = Replay in bulk…
revoke = Revoke
revoke-question = Calls with { $name } will be refused at once.
role = Role
running = Running
save = Save
search = Search
see-all = See all
status = Status
this-account-is-inactive = This account is inactive
token = Token
tokens = Tokens
waiting = Waiting
webhook-id = Webhook id
webhooks = Webhooks

## Accounts and their keys

account-active-hint = An inactive account's API keys are refused, its deliveries wait, and its portal is read-only.
account-ids = Account ids
account-reference = Account reference
account-reference-hint = Your own id of this merchant, such as mer_8f3a2c. Publishers may send it as account_reference.
event-patterns = Groups of events (optional)
event-patterns-hint = * takes all events, and pix.payout.* all that begin so. Both also take the types that are added later.
follows-callback-url = Follow each charge's own URL
follows-callback-url-hint = An event that has a callback URL goes there instead. Custom headers, OAuth 2 tokens and the client certificate go only to this webhook's own host.
secret-replaced = Secret replaced
callback-url = Callback URL
account-id-hint = The number that publishers send as account_id. Leave it empty for the next free one.
accounts-intro = One for each merchant. The search box finds one by id or name.
add-an-account = Add an account
allowed-addresses = Allowed addresses
allowed-addresses-hint = IP addresses or networks, with commas between: 203.0.113.7, 198.51.100.0/24.
api-keys = API keys
confirm-password-hint = To confirm that it is you.
edit-the-account = Edit the account
id-optional = Id (optional)
key = Key
make-an-api-key = Make an API key
make-the-key = Make the key
new-api-key-advice = The merchant calls the API with this pair, from the addresses that you listed.
new-signing-key-advice = It signs every FyPay webhook of this account from now on. Give it to each receiver.
no-accounts-advice = Add the first merchant, with the id that your own systems use.
no-accounts-yet = No accounts yet
no-api-keys = No API keys
no-api-keys-advice = Make one, so that the merchant can manage webhooks from code.
no-signing-key-advice = Until one is made, FyPay requests go out with no signature.
no-users-advice = Invite one of the merchant's people, so that they can help themselves in the portal.
nobody-can-sign-in-yet = Nobody can sign in yet
permission-read-hint = See webhooks, deliveries and events.
permission-write-hint = Change webhooks and replay deliveries.
permissions = Permissions
portal-users = Portal users
rotate-the-key = Rotate the key
signing-key-intro = One key signs all of the account's FyPay webhooks. Webhooks in other dialects have their own secrets.
signing-key-warning = A new key replaces this one at once, for retries too. Be ready to update your receivers.
the-new-api-key = The new API key
the-new-fypay-key = The new FyPay key
your-password = Your password

## The audit log

action = Action
audit-intro = Every change, whether made here, in the portal, through an API or by a command.
details = Details
id-of-what-was-changed = Id of what was changed
no-audit-match-advice = Remove a filter, or type only a part of a name or an action.
no-entry-matches = No entry matches
when = When
who = Who

## Bulk replays and cancellations

already-delivered = Already delivered
answer-no = No
answer-yes = Yes
bulk-replay = Bulk replay
cancel-count =
    { $count ->
        [1] Cancel { $count } delivery
       *[other] Cancel { $count } deliveries
    }
cancel-pending-deliveries = Cancel pending deliveries
cancel-the-rest = Cancel the rest…
cancellation = Cancellation
cancellation-intro = For events that must not go out. Their deliveries fail, and only an admin can replay them.
cancellation-progress-hint = It goes on if you close this page.
count = Count
count-is-lower-bound = Counting stops after a million, so there may be more.
event-match-count =
    { $count ->
        [1] { $count } event matches
       *[other] { $count } events match
    }
event-erased = This event was erased
event-erased-advice = Its payload was removed for good, with the requests' headers and the receiver's replies. It cannot be sent again.
event-retracted = This event was retracted
event-retracted-advice = An operator declared it false. Do not act on it.
send-retracted = Send although retracted
send-retracted-question = This event was declared false. Send it to the merchant all the same?
filter-required = Choose a filter, or tick the box to take everything.
left-out-cancelled =
    { $count ->
        [1] { $count } delivery is left out because it was cancelled or retracted.
       *[other] { $count } deliveries are left out because they were cancelled or retracted.
    }
catch-up = Catch up
catch-up-intro = Sends this webhook the events of its types that have reached none of the account's webhooks, and are not on their way to one. Doing it twice sends nothing twice.
catch-up-is-lower-bound = Counting stopped early, so there may be more. All of them will be sent.
catch-up-paused = This webhook is paused, so the events wait until it is resumed.
catch-up-removed = Events up to { $time } are no longer kept, and cannot be sent.
send-them = Send them
left-out-deleted =
    { $count ->
        [1] { $count } delivery is left out because its webhook was deleted.
       *[other] { $count } deliveries are left out because their webhooks were deleted.
    }
left-out-deleted-advice = Another webhook of the account can catch up on their events.
left-out-retrying =
    { $count ->
        [1] { $count } pending delivery is left out, and keeps its own schedule.
       *[other] { $count } pending deliveries are left out, and keep their own schedules.
    }
match-count =
    { $count ->
        [1] { $count } delivery matches
       *[other] { $count } deliveries match
    }
matched = Matched
new-bulk-replay = New bulk replay
no-bulk-replays-yet = No bulk replays yet
no-jobs-yet = No jobs yet
no-replays-advice = Start one to see how many deliveries it would send, before anything is sent.
progress = Progress
replay-count =
    { $count ->
        [1] Replay { $count } delivery
       *[other] Replay { $count } deliveries
    }
replay-intro = Sends deliveries again with the same ids, behind live traffic and at a pace that each receiver can take.
replay-progress-hint = It goes on if you close this page. A delivery is skipped if it was delivered or changed meanwhile, or if its webhook was deleted.
replays-intro = After an outage, send again everything that failed since it began.
jobs-intro = Bulk replays, cancellations, retractions and erasures. Each goes on by itself until it ends.
requeued = Requeued
retract-count =
    { $count ->
        [1] Retract { $count } event
       *[other] Retract { $count } events
    }
retract-delivered-count =
    { $count ->
        [1] { $count } has already been delivered.
       *[other] { $count } have already been delivered.
    }
retract-events = Retract the events, since they are false
retract-hint = They also leave the event feed, and merchants cannot replay them. This cannot be undone.
retract-pending-count =
    { $count ->
        [1] { $count } pending delivery will be cancelled.
       *[other] { $count } pending deliveries will be cancelled.
    }
retracted = Event retracted
retracted-events = Events retracted
retraction = Retraction
erasure = Erasure
erasure-by-text = Containing a text
erasure-by-list = Repeated after a restore
incomplete = Incomplete
remains = Remains
see-already-delivered = See those already delivered
see-the-deliveries = See the deliveries
skipped = Skipped
started = Started
still-pending = Still pending
stop = Stop
stop-cancellation-question = The deliveries that it has not reached yet will be sent. Stop it?
take-everything = With no filter, take everything

## Deliveries and their filters

any = Any
attempt-number = Attempt { $number }
attempts = Attempts
cancel-pending-link = Cancel pending…
clear = Clear
deliveries-by-end-to-end-id = Deliveries with this end-to-end id
deliveries-by-transaction-id = Deliveries with this transaction id
deliveries-of-this-event = Deliveries of this event
deliveries-to-this-webhook = Deliveries to this webhook
deliveries-with-this-external-id = Deliveries with this external id
delivery-held-advice = Waiting spends no attempt.
held-account-inactive = Its account is inactive.
held-concurrency = It goes when a slot is free for its endpoint.
held-ordering = Another delivery with the same ordering key must finish first.
held-rate-limit = Its webhook is sending as fast as its rate limit allows.
held-sending-paused = All sending is paused.
held-too-many-requests = Its endpoint answered 429, so the webhook is resting.
held-until = The rest ends at { $time }.
held-webhook-paused = Its webhook is paused.
delivery-id = Delivery id
end-to-end-id = End-to-end id
event-accepted = Event accepted
event-id = Event id
event-type = Event type
exact-bytes = The exact bytes, as signed
export-csv = Export CSV
external-id = External id
more-filters = More filters
newest-first = Newest first
next-attempt = Next attempt
no-deliveries-advice = Open a webhook and send it a test event to see the first.
no-delivery-matches = No delivery matches
nothing-found-advice = An id must be whole and exact.
nothing-was-found = Nothing was found
reason = Reason
replay = Replay
replayed = Replayed
original-text = Original text
request-body = Request body
results-for = Results for “{ $text }”
since = Since
transaction-id = Transaction id
attempt-evidence = Where it went, and its headers
resent-after-token-refused = The receiver refused the token, so the request was sent again at once with a new one.
resent-after-connection-closed = The connection was closed, so the request was sent again at once. The receiver may have got it twice.
request-headers = Request headers
response-headers = Response headers
the-receivers-reply = The receiver's reply
until = Until

## Events

events-by-end-to-end-id = Events with this end-to-end id
events-by-external-id = Events with this external id
events-by-idempotency-key = Events with this idempotency key
events-by-transaction-id = Events with this transaction id
events-intro = Everything that was published, whether or not a webhook subscribed to it.
idempotency-key = Idempotency key
no-delivery = No delivery
no-delivery-advice = No webhook subscribed to this type when the event was accepted.
no-event-matches = No event matches
no-event-matches-so-far = No event matches so far
no-events-advice = Each one appears here as soon as it is accepted.
no-events-yet = No events yet
no-match-so-far-advice = The next page searches further back.
payload = Payload

## The frame, tables and times

accepted = Accepted
all-sending-is-paused = All sending is paused
are-you-sure = Are you sure?
attempt-count =
    { $count ->
        [1] { $count } attempt
       *[other] { $count } attempts
    }
began = began
brake-on-since = The emergency brake has been on since { $time }. Events are still accepted, and wait.
brake-on-a-copy = This database is a restored copy of another, and would send to real merchants. Resume only if it takes the other's place.
close = Close
copied = Copied
copy = Copy
event = Event
go-back = Go back
last-result = Last result
last-signed-in = Last signed in
never = Never
new-password = New password
new-password-again = New password again
new-password-hint = At least 12 characters.
new-password-link = New password link
next-page = Next page
no-password-yet = Has not set a password yet
remove = Remove
remove-user-question = { $email } will be signed out and cannot sign in again. The password links that they made stop working.
resume-sending = Resume sending
search-hint-console = Delivery, event or payment id, or account
search-hint-portal = Delivery, event, end-to-end, external or transaction id
secret-copied = I have copied it to a safe place
secret-shown-once = This is the only time that it is shown.
sign-out = Sign out
skip-to-the-content = Skip to the content
span-days = { $days } days
time-ago = { $span } ago
time-ahead = in { $span }

## Signing in, users and tokens

cannot-change-yourself = You cannot remove yourself or change your own role. Ask another admin.
change-the-role = Change the role
their-tokens = Revoke the tokens that they made
their-tokens-hint = Each goes on working unless you tick it. Revoking one stops every service that uses it.
change-password-intro = This signs you out everywhere.
choose-a-password = Choose a password
invite-operator-intro = They will use this console, and see every account.
invite-portal-user-intro = They will use the portal, and see only this account.
make-a-token = Make a token
make-the-link = Make the link
new-token-advice = Send it in the Authorization header, after the word Bearer.
no-tokens = No tokens
no-tokens-advice = Make one for the service that will publish events.
operators-intro = The people who use this console. A merchant's people are on its account's page.
password = Password
password-link-advice = Hand it over yourself: no email is sent. It works once, until { $time }.
password-link-title = A link that sets the password
present-password = Present password
set-the-password = Set the password
sign-in = Sign in
sign-in-help-console = No password? Ask an admin for a link. The first operator is made with
sign-in-help-portal = No password, or forgot it? Open the portal from your provider's dashboard, or ask its support for a link that sets one.
the-new-token = The new token
token-name-hint = The audit log names the token by it.
token-role-hint = An admin does everything. Support reads, replays, catches up and sends tests. A viewer only reads. A dashboard only makes portal links, a publisher only publishes, and metrics only reads /metrics.
tokens-intro = For your own services that publish events, and for scripts that call the admin API.
user-email-hint = They sign in with it. No email is sent: you get a link to hand over.
user-role-hint = An admin sees and changes. A viewer only sees. In the console, support also replays, catches up and sends tests.
wrong-email-or-password = The email or the password is wrong.

## The overview

accepted-count =
    { $count ->
        [1] { $count } event accepted
       *[other] { $count } events accepted
    }
all-is-well = All is well
all-is-well-detail = Nothing is late, and no endpoint is failing.
backlog-now = Backlog now
behind = Behind
bad-template-count =
    { $count ->
        [1] { $count } delivery was not sent, because a dialect's template failed
       *[other] { $count } deliveries were not sent, because a dialect's template failed
    }
bad-template-advice = Their attempts name the line and the cause. Add a corrected version of the file, then replay them.
behind-advice = Deliveries are waiting for their turn. The usual causes are slow answers, 429s and a low limit on the webhook.
behind-count =
    { $count ->
        [1] { $count } endpoint is behind
       *[other] { $count } endpoints are behind
    }
endpoints-behind = Endpoints that are behind
chart-empty = No delivery of this period has ended
chart-empty-advice = To start, add an account with a webhook, and make a token for your publisher.
deliveries-by-outcome = Deliveries by outcome
deliveries-made = Deliveries made
endpoints-failing-advice = Each delivery is retried on its schedule. Other endpoints are not held up.
every-minutes = every { $minutes } min
expired-cause = A delay on our side made them too late to send.
expired-count =
    { $count ->
        [1] { $count } delivery expired in this period
       *[other] { $count } deliveries expired in this period
    }
failed-attempt-count =
    { $count ->
        [1] { $count } failed attempt
       *[other] { $count } failed attempts
    }
failing-count =
    { $count ->
        [1] { $count } endpoint is failing
       *[other] { $count } endpoints are failing
    }
failing-endpoints = Failing endpoints
held-count = { $number } held
mean-from-acceptance = Mean, from acceptance
pause-all-question = Nothing will be sent to any merchant until someone resumes. Events are still accepted, and wait.
pause-all-sending = Pause all sending
period = Period
replays-running = Bulk replays running: { $number }
see-what-is-still-expired = See the expired ones
sending-behind-advice = A due delivery has waited { $wait }. Check that a sending node is running.
sending-is-behind = Sending is behind
no-node-sends = No node can send
no-node-sends-advice = Deliveries are waiting. Start a node that sends, or read its log.
time-to-first-attempt = Time to first attempt
window-day = 24 hours
window-hour = Last hour
window-week = 7 days

## Problems and notices

go-home = Go to the first page
not-allowed = Not allowed
not-found = Not found
notice-deleted = The webhook was deleted. Its history stays.
notice-failed-in-pause =
    { $count ->
        [1] The webhook is resumed. { $count } delivery failed while it was paused, and is sent only if you replay it from this list.
       *[other] The webhook is resumed. { $count } deliveries failed while it was paused, and are sent only if you replay them from this list.
    }
notice-password-set = Your password is set. Sign in with it.
notice-removed = The user was removed and signed out.
notice-replayed = Replayed. The new attempt appears below as soon as it ends.
notice-resumed = Sending has resumed.
notice-revoked = Revoked. It no longer works.
notice-revoked-only-link = The link no longer works. Its user can still sign in, with a password or single sign-on, until you remove them.
notice-link-was-used = Nothing was revoked: that link has been used, or had ended. This person can sign in. If they should not, remove them here.
notice-retracted-count =
    { $count ->
        [1] { $count } event was retracted.
       *[other] { $count } events were retracted.
    }
problem-support-only = Support can replay, catch up and send a test. Ask an admin to do this.
notice-saved = Saved.
notice-stopped = Stopped. What was already done stays done.
notice-tested = A test event was made. This page follows it.
problem-cross-site = This form came from another site, so nothing was changed.
problem-dead-link-advice = It was used, replaced or revoked, or has expired. Ask an admin for a new one.
problem-not-found-advice = There is nothing at this address. It may have been deleted, or be past the time that history is kept.
problem-read-only = A viewer can see but not change. Ask an admin to do this.
problem-incomplete = The form did not arrive whole. Go back and send it again.
problem-too-large = The form holds too much. Go back and shorten it.
problem-unavailable-advice = The fault is on our side. Try again in a moment.
that-did-not-work = That did not work
this-link-no-longer-works = This link no longer works
unavailable-for-now = Unavailable for now

## Webhooks

all = All
all-or-none = All or none
allow-insecure-hint = For tests only: anyone on the way can read the payments.
allow-plain-http = Allow plain http
certificate-expires = Certificate expires
client-certificate = Client certificate
client-certificate-hint = For a server that demands mutual TLS: the certificate in PEM, then its chain. It is shown to this webhook alone. Left empty, nothing changes.
client-key = The certificate's private key
client-key-hint = In PEM, without a passphrase. It is stored encrypted and never shown again.
custom-headers = Custom headers
custom-headers-hint = Sent with each request. A value is stored encrypted and never shown again.
delete = Delete
delete-webhook-question = Nothing more will be sent to this URL, and its pending deliveries will fail. This cannot be undone.
dialect = Dialect
dialect-hint = The format, signature and retries that your receiver expects. It cannot be changed later.
edit-the-webhook = Edit the webhook
events = Events
failing-since = Failing since { $time }
its-requests-are-not-signed = Its requests are not signed
its-requests-are-not-authenticated = Its requests are not authenticated
max-concurrency = Most requests at once
max-concurrency-hint = Leave it empty, and the pace follows what the receiver can take.
oauth2-and-client-certificate = OAuth 2 and client certificate
oauth2-audience = OAuth 2 audience (optional)
oauth2-audience-hint = The API that the token is for. Auth0 asks for it.
oauth2-resource = OAuth 2 resource (optional)
oauth2-resource-hint = The same, for a server that asks for it by this name.
oauth2-client-id = OAuth 2 client id
oauth2-client-secret = OAuth 2 client secret
oauth2-client-secret-hint = It is stored encrypted and never shown again. Left empty, the present one stays, unless the token URL changes.
oauth2-scope = OAuth 2 scope (optional)
ordered = Send in order
ordered-hint = Events about one payment go one at a time, oldest first. One that is being retried holds up the later ones.
rate-limit = Most requests a second
rate-limit-hint = From 1 to 10,000, retries included. The other deliveries wait. Leave it empty for no limit.
remove-client-certificate = Remove the present client certificate
token-url = Token URL
token-url-hint = A token from here goes with each request. To stop that, empty all the OAuth 2 fields.
more-options = More options
name-of-header = Name of header { $number }
new-secret = New secret
new-secret-advice = Your receiver uses it to check the signature of each request.
oldest-held = Longest wait
response-time = Response time
no-endpoint-is-behind = No endpoint is behind
no-endpoint-is-behind-advice = One appears here when a delivery has waited 30 seconds for its turn.
no-endpoint-is-failing = No endpoint is failing
no-failing-endpoints-advice = One appears here from its first failed attempt until its next success.
no-recent-deliveries-advice = Send a test event to check the receiver.
no-webhooks-advice-console = Open an account to add one. Merchants can also add their own.
pause = Pause
recent-deliveries = Recent deliveries
resume = Resume
rotate-secret-question = The new secret signs at once. The receiver may refuse requests until it has it.
secret = Secret
secret-hint = Leave it empty, and a strong one is made for you.
send-a-test-event = Send a test event
the-webhooks-secret = The webhook's secret
unchanged = Unchanged
unsigned-advice = Make a new secret to sign them.
unauthenticated-advice = They have no signature, certificate or other credential, so anyone who knows the URL could forge one. Give the webhook a client certificate, OAuth 2 or a secret header.
url-hint = Where the events are sent, as in https://example.com/webhooks.
value = Value
value-of-header = Value of header { $number }
webhook = Webhook
webhook-paused-advice = Its deliveries wait, for up to { $limit }, and are sent when it is resumed.

## States, reasons and roles

admin = Admin
api-key = API key
automatic = Automatic
cancelled-by-an-operator = Cancelled by an operator
certificate-for-another-name = Certificate for another name
client-certificate-refused = Client certificate refused
command-line = Command line
connection-closed = Connection closed
connection-refused = Connection refused
error-from-the-receiver = Error from the receiver
every-attempt-failed = Every attempt failed
expired-certificate = Expired certificate
fault-on-the-senders-side = Fault on the sender's side
healthy = Healthy
inactive = Inactive
interrupted = Interrupted
no-oauth2-token = No OAuth 2 token
not-an-http-answer = Not an HTTP answer
not-tried-yet = Not tried yet
pending = Pending
private-address = Private address
publisher = Publisher
reason-attempts-exhausted-advice = No more will be made. Once the receiver is fixed, replay it.
reason-cancelled-advice = No new attempt will start unless the sender's admin replays it. One that was under way may still arrive, and then appears below.
reason-endpoint-gone-advice = The receiver answered that this URL is gone for good, so its webhook was paused, unless that was a charge's own URL. Resume it, then replay.
reason-endpoint-unavailable-advice = It waited { $limit }, in which its webhook had no success. Once that works, replay it.
reason-expiry-guard-advice = A delay on the sender's side kept its first attempt from starting in time. Replay it to send it now.
reason-webhook-deleted-advice = It has nowhere to go, so it cannot be replayed. Another webhook can get its event: open that one, and choose Catch up.
redirected = Redirected
firewall-challenge = Stopped by a firewall
stopped = Stopped
the-endpoint-is-gone = The endpoint is gone
the-endpoint-stayed-unavailable = The endpoint stayed unavailable
the-webhook-was-deleted = The webhook was deleted
timed-out = Timed out
tls-failed = TLS failed
too-late-to-send = Too late to send
too-many-passwords = Too many wrong passwords. Try again in 15 minutes.
unknown-host-name = Unknown host name
unreachable = Unreachable
untrusted-certificate = Untrusted certificate
user = User
support = Support
dashboard = Dashboard
cancelled = Cancelled
account-inactive = Account inactive
viewer = Viewer
webhook-unreadable = This webhook cannot be read
webhook-unreadable-advice = Its secrets or its dialect cannot be read. Its deliveries wait. If this lasts, delete it and register it again.
wrong-password = The password is wrong.

## Dialects and event types
added-here = Added here
built-in = Built in
dialects = Dialects
dialects-intro = The formats in which webhooks are sent. Add your own with the commands pixhook dialect add and pixhook event-type add.
event-types = Event types
meaning = Meaning
merchants-may-choose-it = Merchants may choose it
origin = Origin
pix-key = PIX key
pix-key-hint = Only for bacen.pix: the key whose payments this webhook gets. Tick one event, and make another webhook for each other.
reason-bad-template-advice = The sender's format could not write this request, so nothing was sent. Once the sender has corrected it, replay the delivery.
request-not-written = The request could not be written
version = Version
yes-the-default = Yes, and it is the default

## What an action reaches, and what came of it

a-bulk-replay-is-running = A bulk replay is running
all-accounts = All accounts
all-not-delivered = Not delivered
by-the-merchant = Started by the merchant
cancel-question = It fails as cancelled, and only an admin can replay it.
cancel-the-delivery = Cancel the delivery
cancel-ticked = Cancel the ticked
cancel-ticked-question = Those that are pending fail as cancelled, and only an admin can replay them.
cancelled-but-arrived = Cancelled, but it had arrived
cancelled-but-arrived-advice = The receiver accepted a request that left before the cancellation. If the event is false, the merchant must be told to ignore it.
cancelled-deliveries = Cancelled
stopped-cancellation-advice = It was stopped part of the way. What was done stays done, and the rest is being sent.
delivery-count =
    { $count ->
        [1] { $count } delivery
       *[other] { $count } deliveries
    }
filter-changed = The filter was changed after the count, so nothing was done. Check the new count, and press the button again.
held = Held
held-by-pause-advice = Nothing is sent until that ends.
in-flight-advice = A request that has left cannot be called back. If one arrived and its event is false, tell the merchant.
in-flight-count =
    { $count ->
        [1] { $count } delivery was being sent when it was cancelled
       *[other] { $count } deliveries were being sent when they were cancelled
    }
no-delivery-advice-chave = No webhook subscribed to it when it was accepted. A bacen.pix event also needs a txid, and a webhook for its PIX key.
no-such-account = There is no account with this id.
notice-cancelled-count =
    { $count ->
        [1] { $count } delivery was cancelled.
       *[other] { $count } deliveries were cancelled.
    }
notice-not-cancelled =
    { $count ->
        [1] { $count } was not pending, and stays as it is.
       *[other] { $count } were not pending, and stay as they are.
    }
notice-not-replayed =
    { $count ->
        [1] { $count } was left out: it has been cancelled, retracted or erased, or its webhook was deleted.
       *[other] { $count } were left out: they have been cancelled, retracted or erased, or their webhooks were deleted.
    }
notice-nothing-ticked = Nothing was done. Tick one or more deliveries first.
notice-replayed-count =
    { $count ->
        [1] { $count } delivery is in the queue to be sent again.
       *[other] { $count } deliveries are in the queue to be sent again.
    }
pending-again-advice = A replay put them in the queue after the cancellation had passed. Once no replay is running, cancel again.
pending-again-count =
    { $count ->
        [1] { $count } matching delivery is pending
       *[other] { $count } matching deliveries are pending
    }
waiting-count =
    { $count ->
        [1] { $count } waits, and will not arrive yet.
       *[other] { $count } wait, and will not arrive yet.
    }
waiting-for-turn-count =
    { $count ->
        [1] { $count } has not been sent yet. It waits for its turn at an endpoint that is busy or limited, and its row says why.
       *[other] { $count } have not been sent yet. They wait for their turn at an endpoint that is busy or limited, and each row says why.
    }
left-out-in-flight =
    { $count ->
        [1] { $count } is being sent now, and is left out.
       *[other] { $count } are being sent now, and are left out.
    }
event-count =
    { $count ->
        [1] { $count } event
       *[other] { $count } events
    }
none-pending-count =
    { $count ->
        [1] { $count } of them has no pending delivery
       *[other] { $count } of them have no pending delivery
    }
none-pending-advice = A retraction takes every event of this filter, and not only those on a list of pending deliveries. If some are true, narrow the filter, or tick the false ones on a list.
newer-count =
    { $count ->
        [1] { $count } newer delivery matches, and waits to be sent
       *[other] { $count } newer deliveries match, and wait to be sent
    }
newer-advice = A cancellation takes only what was published before its count. If these are false too, stop their publisher and cancel again.
cancel-the-newer = Cancel the newer ones…
resume-intro = Sending is still paused. Resuming would send deliveries that came after a cancellation and match it, with any that are still to come.
resume-and-send = Resume, and send them
retract-ticked = Retract the ticked…
retract-the-event = Retract the event…
retract-reaches-all = These are all the deliveries of those events. The pending ones will be cancelled. Tell the merchant of any that has arrived.
tick-event = Tick event { $id }
see-the-job = See the job
all-queued = All queued
portal-link = Portal link
their-invitations = Operators whose links they made
more-match-now = More match now than the button said, so nothing was done. Check the new count, and press the button again.
retracted-already-count =
    { $count ->
        [1] { $count } more is retracted already.
       *[other] { $count } more are retracted already.
    }
previous-page = Previous page
replay-may-refill = It may put more of these deliveries in the queue. If it covers them, stop it and then cancel.
replay-ticked = Replay the ticked
tick-delivery = Tick delivery { $id }

## Pages that refresh themselves

cannot-refresh = This page cannot refresh
cannot-refresh-detail = The service or your connection is down. It shows how things stood at { $time }, and keeps trying.
failing-and-paused = Paused while failing
none-is-paused-and-failing = No failing endpoint is paused
overview-period = What was accepted since { $time }, as it stands now.
paused-failing-advice = An answer of 410 pauses an endpoint. Its deliveries wait until someone resumes it.
paused-failing-count =
    { $count ->
        [1] { $count } endpoint is paused after failing
       *[other] { $count } endpoints are paused after failing
    }
see-them = See them
url-not-tried = This URL has not been tried yet
url-not-tried-advice = The results below are those of the earlier URL. Send a test event to check this one.

## Forms, and who made what

alert-emails = Alert emails
alert-emails-hint = Up to five, with commas between. If a mail server is set up, they are told when a webhook keeps failing, is paused by a 410, or recovers.
changed-but-not-shown = changed (the log does not hold its value)
choose-an-event = Choose at least one event.
edit-conflict = Nothing was saved: someone else changed “{ $field }” while this form was open, and it is now “{ $value }”. Save again to replace that with yours.
form-of-another-account = This page is for another account than the one that you are now signed in to. Nothing was changed.
empty-or-off = empty or off
draft-lacks-secrets = What you typed is back, but no secret was kept. Type the marked fields again.
last-used = Last used
link-pending = A password link works until { $time }
made-by = made by { $name }
metrics = Metrics
network-question = { $typed } would allow all of { $network }. Did you mean that network, or only { $address }? Type the one that you mean.
no-answer-yet = No answer yet
no-use-on-record = None on record
nothing-changed = Nothing changed
problem-unanswered-advice = This form was sent before, and may have taken effect. Look before you fill it in again.
revoke-the-link = Revoke the link
secret-ends-in = The secret ends in

## Signing in with no password

passwords-are-off = This console takes no passwords. Use single sign-on.
problem-dead-hand-off-advice = It works once, for 5 minutes. Open the portal again from your provider's dashboard.
sign-in-ended = Your sign-in has expired or was ended.
sign-in-too-old = To confirm that it is you, come in again the way that you did before, and then do this within 5 minutes.
sign-on-declined = Your identity provider did not sign you in. Try again, or ask its admin to give you this application.
sign-on-email-hint = They sign in with single sign-on, which must give this address.
sign-on-failed = Single sign-on failed. Try again. If it fails again, the service's log has the cause.
sign-on-not-begun-here = This sign-on did not begin in this browser, or has been used. Start again.
sign-on-unknown = { $email } is not an operator here. Ask an admin to invite that address.
sign-on-unverified = Your identity provider has not verified { $email }. Verify it there, and try again.
form-was-not-saved = The form that you sent was not saved.
sign-in-to-go-back = Sign in to go back to your page.
open-from-dashboard = You came here from your provider's dashboard. Open the portal from there again.
go-back-to = Go back to { $host }
use-a-password = Use a password instead
console-is-for-operators = That password is right, but the console is only for operators. You sign in at the portal.
sent-from-console = That password is right, but the console is only for operators. You sign in here, at the portal.
go-to-the-portal = Go to the portal
sign-on-refused = You are not signed in
use-another-account = Use another account
start-again = Start again
sign-on-no-address = Your identity provider gave no email address. Ask its admin to give your account one, and to release the claim email.
sign-on-not-vouched-for = Your identity provider does not say whether { $email } is verified. Ask its admin to release the claim email_verified, or xms_edov in Microsoft Entra ID.
use-single-sign-on = Use single sign-on
