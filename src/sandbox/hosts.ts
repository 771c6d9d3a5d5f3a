import * as z from "zod";

const HOST_AND_PORT = /^((?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])(?::(\d{1,5}))?$/i;

/** `host`, `host:port` or `*.domain`. Nothing else can reach the flag that these are joined into. */
export const hostSchema = z.string().trim().toLowerCase().refine(isHost, {
  error: ({ input }) =>
    `${JSON.stringify(input)} is not a host; write it like "example.com" or "127.0.0.1:8080"`,
});

function isHost(text: string): boolean {
  const [, name, port = "1"] = HOST_AND_PORT.exec(text) ?? [];
  // To Deno, 0.0.0.0 may mean every address, and "unix:80" is the socket file 80.
  const special = ["unix", "vsock", "0.0.0.0", "[::]"];
  return name !== undefined && text.length <= 260 && !special.includes(name) &&
    Number(port) >= 1 && Number(port) <= 65535;
}

/** The TCP ports that `hosts` need. A host without a port needs them all. */
export function portsOf(hosts: string[]): number[] | "any" {
  const ports = hosts.map((host) => HOST_AND_PORT.exec(host)?.[2]);
  return ports.includes(undefined) ? "any" : [...new Set(ports.map(Number))];
}

/** Whether `allowed` already covers `host`, so that nobody need be asked. */
export function coversHost(allowed: string[], host: string): boolean {
  return allowed.includes(host) || allowed.includes(host.replace(/:\d+$/, ""));
}
