// Reads a request from standard input, and says whether its maker's own library accepts it.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");

const { secret, path, headers, body } = JSON.parse(readFileSync(0, "utf8"));

const verifiers = {
  async stripe() {
    require("stripe").webhooks.constructEvent(body, headers["stripe-signature"], secret);
    return true;
  },
  async github() {
    const { verify } = await import(pathToFileURL(`${process.env.NODE_PATH}/@octokit/webhooks-methods/dist-node/index.js`));
    return verify(secret, body, headers["x-hub-signature-256"]);
  },
  async "mercado-pago"() {
    require("mercadopago").WebhookSignatureValidator.validate({
      xSignature: headers["x-signature"],
      xRequestId: headers["x-request-id"],
      dataId: new URL(path, "http://127.0.0.1").searchParams.get("data.id"),
      secret,
      toleranceSeconds: 300,
    });
    return true;
  },
};

verifiers[process.argv[2]]()
  .catch((error) => console.error(error))
  .then((isAccepted) => console.log(isAccepted ? "accepted" : "refused"));
