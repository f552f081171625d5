// A real S3 server on loopback: SeaweedFS, with one bucket and keys of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand, PutObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { eventually } from "../../support/wait.ts";
import { WAIT_MS } from "./cluster.ts";
import { freePort, kill, untilListening } from "./temporal.mjs";

export type Seaweed = Awaited<ReturnType<typeof startSeaweed>>;

const Bucket = "flotilla";
const credentials = { accessKeyId: "test", secretAccessKey: "testsecret" };
const KEYS = { AWS_ACCESS_KEY_ID: credentials.accessKeyId, AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey };
const PORTS = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), "flotilla-s3-"));
  const ports = await Promise.all(PORTS.map(freePort));
  const args = [
    ...["server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false", "-s3", "-s3.port.iceberg=0"],
    ...["-volume.max=0", "-master.volumeSizeLimitMB=64"],
    ...PORTS.map((flag, index) => `-${flag}=${ports[index]}`),
  ];
  const env = { PATH: process.env.PATH, HOME: folder, ...KEYS };
  const child = spawn("weed", args, { cwd: folder, env, stdio: "ignore" });
  const [port] = ports;
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const client = new S3Client({
    endpoint: `http://127.0.0.1:${port}`,
    region: "us-east-1",
    credentials,
    forcePathStyle: true,
  });

  async function stop() {
    client.destroy();
    if (child.pid) await kill(child);
    rmSync(folder, { recursive: true, force: true });
    // It leaves a socket there for each port.
    for (const [index, flag] of PORTS.entries())
      rmSync(`/tmp/seaweedfs-${flag.replace(".port", "").replace(".", "-")}-${ports[index]}.sock`, { force: true });
  }

  async function keysUnder(Prefix: string) {
    const keys: string[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix }))
      keys.push(...Contents.map(({ Key }) => Key));
    return keys;
  }

  try {
    await once(child, "spawn").catch(() => {
      throw new Error("These tests need weed on the PATH. conda-forge has it as seaweedfs.");
    });
    await untilListening(child, port);
    await eventually(() => client.send(new CreateBucketCommand({ Bucket })), WAIT_MS);
    // One of the first writes stalls for 20 seconds, while it makes the bucket's volumes.
    for (const Key of ["first", "second", "third"])
      await eventually(() => client.send(new PutObjectCommand({ Bucket, Key, Body: Key, IfNoneMatch: "*" })), WAIT_MS);
  } catch (error) {
    await stop();
    throw error;
  }
  return { port, bucket: Bucket, env: { ...KEYS, AWS_REGION: "us-east-1" }, keysUnder, stop };
}
