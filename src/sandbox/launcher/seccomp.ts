/** A system call filter for what Landlock cannot refuse: UDP, Unix sockets and new processes. */
import { checked, prctl, word } from "./libc.ts";
import type { LaunchPlan } from "./plan.ts";

const CALLS = {
  x86_64: {
    architecture: 0xc000003e,
    socket: 41,
    clone: 56,
    fork: [57, 58],
    leaveGroup: [109, 112],
    symlink: [88, 266],
  },
  aarch64: {
    architecture: 0xc00000b7,
    socket: 198,
    clone: 220,
    fork: [],
    leaveGroup: [154, 157],
    symlink: [36],
  },
}[Deno.build.arch];
const IO_URING_SETUP = 425;
const CLONE3 = 435;
const X32_CALL_BIT = 0x40000000;
const CLONE_THREAD = 0x10000;
const INTERNET_FAMILIES = [2, 10];
const PR_SET_SECCOMP = 22;
const SECCOMP_MODE_FILTER = 2;

/** Classic BPF: an operation, how far to jump if true and if false, and an operand. */
type Instruction = [number, number, number, number];

const LOAD_NUMBER: Instruction = [0x20, 0, 0, 0];
const LOAD_ARCHITECTURE: Instruction = [0x20, 0, 0, 4];
const LOAD_FIRST_ARGUMENT: Instruction = [0x20, 0, 0, 16];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const REFUSE: Instruction = [0x06, 0, 0, 0x50000 | 13]; // EACCES
const PRETEND_MISSING: Instruction = [0x06, 0, 0, 0x50000 | 38]; // ENOSYS

function ifEqual(value: number, ...body: Instruction[]): Instruction[] {
  return [[0x15, 0, body.length, value], ...body];
}

function ifBitSet(mask: number, ...body: Instruction[]): Instruction[] {
  return [[0x45, 0, body.length, mask], ...body];
}

function refuseAll(calls: number[]): Instruction[] {
  return calls.flatMap((call) => ifEqual(call, REFUSE));
}

export function applySeccomp(plan: LaunchPlan): void {
  const families = plan.ports === "any" || plan.ports.length > 0 ? INTERNET_FAMILIES : [];
  const allowFamilies = families.flatMap((family) => ifEqual(family, ALLOW));
  const threadsOnly = [
    ...refuseAll(CALLS.fork),
    // A filter cannot read the flags of clone3, and libc falls back to clone.
    ...ifEqual(CLONE3, PRETEND_MISSING),
    ...ifEqual(CALLS.clone, LOAD_FIRST_ARGUMENT, ...ifBitSet(CLONE_THREAD, ALLOW), REFUSE),
  ];
  const rules = [
    LOAD_NUMBER,
    ...ifBitSet(X32_CALL_BIT, REFUSE),
    // A ring would make sockets without a system call.
    ...ifEqual(IO_URING_SETUP, PRETEND_MISSING),
    ...ifEqual(CALLS.socket, LOAD_FIRST_ARGUMENT, ...allowFamilies, REFUSE),
    // A planted link would mislead whichever unconfined program follows it later.
    ...refuseAll(CALLS.symlink),
    // Killing the group must reach every process.
    ...refuseAll(CALLS.leaveGroup),
    ...plan.subprocesses ? [] : threadsOnly,
    ALLOW,
  ];
  const program = [LOAD_ARCHITECTURE, ...ifEqual(CALLS.architecture, ...rules), REFUSE];

  const code = Uint32Array.from(
    program.flatMap(([operation, yes, no, operand]) => [operation | yes << 16 | no << 24, operand]),
  );
  const filter = BigUint64Array.of(BigInt(program.length), word(code));
  checked("seccomp", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter));
}
