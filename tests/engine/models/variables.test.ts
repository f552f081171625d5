// The vendors' own variables and custom headers, and where a key may and may not go.
import { openSession, type Settings } from "flotilla-agents";
import { expect, onTestFinished, test } from "vitest";
import { configuredProviders, defaultModel } from "../../../src/engine/settings/providers.ts";
import { CLOUD_MODELS, MODELS } from "../../support/cli.ts";
import { scratchFolders } from "../../support/library.ts";
import { API_KEY, AWS_KEYS, type Scripts, type ServerOptions, startServer } from "../../support/servers/index.ts";
import { calling } from "../../support/wired.ts";
import { containing, files, open, refusing, twoReads } from "./support.ts";

type Variables = Record<string, string>;
type AnyWire = Parameters<typeof startServer>[0];

const TOKEN = "made-up-token-0123456789";
const AWS = {
  AWS_REGION: "eu-west-1",
  AWS_ACCESS_KEY_ID: AWS_KEYS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: AWS_KEYS.secretAccessKey,
  AWS_SESSION_TOKEN: TOKEN,
};

/** With no settings file. `ORIGIN` in a value stands for the mock server's. */
async function openWith(
  wire: AnyWire,
  variables: Variables,
  { scripts = { main: twoReads }, ...more }: { scripts?: Scripts; server?: ServerOptions; model?: string } = {},
) {
  const server = await startServer(wire, scripts, more.server);
  const { home, cwd, env } = scratchFolders(files);
  const filled = JSON.parse(JSON.stringify(variables).replaceAll("ORIGIN", new URL(server.url).origin));
  const model = more.model ?? { ...MODELS, ...CLOUD_MODELS }[wire];
  const settings: Settings = { permissions: { mode: "all", sandbox: false } };
  const session = await openSession({ home, cwd, env: { ...env, ...filled }, model, settings });
  onTestFinished(async () => {
    await session.close();
    await server.close();
  });
  return { server, session };
}

const VERTEX = { GOOGLE_CLOUD_PROJECT: "my-project", CLOUDSDK_AUTH_ACCESS_TOKEN: API_KEY };

test.each<[AnyWire, Variables, headers?: object, Parameters<typeof openWith>[2]?]>([
  ["anthropic", { ANTHROPIC_BASE_URL: "ORIGIN", ANTHROPIC_API_KEY: API_KEY }],
  [
    "anthropic",
    { ANTHROPIC_BASE_URL: "ORIGIN/v1/", ANTHROPIC_AUTH_TOKEN: TOKEN },
    {},
    { server: { bearerToken: TOKEN } },
  ],
  [
    "anthropic",
    {
      ANTHROPIC_BASE_URL: "ORIGIN",
      ANTHROPIC_API_KEY: API_KEY,
      ANTHROPIC_CUSTOM_HEADERS: "Anthropic-Workspace-Id: w1\r\nX-Trace: a:b\n",
    },
    { "x-trace": "a:b" },
    { server: { workspaceId: "w1" } },
  ],
  [
    "openai",
    {
      ...{ OPENAI_BASE_URL: "ORIGIN/v1", OPENAI_API_KEY: API_KEY },
      ...{ OPENAI_ORG_ID: "org-1", OPENAI_PROJECT_ID: "proj-1", OPENAI_CUSTOM_HEADERS: "X-Team: blue" },
    },
    { "openai-organization": "org-1", "openai-project": "proj-1", "x-team": "blue" },
  ],
  ["google", { GOOGLE_GEMINI_BASE_URL: "ORIGIN", GOOGLE_API_KEY: API_KEY, GEMINI_API_KEY: "the-other-key" }],
  ["bedrock", { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: "ORIGIN", AWS_BEARER_TOKEN_BEDROCK: API_KEY }],
  [
    "bedrock",
    { AWS_ENDPOINT_URL: "ORIGIN", ...AWS },
    { authorization: containing("/eu-west-1/bedrock/"), "x-amz-security-token": TOKEN },
    { model: "bedrock/eu.anthropic.claude-sonnet-4-5-20250929-v1:0" },
  ],
  ["vertex", { GOOGLE_VERTEX_BASE_URL: "ORIGIN", GOOGLE_VERTEX_API_KEY: API_KEY }],
  ["vertex", { GOOGLE_VERTEX_BASE_URL: "ORIGIN", ...VERTEX }],
  [
    "vertex",
    { ANTHROPIC_VERTEX_BASE_URL: "ORIGIN/v1", CLOUD_ML_REGION: "us-east5", ...VERTEX },
    {},
    { model: "vertex/claude-sonnet-4-5@20250929" },
  ],
  ["azure", { AZURE_OPENAI_ENDPOINT: "ORIGIN/", AZURE_OPENAI_API_KEY: API_KEY }],
  ["azure", { AZURE_OPENAI_ENDPOINT: "ORIGIN/openai/v1", AZURE_OPENAI_AD_TOKEN: API_KEY }],
  // As the portal shows it.
  [
    "azure",
    { AZURE_OPENAI_ENDPOINT: "ORIGIN/openai/responses?api-version=2025-04-01-preview", AZURE_API_KEY: API_KEY },
  ],
])("%s is reached with only %j", async (wire, variables, headers = {}, more = {}) => {
  const { server, session } = await openWith(wire, variables, more);

  expect(await session.send("go")).toMatchObject({ status: "completed", text: "done" });
  expect([...server.violations, ...server.declined]).toEqual([]);
  expect(server.requests[0]?.headers).toMatchObject(headers);
});

