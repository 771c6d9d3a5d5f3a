import type { Feature } from "../core/feature.ts";

export const vault: Feature = { name: "memory", tools: [], check: () => Promise.resolve([]) };
