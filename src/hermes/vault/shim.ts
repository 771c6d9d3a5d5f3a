import type { Shim } from "../shim.ts";

export const vaultShim: Shim = { name: "vault", registration: {}, methods: {} };