test.each(["anthropic", "openai", "google", "compatible", "bedrock", "vertex", "azure"] as const)(
  "%s sends the headers of the settings, and no error shows a secret",
  async (wire) => {
    const { server, finish } = await open({
      wire,
      env: { GATE: TOKEN },
      provider: { headers: { "X-Team": "blue", "X-Gate-Token": `$\{GATE}` } },
      scripts: { helper: [refusing(`Neither ${API_KEY} nor ${TOKEN} is for team blue`)] },
    });

    expect((await finish("helper")).reason).toContain("Neither [the key] nor [the key] is for team blue");
    expect(server.requests[0]?.headers).toMatchObject({ "x-team": "blue", "x-gate-token": TOKEN });
  },
);

test("a key that needs a workspace fails in Anthropic's words", async () => {
  const { finish } = await open({ wire: "anthropic", server: { workspaceId: "w1" } });

  expect((await finish("helper")).reason).toContain("anthropic-workspace-id is required");
});

test("Bedrock takes an authorization header in place of a signature", async () => {
  // With keys at hand, so that nothing looks for any.
  const { server, finish } = await open({
    wire: "bedrock",
    env: AWS,
    provider: { apiKey: undefined, headers: { authorization: `Bearer ${API_KEY}` } },
    scripts: { helper: [{ text: "done" }] },
  });
  await finish("helper");

  expect(server.requests[0]?.headers.authorization).toBe(`Bearer ${API_KEY}`);
});

test("AWS quotes the session token in an error about a signature, and that is not shown", async () => {
  const scripts = { main: [refusing(`The canonical string was x-amz-security-token:${TOKEN}`, 403)] };
  const { session } = await openWith("bedrock", { AWS_ENDPOINT_URL: "ORIGIN", ...AWS }, { scripts });

  expect((await session.send("go")).reason).toContain("The canonical string was [the key]");
});

test("commands get no provider's secret, under any name", async () => {
  const secrets = {
    ...{ ANTHROPIC_AUTH_TOKEN: TOKEN, MY_COPY: `token=${TOKEN}`, OPENAI_CUSTOM_HEADERS: "X-Key: made-up-1" },
    ...{ GOOGLE_API_KEY: "made-up-2", AWS_BEARER_TOKEN_BEDROCK: "made-up-3", AZURE_API_KEY: "made-up-4" },
    ...{ GOOGLE_VERTEX_API_KEY: "made-up-5", AZURE_OPENAI_AD_TOKEN: "made-up-6" },
  };
  const { server, session } = await openWith(
    "anthropic",
    { ANTHROPIC_BASE_URL: "ORIGIN", HARMLESS: "kept", ...secrets },
    {
      server: { bearerToken: TOKEN },
      scripts: { main: [calling(["run_command", { command: "env" }]), { text: "ok" }] },
    },
  );
  await session.command("/code execute");
  await session.send("go");

  expect(server.requests[1]?.latest).toContain("HARMLESS=kept");
  expect(server.requests[1]?.latest).not.toContain("made-up");
});

// These only read settings, so no request is made to any of the addresses.
const configured = (env: Variables, providers: object = {}) =>
  configuredProviders({ providers } as never, env, () => "config.yaml");
