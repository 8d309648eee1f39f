// A real OpenID provider on loopback, whose pages take any login with any password. As a program, it
// serves the client `native` for `.ci/dotnet`, and prints its address.

import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import Provider from "oidc-provider";

/** It listens first, since the platform and the provider each need the other's address. `register` names the client. */
export async function openIdProvider() {
  const server = createServer((_, response) => {
    // Its pages would fetch a font from the internet.
    response.setHeader("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const register = (client) => {
    const provider = new Provider(issuer, { clients: [client], pkce: { required: () => true } });
    server.on("request", provider.callback());
  };
  return { issuer, register, close: () => server.close().closeAllConnections() };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { issuer, register } = await openIdProvider();
  // A native client has no secret, and may come back to any port of loopback.
  register({
    client_id: "native",
    application_type: "native",
    token_endpoint_auth_method: "none",
    redirect_uris: ["http://127.0.0.1/v1/providers/acme/callback"],
  });
  console.log(issuer);
}
