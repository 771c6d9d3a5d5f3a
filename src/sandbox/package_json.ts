import { dirname, join } from "node:path";
import { statIfPresent } from "../core/paths.ts";

/** The nearest package.json at or above `folder`. The search ends at a folder already `visited`. */
export function nearestPackageJson(
  folder: string,
  visited = new Set<string>(),
): string | undefined {
  for (; !visited.has(folder); folder = dirname(folder)) {
    visited.add(folder);
    const path = join(folder, "package.json");
    if (statIfPresent(path)?.isFile) return path;
  }
  return undefined;
}
