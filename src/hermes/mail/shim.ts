import type { Shim } from "../shim.ts";

export const mailShim: Shim = { name: "mail", registration: {}, methods: {} };
