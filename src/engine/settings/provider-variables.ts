// The environment variables that each vendor's own tools obey.
import { misuse } from "../../protocol/index.ts";
import * as field from "./fields.ts";
import type { Environment, ProviderSettings } from "./settings.ts";

export interface FromVariables extends Pick<ProviderSettings, "baseUrl" | "apiKey" | "headers" | "region" | "project"> {
  aws?: { profile?: string; credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string } };
}

/** They are kept out of the environment of commands. */
export const SECRET_VARIABLES: readonly string[] = [
  ...[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "OPENAI_API_KEY",
    "OPENAI_CUSTOM_HEADERS",
  ],
  ...["GEMINI_API_KEY", "OPENROUTER_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_VERTEX_API_KEY"],
  ...["AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
];

export function variablesOf(vendor: string, env: Environment): FromVariables {
  /** The first that is set. */
  function read<Value>(kind: field.Field<Value>, ...names: string[]): Value | undefined {
    const name = names.find((each) => env[each]?.trim());
    return name === undefined ? undefined : field.readField(kind, env[name], name);
  }
  const key = (...names: string[]) => read(field.apiKey, ...names);
  const url = (...names: string[]) => read(field.url, ...names);
  const cloudName = (...names: string[]) => read(field.cloudName, ...names);
  const header = (name: string, value?: string) => (value ? { [name]: value } : {});
  const bearer = (token?: string) => header("authorization", token && `Bearer ${token}`);

  switch (vendor) {
    case "anthropic":
      return {
        baseUrl: endingIn("/v1", url("ANTHROPIC_BASE_URL")),
        apiKey: key("ANTHROPIC_API_KEY"),
        headers: { ...bearer(key("ANTHROPIC_AUTH_TOKEN")), ...headersIn(env, "ANTHROPIC_CUSTOM_HEADERS") },
      };
    case "openai":
      return {
        baseUrl: url("OPENAI_BASE_URL"),
        apiKey: key("OPENAI_API_KEY"),
        headers: {
          ...header("openai-organization", key("OPENAI_ORG_ID")),
          ...header("openai-project", key("OPENAI_PROJECT_ID")),
          ...headersIn(env, "OPENAI_CUSTOM_HEADERS"),
        },
      };
    case "google":
      return {
        baseUrl: endingIn("/v1beta", url("GOOGLE_GEMINI_BASE_URL")),
        apiKey: key("GOOGLE_API_KEY", "GEMINI_API_KEY"),
      };
    case "openrouter":
      return { apiKey: key("OPENROUTER_API_KEY") };
    case "bedrock": {
      const {
        AWS_ACCESS_KEY_ID: accessKeyId,
        AWS_SECRET_ACCESS_KEY: secretAccessKey,
        AWS_SESSION_TOKEN: sessionToken,
      } = env;
      const credentials = accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
      return {
        baseUrl: url("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"),
        apiKey: key("AWS_BEARER_TOKEN_BEDROCK"),
        region: cloudName("AWS_REGION", "AWS_DEFAULT_REGION"),
        aws: { profile: env.AWS_PROFILE || undefined, credentials },
      };
    }
    case "vertex":
      return {
        baseUrl: url("GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"),
        apiKey: key("GOOGLE_VERTEX_API_KEY"),
        headers: bearer(key("CLOUDSDK_AUTH_ACCESS_TOKEN")),
        project: cloudName("GOOGLE_VERTEX_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
        region: cloudName("GOOGLE_VERTEX_LOCATION", "CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
      };
    case "azure": {
      const resource = cloudName("AZURE_RESOURCE_NAME");
      return {
        baseUrl: url("AZURE_OPENAI_ENDPOINT") ?? (resource && `https://${resource}.openai.azure.com`),
        apiKey: key("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"),
        headers: bearer(key("AZURE_OPENAI_AD_TOKEN")),
      };
    }
    default:
      return {};
  }
}

/** The vendor's SDK adds the version to the URL, but people who know another tool add it themselves. */
const endingIn = (version: string, url?: string): string | undefined =>
  url?.endsWith(version) ? url : url && url + version;

function headersIn(env: Environment, variable: string): Record<string, string> {
  const lines = (env[variable] ?? "").split(/\r?\n/).filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^\s*([^:]+?)\s*:(.*)$/.exec(line) ?? [];
      if (!name) throw misuse(`${variable} must have a header on each line, written as Name: value.`);
      return [name.toLowerCase(), field.readField(field.headerValue, value, `${variable}: ${name}`)];
    }),
  );
}
