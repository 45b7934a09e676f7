// Written by `orion-hook install`, which replaces it. `orion-hook uninstall` removes it.
// It starts orion-hook on opencode's events and passes the answers on. If orion-hook is missing,
// fails or takes too long, opencode goes on without it.
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

// A project's copy of this file is committed, and names the program without a folder.
const PATH = [process.env.PATH, ...__FOLDERS__.map((it) => join(homedir(), it))].join(delimiter);
const PROGRAM = __PROGRAM__;
const EVENTS = __EVENTS__;

// Resolves to the hook's answer, or to null. It never rejects.
function runHook({ hook, seconds }, payload) {
  return new Promise((resolve) => {
    const child = spawn(PROGRAM, [hook, "--host", "opencode"], {
      env: { ...process.env, PATH, OPENCODE_PID: String(process.pid) },
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    });
    let answer = "";
    const finish = () => {
      clearTimeout(timer);
      resolve(answer);
    };
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      finish();
    }, seconds * 1000);
    child.on("error", finish).on("close", finish);
    child.stdout.setEncoding("utf8").on("data", (text) => (answer += text));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => null);
}

export const OrionHook = async ({ client, directory }) => {
  // This file may be installed both for the user and in the project. The first one serves.
  const serving = (globalThis[Symbol.for("orion-hook")] ??= new Map());
  if (!serving.has(directory)) serving.set(directory, import.meta.url);
  if (serving.get(directory) !== import.meta.url) return {};

  // For each session that was prompted here, the context that its model has yet to get.
  const sessions = new Map();
  // For each session, the first message that is undone.
  const undone = new Map();
  // The hooks of events that opencode does not wait for.
  let background = Promise.resolve();

  async function fire(event, sessionID, fields = {}) {
    const { tools, hooks } = EVENTS[event];
    if (tools && !new RegExp(tools).test(fields.tool)) return;
    const payload = { hook_event_name: event, session_id: sessionID, cwd: directory, ...fields };
    for (const answer of await Promise.all(hooks.map((hook) => runHook(hook, payload)))) {
      // Only the answer to `tool.execute.before` has a reason. An error there stops the call.
      const refusal = answer?.hookSpecificOutput?.permissionDecisionReason;
      if (refusal) throw new Error(refusal);
      const context = answer?.hookSpecificOutput?.additionalContext;
      if (context) sessions.get(sessionID)?.push(context);
      if (answer?.systemMessage) showNotice(answer.systemMessage).catch(() => {});
    }
  }

  async function showNotice(message) {
    await client.tui.showToast({ body: { message, variant: "info", duration: 10000 } });
  }

  const takeContext = (sessionID) => sessions.get(sessionID)?.splice(0).join("\n");

  return {
    // opencode stores a command's template as if the person had typed it.
    "command.execute.before": async ({ command, arguments: typed }, { parts }) => {
      const part = parts.find((part) => part.type === "text");
      if (part) part.metadata = { ...part.metadata, orionHookTyped: `/${command} ${typed ?? ""}` };
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      await background;
      // opencode has no event for a resume, so a session starts with its first prompt here.
      if (!sessions.has(sessionID)) {
        sessions.set(sessionID, []);
        await Promise.all([fire("session.start", sessionID), fire("subagent.start", sessionID)]);
      }
      await fire("chat.message", sessionID, { parts: parts.filter((part) => part.type !== "file") });
      const text = parts.length > 0 && takeContext(sessionID);
      if (!text) return;
      const id = `${parts.at(-1).id}z`; // parts are ordered by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": ({ sessionID, tool }, { args }) =>
      fire("tool.execute.before", sessionID, { tool, args }),

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (typeof result?.output !== "string") return; // an MCP tool's result has another form
      await fire("tool.execute.after", sessionID, { tool, args, result });
      await background;
      const text = takeContext(sessionID);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      // `/undo` has no event of its own. The end of a turn has the history read again.
      const { id, revert } = (type === "session.updated" && properties?.info) || {};
      if (sessions.has(id) && undone.get(id) !== revert?.messageID) {
        undone.set(id, revert?.messageID);
        if (revert) background = background.then(() => fire("session.idle", id));
      }
      if (!(type in EVENTS) || !sessions.has(properties?.sessionID)) return;
      background = background.then(() => fire(type, properties.sessionID, { properties }));
    },

    dispose: async () => {
      await background;
      await Promise.all([...sessions.keys()].map((sessionID) => fire("dispose", sessionID)));
    },
  };
};
