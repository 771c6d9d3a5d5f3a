import type { Shim } from "../shim.ts";

export const tinyShim: Shim = { name: "tiny", registration: {}, methods: {} };
