import { mailShim } from "./mail/shim.ts";
import type { Shim } from "./shim.ts";
import { tinyShim } from "./tiny/shim.ts";
import { vaultShim } from "./vault/shim.ts";

export const SHIMS: Shim[] = [mailShim, vaultShim, tinyShim];
