// Loaded on first use. The bundle gives a CommonJS package named exports only where it is imported statically.
export { Ajv } from "ajv";
export { Ajv2020 } from "ajv/dist/2020.js";
