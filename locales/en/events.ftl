### What each type of event means.

## Owem and Standard Webhooks

event-charge-created = A charge was created
event-charge-paid = A PIX payment was received
event-charge-expired = A charge expired unpaid
event-charge-cancelled = A charge was cancelled
event-payout-queued = A payout is waiting its turn
event-payout-processing = A payout is on its way
event-payout-confirmed = A payout was settled
event-payout-failed = A payout was rejected
event-payout-returned = A payout came back
event-refund-requested = A refund was requested
event-refund-completed = A refund was completed
event-return-received = A PIX return was received
event-infraction-created = A payment was disputed
event-infraction-resolved = A dispute ended
event-infraction-defense-submitted = A defence was submitted
event-test = A test, sent on request

## FyPay

event-cash-in = A PIX payment came in
event-cash-out = A PIX payment went out
event-cash-in-reversal = A received payment was given back
event-cash-out-reversal = A sent payment came back
event-med-created = A MED refund claim was opened
event-med-accepted = A MED refund claim was accepted
event-med-rejected = A MED refund claim was rejected

## The Banco Central's
event-bacen-pix = A Pix with a txid reached the key, or a refund of it ended
event-bacen-rec = A recurrence of Pix Automático changed
event-bacen-cobr = A recurring charge of Pix Automático changed
