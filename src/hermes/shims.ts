import type { Shim } from "./shim.ts";

export const SHIMS: Shim[] = [];
