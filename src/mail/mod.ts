import type { Feature } from "../core/feature.ts";

export const mail: Feature = { name: "mail", tools: [], check: () => Promise.resolve([]) };
