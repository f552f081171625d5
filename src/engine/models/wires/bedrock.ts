// Bedrock's Converse format, through the AI SDK's package, which signs requests and reads the binary stream.
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { signInError } from "../errors.ts";
import type { Endpoint, Wire } from "../wire.ts";
import { fetchFor } from "./http.ts";
import { sdkWire } from "./sdk.ts";

type Credentials = NonNullable<NonNullable<Endpoint["aws"]>["credentials"]>;

/** By profile. Each renews its credentials before they expire. */
const chains = new Map<string | undefined, () => Promise<Credentials>>();

async function credentialsOf({ profile, credentials }: Endpoint["aws"] = {}): Promise<Credentials> {
  if (credentials) return credentials;
  const { defaultProvider } = await import("./aws-chain.ts");
  const chain = chains.get(profile) ?? defaultProvider({ profile });
  chains.set(profile, chain);
  return chain().catch((error: unknown) => {
    chains.delete(profile);
    throw signInError(error, "run aws sso login or aws configure, or set AWS_BEARER_TOKEN_BEDROCK");
  });
}

export const bedrockWire = ({ baseUrl: baseURL, apiKey, headers, region, aws }: Endpoint, id: string): Wire =>
  sdkWire(async (request) => {
    // A gateway's header signs in by itself, so there is nothing to look for or to sign with.
    const authorization = headers?.authorization ?? (apiKey && `Bearer ${apiKey}`);
    const credentials = authorization ? undefined : await credentialsOf(aws);
    const send = fetchFor(request);
    const fetchAs: typeof fetch = (url, init) => {
      const all = new Headers(init?.headers);
      if (authorization) all.set("authorization", authorization);
      return send(url, { ...init, headers: all });
    };
    const settings = {
      baseURL,
      region,
      headers,
      // Any key keeps the package from signing, and an empty one from taking a key out of this process's environment.
      apiKey: authorization ?? "",
      credentialProvider: credentials && (async () => credentials),
      fetch: fetchAs,
    };
    return createAmazonBedrock(settings)(id);
  });
