// What must not compile. It is never run.

import type { Client } from "mecs-web";
import { Controls, Position, Purse, Said, Say } from "./meadow.g.js";
import { Hidden } from "./shapes.g.js";

export function misuse(client: Client): void {
  // @ts-expect-error It is not replicated.
  client.scene.entities(Hidden);
  // @ts-expect-error An input that is not replicated cannot be read.
  client.scene.get(Controls, 1n);
  // @ts-expect-error It is no input.
  client.setInput(Position, Position.create());
  // @ts-expect-error It goes to clients.
  client.send(Said, Said.create());
  // @ts-expect-error It goes to the server.
  client.scene.messages(Say);
  // @ts-expect-error A field is missing.
  client.setInput(Controls, { throw: true });
  // @ts-expect-error 64 bits are a bigint.
  Purse.create({ coins: 1 });
}
