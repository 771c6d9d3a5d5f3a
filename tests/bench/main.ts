import { cpus, release } from "node:os";
import * as hermes from "./hermes.ts";
import * as mail from "./mail.ts";
import * as scripts from "./scripts.ts";
import * as tiny from "./tiny.ts";
import * as vault from "./vault.ts";

const mode = Deno.args.includes("--soak") ? "SOAK" : "SPEED";
const rows = Object.assign({}, ...[scripts, hermes, tiny, vault, mail].map((group) => group[mode]));
const named = Deno.args.filter((arg) => arg !== "--soak");
if (named.some((name) => !(name in rows))) throw new Error(`The rows are ${Object.keys(rows)}.`);

console.log(`${cpus().length} x ${cpus()[0].model}, Linux ${release()}, Deno ${Deno.version.deno}`);
for (const name of named.length > 0 ? named : Object.keys(rows)) await rows[name]();
