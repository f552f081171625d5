// A store in an S3-compatible bucket, which has to honour `If-None-Match` on writes.
import {
  DeleteObjectsCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { proxyAgentFor } from "../../network/index.ts";
import type { Environment } from "../../settings/index.ts";
import type { Store } from "./store.ts";

const TIMEOUTS = { connectionTimeout: 4000, socketTimeout: 30_000 };
const PRECONDITION_FAILED = 412;

/** Without keys in the environment, the SDK looks in its usual places. */
async function clientFor(env: Environment): Promise<S3Client> {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";
  const agent = await proxyAgentFor(new URL(endpoint ?? `https://s3.${region}.amazonaws.com`), { keepAlive: true });
  // On Node 20 it would print a notice about its own later versions.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  return new S3Client({
    endpoint,
    region,
    profile: env.AWS_PROFILE || undefined,
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    forcePathStyle: endpoint !== undefined,
    followRegionRedirects: true,
    // Other makers' servers refuse the newer checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    maxAttempts: 2,
    requestHandler: { ...TIMEOUTS, httpAgent: agent, httpsAgent: agent },
  });
}

export async function s3Store(location: string, env: Environment): Promise<Store> {
  const [Bucket, ...folders] = location.slice("s3://".length).split("/").filter(Boolean);
  const client = await clientFor(env);
  const keyOf = (key: string) => [...folders, key].join("/");

  async function* pagesOf(folder: string): AsyncGenerator<string[]> {
    for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix: keyOf(`${folder}/`) }))
      if (Contents.length > 0) yield Contents.map(({ Key = "" }) => Key);
  }

  return {
    async read(key) {
      try {
        const { Body } = await client.send(new GetObjectCommand({ Bucket, Key: keyOf(key) }));
        return Body && Buffer.from(await Body.transformToByteArray());
      } catch (error) {
        if (error instanceof Error && error.name === "NoSuchKey") return undefined;
        throw error;
      }
    },
    async write(key, Body) {
      await client.send(new PutObjectCommand({ Bucket, Key: keyOf(key), Body }));
    },
    async create(key, Body) {
      try {
        await client.send(new PutObjectCommand({ Bucket, Key: keyOf(key), Body, IfNoneMatch: "*" }));
        return true;
      } catch (error) {
        if (error instanceof S3ServiceException && error.$metadata.httpStatusCode === PRECONDITION_FAILED) return false;
        throw error;
      }
    },
    async list(folder) {
      const names: string[] = [];
      for await (const keys of pagesOf(folder)) names.push(...keys.map((key) => key.slice(keyOf(`${folder}/`).length)));
      return names;
    },
    async remove(folder) {
      for await (const keys of pagesOf(folder)) {
        const Delete = { Objects: keys.map((Key) => ({ Key })), Quiet: true };
        const { Errors: [failure] = [] } = await client.send(new DeleteObjectsCommand({ Bucket, Delete }));
        if (failure) throw new Error(`${failure.Key} could not be deleted: ${failure.Message}`);
      }
    },
  };
}
