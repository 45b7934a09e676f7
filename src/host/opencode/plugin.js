// Written by `orion-hook install`, which replaces it. `orion-hook uninstall` removes it.
// It starts orion-hook on opencode's events and passes the answers on. If orion-hook is missing,
// fails or takes too long, opencode goes on without it.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

const PROGRAM = __PROGRAM__;
const EVENTS = __EVENTS__;

// A project's copy of this file is committed, and names the program without a folder.
function findProgram() {
  const file = PROGRAM + (process.platform === "win32" ? ".exe" : "");
  const places = isAbsolute(PROGRAM) ? [] : __FOLDERS__.map((it) => join(homedir(), it, file));
  return places.find((it) => existsSync(it)) ?? PROGRAM;
}

// Resolves to the hook's answer, or to null. It never rejects.
function runHook({ hook, seconds }, payload) {
  return new Promise((resolve) => {
    const child = spawn(findProgram(), [hook, "--host", "opencode"], {
      env: { ...process.env, OPENCODE_PID: String(process.pid) },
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

// This file may be installed both for the user and in the project. In each folder, one copy serves.
const serving = (globalThis[Symbol.for("orion-hook")] ??= new Map());

// What both versions of opencode need, for one folder.
function connect(directory, showNotice) {
  // For each session that has run here: the context that its model has yet to get, and its fields.
  const sessions = new Map();
  // The hooks of events that opencode does not wait for.
  let background = Promise.resolve();

  async function fire(event, sessionID, fields = {}) {
    if (!serving.has(directory)) serving.set(directory, sessions);
    if (serving.get(directory) !== sessions) return;
    const { tools, hooks } = EVENTS[event];
    if (tools && !new RegExp(tools).test(fields.tool)) return;
    const { context, scripted } = sessions.get(sessionID) ?? {};
    const payload = { hook_event_name: event, session_id: sessionID, cwd: directory, scripted, ...fields };
    for (const answer of await Promise.all(hooks.map((hook) => runHook(hook, payload)))) {
      const { permissionDecisionReason, additionalContext } = answer?.hookSpecificOutput ?? {};
      // Only the answer to `tool.execute.before` has a reason. An error there stops the call.
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
      if (additionalContext) context?.push(additionalContext);
      if (answer?.systemMessage) showNotice(answer.systemMessage, sessionID);
    }
  }

  return {
    sessions,
    fire,
    async prompt(sessionID, parts, scripted) {
      await background;
      const known = sessions.get(sessionID);
      sessions.set(sessionID, { context: [], ...known, scripted: scripted ?? known?.scripted });
      // opencode has no event for a resume, so a session starts with its first prompt here.
      if (!known) await Promise.all([fire("session.start", sessionID), fire("subagent.start", sessionID)]);
      await fire("chat.message", sessionID, { parts });
    },
    fireLater(event, sessionID, fields) {
      if (!(event in EVENTS) || !sessions.has(sessionID)) return;
      background = background.then(() => fire(event, sessionID, fields));
    },
    async takeContext(sessionID, { keep } = {}) {
      await background;
      const context = sessions.get(sessionID)?.context ?? [];
      return (keep ? context : context.splice(0)).join("\n");
    },
    async close() {
      await background;
      if (serving.get(directory) === sessions) serving.delete(directory);
    },
  };
}

async function version1({ client, directory }) {
  const toast = async (message) => client.tui.showToast({ body: { message, variant: "info", duration: 10000 } });
  const showNotice = (message) => toast(message).catch(() => {});
  const { sessions, fire, prompt, fireLater, takeContext, close } = connect(directory, showNotice);
  // For each session, the first message that is undone.
  const undone = new Map();

  return {
    // opencode stores a command's template as if the person had typed it.
    "command.execute.before": async ({ command, arguments: typed }, { parts }) => {
      const part = parts.find((part) => part.type === "text");
      if (part) part.metadata = { ...part.metadata, orionHookTyped: `/${command} ${typed ?? ""}` };
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      await prompt(sessionID, parts.filter((part) => part.type !== "file"));
      const text = parts.length > 0 && (await takeContext(sessionID));
      if (!text) return;
      const id = `${parts.at(-1).id}z`; // parts are ordered by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": ({ sessionID, tool }, { args }) =>
      fire("tool.execute.before", sessionID, { tool, args }),

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (typeof result?.output !== "string") return; // an MCP tool's result has another form
      await fire("tool.execute.after", sessionID, { tool, args, result });
      const text = await takeContext(sessionID);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      // `/undo` has no event of its own. The end of a turn has the history read again.
      const { id, revert } = (type === "session.updated" && properties?.info) || {};
      if (sessions.has(id) && undone.get(id) !== revert?.messageID) {
        undone.set(id, revert?.messageID);
        if (revert) fireLater("session.idle", id);
      }
      fireLater(type, properties?.sessionID, { properties });
    },

    dispose: async () => {
      for (const sessionID of sessions.keys()) fireLater("dispose", sessionID);
      await close();
    },
  };
}

async function version2(ctx) {
  if (!ctx.session) return; // version 1 calls this too
  // For each session, what the person has yet to see.
  const notices = new Map();
  const showNotice = (notice, id) => notices.set(id, [...(notices.get(id) ?? []), notice]);
  const { fire, prompt, fireLater, takeContext, close } = connect(ctx.location.directory, showNotice);
  // For each session that is in a turn, what will go on in the background after it.
  const turns = new Map();
  // The event of a compaction's end may come only after the next request has been made.
  const compacted = new Set();

  // Adds a message. The model gets its text, and the person sees only its description.
  async function tell(sessionID) {
    const context = await takeContext(sessionID);
    const description = notices.get(sessionID)?.join("\n");
    notices.delete(sessionID);
    if (!context && !description) return;
    const text = context || "orion-hook showed the person a notice.";
    const message = { sessionID, text, description, metadata: { orionHook: true }, resume: false };
    await ctx.session.synthetic(message).catch(() => {});
  }

  await ctx.session.hook("prompt", async (event) => {
    const { sessionID, prompt: { text, files, agents } } = event;
    // `opencode run` lists files but no agents. So does an editor, whose server has another name.
    const scripted = Boolean(files && !agents && ctx.app.name !== "acp");
    event.metadata = { ...event.metadata, orionHookScripted: scripted };
    turns.set(sessionID, []);
    await prompt(sessionID, [{ type: "user", text, metadata: event.metadata }], scripted);
    await tell(sessionID);
  });

  await ctx.session.hook("compaction", ({ sessionID }) => void compacted.add(sessionID));

  // Before each request. A turn has no prompt if background work or a restart began it.
  await ctx.session.hook("context", async ({ sessionID, system }) => {
    if (!turns.has(sessionID)) {
      turns.set(sessionID, []);
      await prompt(sessionID, []);
    }
    if (compacted.delete(sessionID)) fireLater("session.compacted", sessionID);
    // A message that is added now would cause one more request, so it waits for a tool or a prompt.
    const text = await takeContext(sessionID, { keep: true });
    if (text) system.push({ type: "text", text });
  });

  await ctx.session.hook("experimental.idle", ({ sessionID, background }) => {
    if (turns.has(sessionID)) turns.set(sessionID, background);
  });

  await ctx.tool.hook("execute.before", ({ sessionID, tool, input }) =>
    fire("tool.execute.before", sessionID, { tool, args: input }),
  );

  await ctx.tool.hook("execute.after", async ({ sessionID, tool, input, result }) => {
    if (result) await fire("tool.execute.after", sessionID, { tool, args: input, result });
    await tell(sessionID);
  });

  function onEvent({ type, data: { sessionID, form, action, resources } = {} }) {
    if (/^session\.(execution\.(succeeded|failed|interrupted)|revert\.staged)$/.test(type)) {
      fireLater("session.idle", sessionID, { background: turns.get(sessionID) });
      turns.delete(sessionID);
    } else if (type === "session.compaction.failed") {
      compacted.delete(sessionID);
    } else if (type === "permission.asked") {
      const metadata = action === "shell" ? { command: resources.join("; ") } : {};
      fireLater(type, sessionID, { properties: { permission: action, patterns: resources, metadata } });
    } else if (type === "form.created") {
      const questions = [{ question: form.fields[0]?.description ?? form.title }];
      fireLater("question.asked", form.sessionID, { properties: { questions } });
    } else if (/^(permission\.replied|form\.(replied|cancelled))$/.test(type)) {
      fireLater("question.replied", sessionID);
    }
  }

  const stop = new AbortController();
  (async () => {
    for await (const event of ctx.event.subscribe({ signal: stop.signal })) onEvent(event);
  })().catch(() => {});
  // This also runs when plugins are loaded again, so it ends no session.
  return () => (stop.abort(), close());
}

// Version 2 refuses a second plugin with the same id.
const copies = (globalThis[Symbol.for("orion-hook.copies")] ??= []);
const file = import.meta.url.split("?")[0];
if (!copies.includes(file)) copies.push(file);
const id = "orion-hook" + (file === copies[0] ? "" : `-${copies.indexOf(file)}`);

export default { id, server: version1, setup: version2 };
