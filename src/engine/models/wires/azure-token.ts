import { DefaultAzureCredential, getBearerTokenProvider } from "@azure/identity";
import { signInError } from "../errors.ts";

const tokens = getBearerTokenProvider(new DefaultAzureCredential(), "https://cognitiveservices.azure.com/.default");

export const token = (): Promise<string> =>
  tokens().catch((error: unknown) => Promise.reject(signInError(error, "run az login, or set AZURE_OPENAI_API_KEY")));
