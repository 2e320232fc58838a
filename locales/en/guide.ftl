### The portal's integration guide.

integration-guide = Integration guide
guide-intro = What your server receives in the { $dialect } dialect, and how it should answer.
guide-request = The request
guide-request-text = Each event is one POST to your webhook's URL. This is an example, with its headers and the exact bytes of its body.
guide-verify = Verify it
guide-unsigned = This dialect's requests have no signature. Require the sender's client certificate, or give the webhook a custom header that only you know.
guide-own-secret = The secret is the one that was shown when you added the webhook.
guide-account-key = The secret is your account's key, under FyPay key in the menu.
guide-compute = Compute this from the body's raw bytes, before you parse them:
guide-template-notation = This is a Jinja template: ~ joins texts, and | passes a value to the next function. Read now, the time of sending, from the request's headers.
guide-compare = Compare the result in constant time, and refuse the request if it differs. If several signatures came, one must match. If a time is signed, also refuse one that is over 5 minutes old.
guide-try-it = Try your code on the example above. Its secret is
guide-answer = Answer it
guide-success = Store the event and answer { $statuses }. Anything else is a failure, and a redirect is not followed.
guide-timeout = You have { $time }.
guide-repeats = An event may arrive twice, or before an older one.
guide-id-header = A repeat has the same { $name } header, so ignore one that you have handled.
guide-no-id-header = A repeat has the same body, so ignore one whose ids and status you have handled.
guide-retries = A delivery that fails is tried again after at least these waits. After the last attempt, you can replay it here in the portal.
guide-no-retries = A delivery that fails is not tried again. You can replay it here in the portal.
guide-wait = Wait before it
guide-total-wait = All waits so far
