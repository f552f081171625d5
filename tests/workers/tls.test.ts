// Temporal's own variables reach a server that wants mutual TLS and an API key, on starters and on workers.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { TASK } from "../support/maps.ts";
import { openCluster } from "./support/cluster.ts";

const KEY = "a-key-for-temporal";
const UNAUTHENTICATED = {
  ":status": 200,
  "content-type": "application/grpc",
  "grpc-status": "16",
  "grpc-message": "No",
};

function makeCertificates(cwd: string) {
  const create = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
  const leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test";
  for (const args of [
    "-subj /CN=ca -keyout ca.key -out ca.pem",
    `-subj /CN=leaf -keyout leaf.key -out leaf.pem ${leaf}`,
  ])
    execFileSync("openssl", `${create} ${args}`.split(" "), { cwd, stdio: "ignore" });
  return { ca: join(cwd, "ca.pem"), cert: join(cwd, "leaf.pem"), key: join(cwd, "leaf.key") };
}

/** The development server has neither, so this stands before it. */
async function startGateway(address: string, paths: Record<string, string>) {
  const files = Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, readFileSync(path)]));
  const upstream = connect(`http://${address}`).on("error", () => {});
  const server = createSecureServer({ ...files, requestCert: true }).on(
    "stream",
    (stream, { authorization, ...headers }) => {
      stream.on("error", () => {});
      if (authorization !== `Bearer ${KEY}`) return stream.respond(UNAUTHENTICATED, { endStream: true });
      const request = upstream.request({ ...headers, ":scheme": "http" }).on("error", () => {});
      stream.pipe(request);
      request.on("trailers", (trailers) => stream.once("wantTrailers", () => stream.sendTrailers(trailers)));
      request.on("response", (response) => {
        if (stream.destroyed) return;
        const isWhole = "grpc-status" in response;
        stream.respond(response, { endStream: isWhole, waitForTrailers: !isWhole });
        if (!isWhole) request.pipe(stream);
      });
    },
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void [server.close(), upstream.destroy()]);
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("a map runs over mutual TLS with an API key, and a wrong key is named as the cause", async () => {
  const settings = { workers: { address: undefined } };
  const { root, temporal, starter, addWorker } = await openCluster({
    scripts: { w: [{ text: "ok" }] },
    files: { "list.txt": "1" },
    settings,
  });
  const paths = makeCertificates(root);
  const env = {
    TEMPORAL_ADDRESS: await startGateway(temporal.address, paths),
    TEMPORAL_API_KEY: KEY,
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: paths.ca,
    TEMPORAL_TLS_CLIENT_CERT_PATH: paths.cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: paths.key,
  };
  await addWorker({ settings, env });
  Object.assign(starter.env, env);
  const map = ["map", "--workers", "--items", "list.txt", "--budget-tokens", "1m", TASK];
  expect(await starter.run(map)).toMatchObject({ code: 0 });

  Object.assign(starter.env, { TEMPORAL_API_KEY: "wrong" });
  for (const args of [map, ["worker"]])
    expect((await starter.run(args)).stderr).toContain("refused the credentials. Check TEMPORAL_API_KEY");
  Object.assign(starter.env, { TEMPORAL_API_KEY: KEY, TEMPORAL_NAMESPACE: "absent" });
  for (const args of [map, ["worker"]]) expect((await starter.run(args)).stderr).toContain("has no namespace absent");
});
