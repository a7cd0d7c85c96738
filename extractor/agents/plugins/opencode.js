export const DreamingExtractor = async ({ client, directory }) => {
  const loadedAt = Date.now();
  const sessions = new Map(); // by id: the session, and why its next prompt needs a brief. Null for a subagent's

  async function find(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } }).catch(() => ({}));
      if (!data) return null;
      const session = { agent: "opencode", session_id: id, cwd: data.directory ?? directory };
      const isNew = data.time.created > loadedAt - 60_000; // a new one may be made just before plugins load
      sessions.set(id, data.parentID ? null : { session, source: isNew ? "startup" : "resume" });
    }
    return sessions.get(id);
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const known = typed.length ? await find(sessionID) : null;
      if (!known) return;
      const opening = known.source ? await brief(known.session, known.source) : "";
      known.source = null;
      const facts = await factsFor(known.session, typed.map((part) => part.text).join("\n"));
      const text = [opening, facts].filter(Boolean).join("\n\n");
      // Parts are kept in the order of their ids. A synthetic one is sent to the model, and not shown.
      if (text) parts.push({ id: `${parts.at(-1).id}m`, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      const known = await find(sessionID);
      if (!known) return;
      known.source = "compact";
      await tell("PreCompact", known.session);
    },

    event: async ({ event }) => {
      const known = event.type === "session.idle" && sessions.get(event.properties.sessionID);
      if (known) await tell("Stop", known.session);
    },
  };
};
