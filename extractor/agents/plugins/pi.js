const MESSAGE_TYPE = "dreaming-memory";

function sessionOf(ctx) {
  const manager = ctx.sessionManager;
  return { agent: "pi", session_id: manager.getSessionId(), transcript_path: manager.getSessionFile(), cwd: ctx.cwd };
}

/** Whether a message of ours is on this branch, with no summary in its place. */
function hasBrief(ctx) {
  const isOurs = (entry) => entry.customType === MESSAGE_TYPE;
  const last = ctx.sessionManager.getBranch().findLast((entry) => isOurs(entry) || entry.type === "compaction");
  return Boolean(last && isOurs(last));
}

export default function (pi) {
  let source = null; // why the next prompt needs a brief, if it does

  pi.on("session_start", (_event, ctx) => void (source = hasBrief(ctx) ? "resume" : "startup"));
  pi.on("session_compact", () => void (source = "compact"));
  pi.on("session_tree", () => void (source = "startup")); // another branch lacks what this one was given

  pi.on("before_agent_start", async (event, ctx) => {
    if (event.messageType === "custom") return undefined; // an extension's, not the user's
    const session = sessionOf(ctx);
    const opening = source ? await brief(session, source) : "";
    source = null;
    const content = [opening, await factsFor(session, event.prompt)].filter(Boolean).join("\n\n");
    return content ? { message: { customType: MESSAGE_TYPE, content, display: false } } : undefined;
  });

  pi.on("agent_end", (_event, ctx) => tell("Stop", sessionOf(ctx)));
  pi.on("session_before_compact", (_event, ctx) => tell("PreCompact", sessionOf(ctx)));
  pi.on("session_shutdown", (event, ctx) => (event.reason === "reload" ? undefined : tell("SessionEnd", sessionOf(ctx))));
}
