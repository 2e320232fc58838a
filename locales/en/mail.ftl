### The mail to merchants whose webhooks fail.

mail-opening = This is about the webhooks of { $name } (account { $id }).
mail-closing = { $brand } sends at most one of these an hour. To change who gets them, ask its support.
mail-link = Open it in the portal
mail-several = News of { $number } webhooks
mail-failing = Webhook failing: { $host }
mail-failing-detail = Every attempt has failed since { $time }. Each delivery is retried until its schedule ends, and can be replayed after that.
mail-gone = Webhook paused: { $host }
mail-gone-detail = It answered 410 (Gone) at { $time }, so it was paused. Unless you have resumed it since, nothing is being sent to it.
mail-recovered = Webhook recovered: { $host }
mail-recovered-detail = It had been failing since { $time }, and accepts deliveries again. Replay any that failed meanwhile.
