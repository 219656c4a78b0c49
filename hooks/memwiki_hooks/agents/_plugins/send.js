import { spawnSync } from "node:child_process";

/** One hook call, and what it printed. Synchronous, because agents exit without awaiting us. */
function send(event, payload) {
  const options = { input: JSON.stringify(payload), encoding: "utf8", timeout: 10_000 };
  return spawnSync(LAUNCHER, [AGENT, event], options).stdout || "";
}

/** A handler that cannot throw: the agent would show the error in place of a tool's result. */
function harmless(handler) {
  return async (...args) => {
    try {
      return await handler(...args);
    } catch {
      return undefined;
    }
  };
}

function textOf(blocks) {
  if (!Array.isArray(blocks)) return blocks ?? "";
  const typed = blocks.filter((block) => block.type === "text" && !block.synthetic);
  return typed.map((block) => block.text).join("\n");
}

function joined(...texts) {
  return texts.filter(Boolean).join("\n\n");
}
