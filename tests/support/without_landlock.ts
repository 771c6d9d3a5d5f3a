/** Executes its arguments on a kernel that seems to have no Landlock, as an old one would. */
import { checked, cString, libc, prctl, word } from "../../src/sandbox/launcher/libc.ts";

// If the call is landlock_create_ruleset, fail with ENOSYS; else allow it.
const code = Uint32Array.of(0x20, 0, 0x15 | 1 << 24, 444, 0x06, 0x50000 | 38, 0x06, 0x7fff0000);
checked("no_new_privs", prctl(38, 1));
checked("seccomp", prctl(22, 2, BigUint64Array.of(4n, word(code))));
const argv = BigUint64Array.of(...Deno.args.map((text) => word(cString(text))), 0n);
checked("execv", libc.execv(cString(Deno.args[0]), argv));
