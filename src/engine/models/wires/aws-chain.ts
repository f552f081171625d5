// Loaded on first use. The bundle gives a CommonJS package named exports only where it is imported statically.
export { defaultProvider } from "@aws-sdk/credential-provider-node";
