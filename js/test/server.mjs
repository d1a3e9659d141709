import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const types = {
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
  ".html": "text/html",
};

/**
 * Serves folders by the first part of a path; the one named "" has the rest. The root is an empty page.
 * `missing` answers for a file that is not there.
 */
export async function serve(folders, { headers = {}, missing = (response) => response.writeHead(404).end() } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const [, first, ...rest] = pathname.split("/");
    try {
      const path = first && (first in folders ? join(folders[first], ...rest) : join(folders[""], pathname));
      const body = path && (await readFile(path));
      response.writeHead(200, { "Content-Type": types[extname(pathname)] ?? "text/html", ...headers }).end(body);
    } catch {
      missing(response);
    }
  }).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