const GATEWAY = "https://gateway.invalid";

test.each<[Variables, vendorUrl: string, type: string]>([
  [{ ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_API_KEY: TOKEN }, "https://api.anthropic.com", "anthropic"],
  [{ ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_AUTH_TOKEN: TOKEN }, "https://api.anthropic.com/v1", "anthropic"],
  [{ ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_AUTH_TOKEN: TOKEN }, "https://API.anthropic.com:443/v1", "anthropic"],
  [{ OPENAI_BASE_URL: GATEWAY, OPENAI_API_KEY: TOKEN }, "https://api.openai.com/v1", "openai"],
  [{ OPENAI_BASE_URL: GATEWAY, OPENAI_API_KEY: TOKEN }, "https://eu.api.openai.com/v1", "openai"],
  [
    { GOOGLE_GEMINI_BASE_URL: GATEWAY, GEMINI_API_KEY: TOKEN },
    "https://generativelanguage.googleapis.com/v1alpha",
    "google",
  ],
  [{ AZURE_OPENAI_ENDPOINT: GATEWAY, AZURE_OPENAI_API_KEY: TOKEN }, "https://mine.openai.azure.com", "azure"],
  [{ GOOGLE_VERTEX_BASE_URL: GATEWAY, GOOGLE_VERTEX_API_KEY: TOKEN }, "https://aiplatform.googleapis.com", "vertex"],
  [
    { ANTHROPIC_BEDROCK_BASE_URL: GATEWAY, AWS_BEARER_TOKEN_BEDROCK: TOKEN },
    "https://bedrock-runtime.us-east-1.amazonaws.com",
    "bedrock",
  ],
])("the key in %j is paired with the gateway, and never with %s", (env, baseUrl, type) => {
  const place = { region: "us-east-1", project: "mine" };
  const holders = (providers: object) =>
    [...configured(env, providers).values()].flatMap((provider) =>
      JSON.stringify(provider).includes(TOKEN) ? new URL(provider.baseUrl ?? "").origin : [],
    );

  expect(holders({})).toEqual([GATEWAY]);
  expect(holders({ [type]: { type, baseUrl, ...place } })).toEqual([]);
  expect(holders({ direct: { type, baseUrl, ...place } })).toEqual([GATEWAY]);
});

test.each<[Variables, name: string, baseUrl: string]>([
  [{ AWS_DEFAULT_REGION: "eu-west-1" }, "bedrock", "https://bedrock-runtime.eu-west-1.amazonaws.com"],
  [{ GOOGLE_CLOUD_PROJECT: "p" }, "vertex", "https://aiplatform.googleapis.com/v1"],
  [
    { GOOGLE_CLOUD_PROJECT: "p", CLOUD_ML_REGION: "us-east5" },
    "vertex",
    "https://us-east5-aiplatform.googleapis.com/v1",
  ],
  [{ AZURE_RESOURCE_NAME: "mine" }, "azure", "https://mine.openai.azure.com/openai/v1"],
])("%j gives %s its address, and no default model", (env, name, baseUrl) => {
  expect(configured(env).get(name)?.baseUrl).toBe(baseUrl);
  expect(defaultModel(configured(env))).toBeUndefined();
});

test("a cloud's key in the settings is not sent together with a token from the environment", () => {
  const providers = configured(VERTEX, { vertex: { apiKey: TOKEN } });

  expect(providers.get("vertex")).toMatchObject({ apiKey: TOKEN, project: "my-project" });
  expect(providers.get("vertex")?.headers?.authorization).toBeUndefined();
});

test.each<[Variables, object, RegExp]>([
  [{}, { bedrock: {} }, /providers\.bedrock\.region is missing.*AWS_REGION/],
  [{}, { cloud: { type: "vertex" } }, /providers\.cloud\.project is missing/],
  [{}, { azure: {} }, /AZURE_OPENAI_ENDPOINT/],
  [{ ANTHROPIC_CUSTOM_HEADERS: TOKEN }, {}, /^ANTHROPIC_CUSTOM_HEADERS must have a header on each line/],
  [{ OPENAI_BASE_URL: "gateway" }, {}, /OPENAI_BASE_URL/],
])("%j with %j names what is wrong", (env, providers, message) => {
  expect(() => configured(env, providers)).toThrow(message);
});
