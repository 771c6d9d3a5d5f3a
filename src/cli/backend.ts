import { serveBridge } from "../hermes/backend.ts";
import { parseFlags } from "./args.ts";

export default async function backend(argv: string[]): Promise<number> {
  parseFlags(argv, {});
  await serveBridge();
  return 0;
}
