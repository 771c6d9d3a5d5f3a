/** Landlock, as `linux/landlock.h` defines it. A right that is handled and not granted is refused. */
import { checked, cString, libc, syscall } from "./libc.ts";
import type { LaunchPlan } from "./plan.ts";

const CREATE_RULESET = 444;
const ADD_RULE = 445;
const RESTRICT_SELF = 446;
const CREATE_RULESET_VERSION = 1;
const RULE_PATH_BENEATH = 1;
const RULE_NET_PORT = 2;
const O_PATH = 0o10000000;

const EXECUTE = 1 << 0;
const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
const READ_DIR = 1 << 3;
const REMOVE_DIR = 1 << 4;
const REMOVE_FILE = 1 << 5;
const MAKE_DIR = 1 << 7;
const MAKE_REG = 1 << 8;
const MAKE_SYM = 1 << 12;
const REFER = 1 << 13;
const TRUNCATE = 1 << 14;

const READ = READ_FILE | READ_DIR;
// MAKE_SYM is needed to move an existing link. The seccomp filter refuses new ones.
const WRITE = READ | WRITE_FILE | TRUNCATE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_REG |
  MAKE_SYM | REFER;
const RIGHTS_ON_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;

/** How many file rights each version knows, from version 0 on. */
const FILE_RIGHT_COUNTS = [0, 13, 14, 15, 15, 16];
const BIND_AND_CONNECT_TCP = 3n;
const SCOPE_SOCKETS_AND_SIGNALS = 3n;

/** The kernel's Landlock version, or 0 when it is missing or switched off. */
export function queryLandlockAbi(): number {
  return Math.max(0, syscall(CREATE_RULESET, 0, 0, CREATE_RULESET_VERSION));
}

export function applyLandlock(plan: LaunchPlan): void {
  const abi = plan.landlockAbi;
  const handled = (1 << FILE_RIGHT_COUNTS[Math.min(abi, 5)]!) - 1;
  const ports = abi >= 4 && plan.ports !== "any" ? plan.ports : undefined;
  const attributes = BigUint64Array.of(
    BigInt(handled),
    ports ? BIND_AND_CONNECT_TCP : 0n,
    abi >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0n,
  );
  const ruleset = checked(
    "landlock_create_ruleset",
    syscall(CREATE_RULESET, attributes, attributes.byteLength),
  );

  for (const path of plan.read) allowPath(ruleset, path, READ);
  for (const path of plan.write) allowPath(ruleset, path, WRITE & handled);
  for (const path of plan.execute) allowPath(ruleset, path, EXECUTE | READ);
  for (const port of ports ?? []) {
    const rule = BigUint64Array.of(BIND_AND_CONNECT_TCP, BigInt(port));
    checked(`allowing port ${port}`, syscall(ADD_RULE, ruleset, RULE_NET_PORT, rule));
  }
  checked("landlock_restrict_self", syscall(RESTRICT_SELF, ruleset));
  libc.close(ruleset);
}

function allowPath(ruleset: number, path: string, rights: number): void {
  const descriptor = libc.open(cString(path), O_PATH);
  // A path that cannot be reached needs no rule: it stays refused.
  if (descriptor < 0) return;
  const add = (allowed: number) =>
    syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, Uint32Array.of(allowed, 0, descriptor));
  // The kernel rejects directory rights on anything else.
  if (add(rights) < 0) checked(`allowing ${path}`, add(rights & RIGHTS_ON_A_FILE));
  // An entry of /proc that nothing holds open can come back as a new inode, without its rule.
  if (!path.startsWith("/proc/")) libc.close(descriptor);
}
