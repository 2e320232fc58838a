// A real OpenID provider. Whoever types an address is signed in as it, and it is verified unless it begins with "unverified".
const { createServer } = require("node:http");
const { pathToFileURL } = require("node:url");

const [port, callback, claimsIn] = process.argv.slice(2);

import(pathToFileURL(require.resolve("oidc-provider"))).then(({ default: Provider }) => {
  const provider = new Provider(`http://127.0.0.1:${port}`, {
    clients: [{ client_id: "console", client_secret: "hush+hush/ 100%", redirect_uris: [callback] }],
    claims: { email: ["email", "email_verified"] },
    conformIdTokenClaims: claimsIn !== "id_token",
    // The library's own pages would load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context, error) => void (context.body = error),
    findAccount: (_context, id) => ({
      accountId: id,
      claims: () => ({ sub: id, email: id, email_verified: !id.startsWith("unverified") }),
    }),
  });

  async function interact(request, response) {
    const accountId = new URL(request.url, "http://provider").searchParams.get("login");
    if (!accountId) return response.setHeader("Content-Type", "text/html").end("<form><input id=login name=login></form>");
    if (accountId === "nobody") return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid email");
    return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  }

  const serve = provider.callback();
  createServer((request, response) => {
    // With no session, each sign-on asks who is there.
    request.headers.cookie = request.headers.cookie?.replace(/_session[^;]*;?/g, "") ?? "";
    return request.url.startsWith("/interaction/") ? interact(request, response) : serve(request, response);
  }).listen(Number(port), "127.0.0.1");
});
