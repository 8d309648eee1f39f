// The messages of the tick that led to the cursor.

import { Feed } from "./ask.js";
import { commas, filters, messageFields, notice, sender, systemLink, table, toggle, waiting } from "./cells.js";
import { h } from "./dom.js";
import { count, counted } from "./format.js";
import { cursor, known, selectedEntity, state } from "./state.js";

/** @import { Message } from "./answers.js" */

const feed = new Feed("messages");

export function messagesView() {
  if (known.status.kind !== "replay" && known.status.kind !== "match") {
    return [h("section.pane", {}, notice("No tick has run", "A replay or a running match has messages to show."))];
  }
  const entity = state.about ? selectedEntity() : null;
  const { answer } = feed.want({ tick: cursor(), name: state.message || null, entity });
  const isFirst = cursor() === known.status.start;
  const toolbar = h(
    "div.toolbar",
    {},
    h("h3", {}, isFirst ? "The start" : `Tick ${count((answer?.tick ?? cursor()) - 1)}`),
    h(
      "span.dim.grow",
      {},
      answer?.only_inputs ? "A file has only what players and the host sent." : "In the order sent.",
    ),
    selectedEntity() && toggle(`Only about ${state.selected}`, "about"),
  );
  const body = !answer
    ? waiting(feed)
    : answer.count === 0
      ? notice("No messages", isFirst ? "No tick has run yet." : "This tick had none to show. Step with ← and →.")
      : h(
          "div.scroll",
          {},
          table(["Message", "From", "To", "Fields"], answer.messages.map(row)),
          answer.count > answer.messages.length &&
            h(
              "p.more",
              {},
              `And ${counted(answer.count - answer.messages.length, "more", "more")}. Choose a type or an entity.`,
            ),
        );
  return [filters("Types", "message", answer?.types ?? []), h("section.pane", {}, toolbar, body)];
}

/** @param {Message} message */
function row(message) {
  const receivers = [...(message.receivers ?? []).map(systemLink), ...(message.clients ? [message.clients] : [])];
  return h(
    "tr",
    {},
    h("td.plain.strong", {}, message.name),
    h("td.plain", {}, sender(message)),
    h("td.plain", {}, commas(receivers)),
    h("td.wide", {}, messageFields(message)),
  );
}
