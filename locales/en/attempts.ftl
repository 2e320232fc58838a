### Why an attempt failed. Attempts are stored with these codes and the names of their arguments, so keep both.

## The receiver's answer

attempt-head-too-large = The head of the server's answer was too large, at over { $max } KiB. Send fewer or shorter headers.
attempt-at-callback = This was at a charge's own callback URL. { $cause }
attempt-challenge = A firewall answered with a challenge for a browser, so the request did not reach the receiver. Let the webhook's path, or the sender's address, past the firewall's bot protection.
attempt-http-status = The server answered { $status }; only a 2xx counts as success.
attempt-not-http = The server's answer was not HTTP. Check the URL's scheme and port.
attempt-oauth2-late = The token endpoint at { $origin } gave no token in time. Check that it is up.
attempt-oauth2-no-token = The token endpoint at { $origin } answered { $status }, but not with JSON that holds an access_token. Check the token URL.
attempt-oauth2-refused = The token endpoint at { $origin } answered { $status }. Check the token URL, the client id, the client secret, and the scope, audience or resource.
attempt-oauth2-unreachable = No token came from { $origin }. { $cause }
attempt-redirect = The server answered { $status } with Location: { $location }. Redirects are not followed. Register the whole URL that handles the webhooks, with its query; *** marks a hidden part. Do not register a home or sign-in page, which answers 200 and drops the event.
attempt-timeout = The server did not answer within { $limit }. Check that no firewall blocks it, and answer before doing any slow work.

## Reaching the receiver

attempt-connect-timeout = No connection could be made in time. Check that the server is up and that no firewall blocks it.
attempt-connection-closed = The server closed the connection without answering. Look in its log for a crash or a restart.
attempt-connection-refused = The server refused the connection. Check that it is running and listens on the URL's port.
attempt-lookup-timeout = The DNS lookup of { $name } did not end in time. Check the name's DNS servers.
attempt-no-ipv6-route = The server's IPv6 address cannot be reached. Give it an IPv4 address too.
attempt-private-address = { $address } is a private or reserved address. Use a URL that is reachable from the internet.
attempt-private-name = The name { $name } leads only to private or reserved addresses. Point it at an address that is reachable from the internet.
attempt-proxy-cannot-reach = The sender's proxy could not reach { $to } ({ $status }). Check that the server is up and that its firewall allows the sender's address.
attempt-proxy-forbids = The sender's proxy does not allow connections to { $to }. Use port 443, or ask the sender.
attempt-unknown-host = The name { $name } could not be found. Check the URL's spelling and the name's DNS records.
attempt-unreachable = The server could not be reached: { $cause }. Check that the server is up and that no firewall blocks it.

## TLS

attempt-certificate-expired = The server's certificate has expired. Renew it.
attempt-certificate-not-valid-yet = The server's certificate is not valid yet. Install one whose period has begun.
attempt-certificate-refused = The server's certificate was refused: { $cause }. Install a new one from a public authority.
attempt-certificate-self-signed = The server's certificate is self-signed. Install one from a public authority, with its intermediate certificates.
attempt-certificate-unknown-issuer = The server's certificate is from an unknown authority, or was sent without its intermediate certificates. Serve the whole chain from a public authority, or ask the sender to trust yours.
attempt-certificate-untrusted = The server's certificate is self-signed, from an unknown authority or sent without its chain. Install one from a public authority, with its intermediate certificates.
attempt-certificate-wrong-name = The server's certificate is for another name. Install one that lists the URL's host, or correct the URL.
attempt-client-certificate-refused = The server demands a client certificate and did not accept the sender's ({ $alert }). Ask the sender for its certificate authority and make the server trust it, or give the webhook a certificate of its own.
attempt-tls = TLS failed: { $cause }. Check the server's TLS settings and its log.
attempt-tls-closed = The server closed the connection during the TLS handshake. Some do that when they have no certificate for this name, nothing newer than TLS 1.1, or no cipher suite in common. Its log says which.
attempt-tls-not-served = The server's answer was not TLS. Check that the URL's port serves HTTPS.
attempt-tls-nothing-shared = The server refused the handshake before it showed a certificate. It has no cipher suite or curve in common with the sender, or no certificate for this name. Turn on an ECDHE suite with AES, on P-256.
attempt-tls-too-old = The server offers nothing newer than TLS 1.1. Turn on TLS 1.2 or 1.3.

## Faults of our own. A merchant is shown only the first.

attempt-our-fault = A fault on the sender's side stopped this attempt. It does not count as a try.
attempt-dns-lookup-failed = pixhook could not make a DNS lookup: { $cause }.
attempt-dns-down = pixhook could not look up { $name }, and its DNS servers gave no answer about another name either.
attempt-dns-lookup-lost = pixhook lost a DNS lookup: { $cause }.
attempt-dns-lookup-not-started = pixhook could not start a DNS lookup: { $cause }.
attempt-no-local-port = pixhook found no free local port: { $cause }.
attempt-no-socket = pixhook could not open a connection: { $cause }.
attempt-node-stopped = The node that was sending it stopped before the answer came.
attempt-proxy-credentials = pixhook could not use the egress proxy at { $proxy }: it refused the credentials in PIXHOOK_EGRESS_PROXY.
attempt-proxy-failed = pixhook could not use the egress proxy at { $proxy }: { $cause }.
attempt-proxy-silent = pixhook could not use the egress proxy at { $proxy }: it did not answer.

## These stand for an error that was stored with its kind and no code.

kind-blocked-address = The URL leads to an address that the sender may not call. Use a URL that is reachable from the internet.
kind-certificate-expired = The server's certificate has expired or is not valid yet. Install one that is valid now.
kind-client-certificate-refused = The server did not accept the sender's client certificate. Ask the sender for its certificate authority, and make the server trust it.
kind-http-status = The server answered with a status that does not count as success.
kind-interrupted = Its result is not on record: it was cancelled in flight, its node stopped, or the database refused the record.
kind-invalid-response = The server's answer was not valid HTTP/1.1. Check the URL's scheme and port.
kind-oauth2 = The token endpoint gave no token. Check the webhook's OAuth 2 settings.
kind-redirect = The server answered with a redirect. Redirects are not followed. Register the whole URL that handles the webhooks, with its query, and not a home or sign-in page.
kind-timeout = The server did not answer in time. Check that no firewall blocks it, and answer before doing any slow work.
kind-tls = The TLS handshake failed. Check that the URL's port serves HTTPS with TLS 1.2 or 1.3, and whether it demands a client certificate.
kind-unknown-host = The URL's host name could not be found. Check its spelling and its DNS records.
kind-unreachable = The server could not be reached. Check that it is up and that no firewall blocks it.

## Dialects from files
attempt-bad-template = The dialect { $dialect } cannot write this request. Line { $line } of its file: { $cause }. Add a corrected version, then replay the delivery.
attempt-status-not-listed = The server answered { $status }; in this dialect only { $listed } counts as success.
