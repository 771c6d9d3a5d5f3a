/** An HTTP server on a free loopback port. */
export function serve(handle: (request: Request) => Response | Promise<Response>) {
  const stop = new AbortController();
  const paths: string[] = [];
  const options = { hostname: "127.0.0.1", port: 0, onListen() {}, signal: stop.signal };
  const server = Deno.serve(options, (request) => {
    paths.push(new URL(request.url).pathname);
    return handle(request);
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return {
    host,
    port: server.addr.port,
    url: `http://${host}`,
    /** The path of every request so far. */
    paths,
    async [Symbol.asyncDispose]() {
      stop.abort();
      await server.finished;
    },
  };
}
