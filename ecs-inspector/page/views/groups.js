// What a context keeps up to date: groups, collectors, indices, packs and messages.

import { live } from "../api.js";
import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { link } from "../state.js";
import { badge, card, contextPicker, currentContext, entityLink, problem, table } from "../widgets.js";

/** @import { Context, Status } from "../protocol.js" */

/** @param {number} context @param {{first: string[], entities: number, bytes: number}} holder */
function contents(context, holder) {
  const { first, entities } = holder;
  return [
    h(
      "td.clip.optional",
      null,
      h(
        "div.ids",
        null,
        first.map((id) => entityLink({ context, id })),
        entities > first.length && h("span.dim", null, "…"),
      ),
    ),
    h("td.number", null, count(entities)),
    h("td.number.dim", null, bytes(holder.bytes)),
  ];
}

/** @param {number} context @param {Context} description */
function cards(context, { groups, collectors, indices, packs, messages }) {
  /** @type {[string, string?][]} */
  const sizes = [
    ["Entities", "number"],
    ["Memory", "number"],
  ];
  return [
    card(
      "Groups",
      "the entities that match, kept up to date",
      table(
        [["Matcher"], ["First members", "members optional"], ...sizes],
        groups.map((group) => h("tr", null, h("td", null, h("code", null, group.matcher)), contents(context, group))),
        "This context has no groups.",
      ),
    ),
    card(
      "Collectors",
      "what has triggered, and waits to be handled",
      table(
        [["Trigger"], ["First waiting", "members optional"], ...sizes],
        collectors.map((each) =>
          h(
            "tr",
            null,
            h("td", null, h("code", null, each.trigger), !each.active && badge("inactive", "warning")),
            contents(context, each),
          ),
        ),
        "This context has no collectors.",
      ),
    ),
    card(
      "Indices",
      "entities by key",
      table(
        [["Index"], ["Keys", "number"], ...sizes],
        indices.map((index) =>
          h(
            "tr",
            null,
            h(
              "td",
              null,
              index.searchable
                ? h("a.name", { href: link("entities", { context, by: index.name }) }, index.name)
                : h("code", null, index.name),
              badge(index.kind),
            ),
            h("td.number", null, count(index.keys)),
            h("td.number", null, count(index.entities)),
            h("td.number.dim", null, bytes(index.bytes)),
          ),
        ),
        "This context has no indices.",
      ),
    ),
    card(
      "Packs",
      "pools kept in the same order",
      table(
        [["Components"], ["Entities", "number"]],
        packs.map((pack) =>
          h("tr", null, h("td", null, h("code", null, pack.components)), h("td.number", null, count(pack.entities))),
        ),
        "This context has no packs.",
      ),
    ),
    card(
      "Messages",
      "by type, and how many wait",
      table(
        [
          ["Type"],
          ["Sent", "number"],
          ["Readers", "number wide"],
          ["Unread", "number"],
          ["Subscribers", "number wide"],
          ["Queued", "number"],
        ],
        messages.map(({ name, sent, readers, unread, subscribers, undelivered }) =>
          h(
            "tr",
            null,
            h("td", null, h("code", null, name)),
            h("td.number", null, count(sent)),
            h("td.number.dim.wide", null, count(readers)),
            h("td.number", null, count(unread)),
            h("td.number.dim.wide", null, count(subscribers)),
            h("td.number", null, count(undelivered)),
          ),
        ),
        "No type of message has a reader or a subscriber.",
      ),
    ),
  ];
}

/** @param {Status} status */
export function groupsView(status) {
  const context = currentContext(status);
  const { data, error } = live({ op: "context", context }, context);
  return [
    h("div.toolbar", null, contextPicker(status)),
    h("div.cards", null, problem(error), data && cards(context, data)),
  ];
}
