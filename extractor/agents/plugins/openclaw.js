const PLUGIN = __PLUGIN__;
// OpenClaw gives added text to the model for one turn only, so it is sent again. Past these limits it starts afresh.
const MOST_CHARACTERS = 10000;
const FRESH_MS = 60 * 60 * 1000;

// By session: who was speaking, since when, and the texts. One gateway loads this module more than once.
const given = (globalThis[Symbol.for(`${PLUGIN.id}.given`)] ??= new Map());

/** Null for an agent that has another memory. */
function sessionOf(event, ctx, config) {
  const key = ctx.sessionKey ?? event.sessionKey ?? "";
  const agent = ctx.agentId ?? /^agent:([^:]+):/.exec(key)?.[1] ?? "main";
  if (!PLUGIN.agents.includes(agent)) return null;
  const origin = ctx.inputProvenance?.kind ?? "external_user";
  return {
    agent: "openclaw",
    agent_id: agent,
    session_id: ctx.sessionId ?? event.sessionId ?? key,
    session_key: key,
    transcript_path: event.sessionFile?.endsWith(".jsonl") ? event.sessionFile : undefined,
    cwd: ctx.workspaceDir,
    channel: ctx.channel ?? ctx.messageProvider,
    sender_id: ctx.senderId,
    is_group: mayBeGroup(key, ctx, config),
    trigger: origin === "external_user" ? ctx.trigger : origin,
  };
}

/** Where the settings let groups share a session with direct chats, only a chat with the sender's own id is direct. */
function mayBeGroup(key, ctx, config) {
  const scopes = [config?.session, ...(config?.bindings ?? []).map((binding) => binding.session)];
  const areShared = scopes.some((each) => each?.scope === "global" || each?.groupScope === "main");
  return /:(group|channel):/.test(key) || (areShared && Boolean(ctx.chatId) && ctx.chatId !== ctx.senderId);
}

/** A session may be shared, and what was recalled for one sender is not sent again with another's message. */
async function textsFor(session, prompt) {
  for (const [id, each] of given) if (Date.now() - each.since > FRESH_MS) given.delete(id);
  const speaker = JSON.stringify([session.channel, session.sender_id, session.is_group, session.trigger]);
  let held = given.get(session.session_id);
  if (held?.speaker !== speaker || held.texts.join("").length > MOST_CHARACTERS) {
    // Older versions name the sender only in the envelope around the prompt.
    const opening = await brief({ ...session, prompt }, "startup");
    held = { speaker, since: Date.now(), texts: opening ? [opening] : [] };
    if (opening) given.set(session.session_id, held);
  }
  const facts = await factsFor(session, prompt);
  if (facts) held.texts = [...held.texts.map((text) => withoutCorrected(text, facts)), facts];
  return held.texts;
}

/** A fact that has been replaced or forgotten is not sent again. */
function withoutCorrected(text, news) {
  const ids = [...news.matchAll(/^Correction: the fact with id (\w+),/gm)].map((match) => match[1]);
  const isCorrected = (line) => line.startsWith("- ") && ids.some((id) => line.includes(`, id ${id}`));
  return text.split("\n").filter((line) => !isCorrected(line)).join("\n");
}

export default {
  id: PLUGIN.id,
  name: "Dreaming Extractor",
  register(api) {
    const on = (name, act) =>
      api.on(name, (event, ctx) => {
        const session = sessionOf(event ?? {}, ctx ?? {}, api.config);
        return session ? act(session, event) : undefined;
      });

    on("before_prompt_build", async (session, event) => {
      const texts = await textsFor(session, event.currentUserMessage ?? event.prompt ?? "");
      // Older versions do keep the text, in the user's message.
      const history = texts.length ? JSON.stringify((event.messages ?? []).filter((each) => each.role === "user")) : "";
      const missing = texts.filter((text) => !history.includes(JSON.stringify(text).slice(1, -1)));
      return missing.length ? { prependContext: missing.join("\n\n") } : undefined;
    });
    on("agent_end", (session) => tell("Stop", session));
    on("before_compaction", (session) => {
      given.delete(session.session_id);
      return tell("PreCompact", session);
    });
    on("session_end", (session, event) => {
      given.delete(session.session_id);
      return event.reason === "compaction" ? undefined : tell("SessionEnd", session);
    });
  },
};
