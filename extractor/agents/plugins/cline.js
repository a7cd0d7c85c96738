const WAIT_MS = 2500; // Cline gives a hook 3 seconds
const BRIEF = /<dreaming-memory>\n.*\n# Memory/;

let session = null;
let hasBegun = false;
const ready = []; // what came too late for one prompt goes with the next, as it is on record as given

function textOf(message) {
  const parts = Array.isArray(message?.content) ? message.content : [];
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

async function recall(messages) {
  if (!hasBegun) {
    hasBegun = true;
    const hasBrief = messages.some((message) => BRIEF.test(textOf(message)));
    ready.push(await brief(session, hasBrief ? "resume" : "startup"));
  }
  ready.push(await factsFor(session, textOf(messages.at(-1)).replace(/<\/?user_(input|command)\b[^>]*>/g, "")));
}

export default {
  name: "dreaming-extractor",
  manifest: { capabilities: ["hooks"] },
  setup(_api, ctx) {
    session = { agent: "cline", session_id: ctx.session?.sessionId, cwd: ctx.cwd ?? ctx.workspaceInfo?.rootPath };
  },
  hooks: {
    async beforeRun({ snapshot }) {
      if (!session || snapshot.parentAgentId || snapshot.messages.at(-1)?.role !== "user") return undefined;
      await Promise.race([recall(snapshot.messages), new Promise((resolve) => setTimeout(resolve, WAIT_MS).unref())]);
      const appendContext = ready.splice(0).filter(Boolean).join("\n\n");
      return appendContext ? { appendContext } : undefined;
    },
    afterRun: ({ snapshot }) => (session && !snapshot.parentAgentId ? tell("Stop", session) : undefined),
  },
};
