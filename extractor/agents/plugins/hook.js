// Written by `extractor init`, which also updates and removes it. Changes made here are lost.
import { spawn } from "node:child_process";

const COMMAND = __COMMAND__;
const PATIENCE_MS = 6000;

/** Starts `extractor hook`. Null if it cannot be started: the memory must never fail a prompt. */
function start(event, options, whenSent) {
  try {
    const child = spawn(COMMAND[0], COMMAND.slice(1), { windowsHide: true, ...options });
    child.on("error", () => {});
    child.stdin.on("error", () => {}).on("close", () => whenSent?.());
    child.stdin.end(JSON.stringify(event));
    return child;
  } catch {
    return null;
  }
}

/** What the hook prints. Empty if it fails or is late. */
function ask(event) {
  return new Promise((resolve) => {
    const child = start(event, { stdio: ["pipe", "pipe", "ignore"] });
    if (!child) return resolve("");
    let text = "";
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      resolve("");
    }, PATIENCE_MS);
    child.stdout.setEncoding("utf8").on("data", (piece) => (text += piece));
    child.on("close", (code) => {
      clearTimeout(timer);
      resolve(code === 0 ? text.trim() : "");
    });
  });
}

/** For an event with no answer. It waits only until the event is handed over, and the hook outlives the agent. */
function tell(name, session) {
  return new Promise((resolve) => {
    const options = { stdio: ["pipe", "ignore", "ignore"], detached: true };
    const child = start({ ...session, hook_event_name: name }, options, resolve);
    if (!child) return resolve();
    child.unref();
    setTimeout(resolve, PATIENCE_MS).unref();
  });
}

/** `source` is "startup", "compact", or "resume" for a session that still has its brief. */
function brief(session, source) {
  return ask({ ...session, hook_event_name: "SessionStart", source });
}

async function factsFor(session, prompt) {
  const answer = await ask({ ...session, hook_event_name: "UserPromptSubmit", prompt });
  try {
    return String(JSON.parse(answer).hookSpecificOutput.additionalContext ?? "");
  } catch {
    return "";
  }
}
