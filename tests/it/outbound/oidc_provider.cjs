// A real token server, with a receiver at /hook that asks it whether each token is good.
// Each token's lifetime is the number in its scope.
const { createServer } = require("node:http");
const { pathToFileURL } = require("node:url");

const port = Number(process.argv[2]);

import(pathToFileURL(require.resolve("oidc-provider"))).then(({ default: Provider }) => {
  const provider = new Provider(`http://127.0.0.1:${port}`, {
    clients: [
      {
        client_id: "shop",
        client_secret: "hush+hush/ 100%",
        grant_types: ["client_credentials"],
        redirect_uris: [],
        response_types: [],
      },
    ],
    features: { clientCredentials: { enabled: true }, revocation: { enabled: true } },
    scopes: ["3", "3600"],
    clockTolerance: 0,
    ttl: { ClientCredentials: (_context, token) => Number(token.scope) },
  });
  provider.on("client_credentials.saved", (token) => console.log(`issued ${token.jti}`));

  const serveTokens = provider.callback();
  createServer(async (request, response) => {
    if (request.url !== "/hook") return serveTokens(request, response);
    const token = await provider.ClientCredentials.find(request.headers.authorization?.replace("Bearer ", ""));
    // pixhook would mask the token itself in a reply.
    response.writeHead(token ? 200 : 401).end(Buffer.from(token?.jti ?? "").toString("hex"));
  }).listen(port, "127.0.0.1");
});
