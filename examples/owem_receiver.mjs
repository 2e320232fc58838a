// @ts-check
// Receives the owem dialect. Run: WEBHOOK_SECRET=... node owem_receiver.mjs

import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";

const TOLERANCE_SECONDS = 300;
const MAX_BODY_BYTES = 1024 * 1024;

const secret = process.env.WEBHOOK_SECRET ?? "";
if (!secret) throw new Error("Set WEBHOOK_SECRET to the webhook's secret.");

// In production, insert the id and the body into a table with a unique index, and answer after the commit.
/** @type {Set<string>} */
const seen = new Set();

/**
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {Buffer} body The bytes as they came, never JSON that was parsed and written again.
 * @returns {boolean}
 */
function isAuthentic(headers, body) {
  const timestamp = String(headers["x-owem-timestamp"]);
  const digest = createHmac("sha256", secret).update(`${timestamp}.`).update(body).digest("hex");
  const expected = Buffer.from(`sha256=${digest}`);
  const given = Buffer.from(String(headers["x-owem-signature"]));
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS;
  return isFresh && given.length === expected.length && timingSafeEqual(given, expected);
}

/**
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {Buffer} body
 * @returns {number} The status to answer with.
 */
function receive(headers, body) {
  if (!isAuthentic(headers, body)) return 401;
  const id = String(headers["x-owem-event-id"]);
  if (seen.has(id)) {
    console.log(`duplicate ${id}`);
    return 200;
  }
  seen.add(id);
  // Slow work belongs after the answer.
  setImmediate(() => console.log(`processed ${JSON.parse(body.toString()).event_type} ${id}`));
  return 200;
}

const server = createServer((request, response) => {
  /** @type {Buffer[]} */
  const chunks = [];
  let size = 0;
  request.on("data", (/** @type {Buffer} */ chunk) => {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) request.destroy();
    else chunks.push(chunk);
  });
  request.on("end", () => response.writeHead(receive(request.headers, Buffer.concat(chunks))).end());
});

server.listen(Number(process.env.PORT ?? 9000), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`listening on http://127.0.0.1:${port}`);
});
