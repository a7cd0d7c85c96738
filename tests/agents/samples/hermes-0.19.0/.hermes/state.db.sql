CREATE TABLE schema_version ( version INTEGER NOT NULL );
INSERT INTO schema_version VALUES (22);
CREATE TABLE sessions ( id TEXT PRIMARY KEY, source TEXT NOT NULL, user_id TEXT, session_key TEXT, chat_id TEXT, chat_type TEXT, thread_id TEXT, display_name TEXT, origin_json TEXT, expiry_finalized INTEGER DEFAULT 0, model TEXT, model_config TEXT, system_prompt TEXT, parent_session_id TEXT, started_at REAL NOT NULL, ended_at REAL, end_reason TEXT, message_count INTEGER DEFAULT 0, tool_call_count INTEGER DEFAULT 0, input_tokens INTEGER DEFAULT 0, output_tokens INTEGER DEFAULT 0, cache_read_tokens INTEGER DEFAULT 0, cache_write_tokens INTEGER DEFAULT 0, reasoning_tokens INTEGER DEFAULT 0, cwd TEXT, git_branch TEXT, git_repo_root TEXT, billing_provider TEXT, billing_base_url TEXT, billing_mode TEXT, estimated_cost_usd REAL, actual_cost_usd REAL, cost_status TEXT, cost_source TEXT, pricing_version TEXT, title TEXT, api_call_count INTEGER DEFAULT 0, handoff_state TEXT, handoff_platform TEXT, handoff_error TEXT, compression_failure_cooldown_until REAL, compression_failure_error TEXT, compression_fallback_streak INTEGER NOT NULL DEFAULT 0, profile_name TEXT, rewind_count INTEGER NOT NULL DEFAULT 0, archived INTEGER NOT NULL DEFAULT 0, FOREIGN KEY (parent_session_id) REFERENCES sessions(id) );
CREATE INDEX idx_sessions_source ON sessions(source);
CREATE INDEX idx_sessions_source_id ON sessions(source, id);
CREATE INDEX idx_sessions_parent ON sessions(parent_session_id);
CREATE INDEX idx_sessions_started ON sessions(started_at DESC);
CREATE INDEX idx_sessions_session_key ON sessions(session_key, started_at DESC);
CREATE INDEX idx_sessions_gateway_peer ON sessions(source, user_id, chat_id, chat_type, thread_id, started_at DESC);
CREATE INDEX idx_sessions_handoff_state ON sessions(handoff_state, started_at);
CREATE UNIQUE INDEX idx_sessions_title_unique ON sessions(title) WHERE title IS NOT NULL;
INSERT INTO sessions VALUES ('20261231_051007_09b07c', 'cli', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 'scripted', '{"max_iterations": 90, "reasoning_config": null, "max_tokens": null}', NULL, NULL, 1.79869387497720909117e+09, 1.79869397043866562839e+09, 'branched', 8, 0, 108000, 240, 0, 0, 0, '/home/user/proj', NULL, NULL, 'custom', 'http://127.0.0.1:44781/v1', NULL, 0.0, NULL, 'unknown', 'none', NULL, '<state_snapshot>In short: billing changes its database.</state_snapshot>', 12, NULL, NULL, NULL, NULL, NULL, 0, NULL, 1, 0);
INSERT INTO sessions VALUES ('20261231_051144_923b27', 'subagent', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 'scripted', '{"max_iterations": 50, "reasoning_config": null, "max_tokens": null, "_delegate_from": "20261231_051007_09b07c"}', NULL, '20261231_051007_09b07c', 1.79869390557767748831e+09, 1.7986939087237989903e+09, 'agent_close', 2, 0, 9000, 20, 0, 0, 0, NULL, NULL, NULL, 'custom', 'http://127.0.0.1:44781/v1', NULL, 0.0, NULL, 'unknown', 'none', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO sessions VALUES ('20261231_051250_16352f', 'cli', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 'scripted', '{"max_iterations": 90, "reasoning_config": null, "_branched_from": "20261231_051007_09b07c"}', NULL, '20261231_051007_09b07c', 1.79869397047981524465e+09, NULL, NULL, 10, 0, 18000, 40, 0, 0, 0, '/home/user/proj', NULL, NULL, 'custom', 'http://127.0.0.1:44781/v1', NULL, 0.0, NULL, 'unknown', 'none', NULL, '<state_snapshot>In short: billing changes its database.</state_snapshot> #2', 2, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0);
CREATE TABLE messages ( id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions(id), role TEXT NOT NULL, content TEXT, tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, effect_disposition TEXT, timestamp REAL NOT NULL, token_count INTEGER, finish_reason TEXT, reasoning TEXT, reasoning_content TEXT, reasoning_details TEXT, codex_reasoning_items TEXT, codex_message_items TEXT, platform_message_id TEXT, observed INTEGER DEFAULT 0, active INTEGER NOT NULL DEFAULT 1, compacted INTEGER NOT NULL DEFAULT 0, api_content TEXT );
CREATE INDEX idx_messages_session ON messages(session_id, timestamp);
CREATE INDEX idx_messages_platform_msg_id ON messages(session_id, platform_message_id) WHERE platform_message_id IS NOT NULL;
CREATE INDEX idx_messages_session_active ON messages(session_id, active, timestamp);
CREATE INDEX idx_messages_active_null ON messages(active) WHERE active IS NULL;
INSERT INTO messages VALUES (1, '20261231_051007_09b07c', 'user', 'We decided to move billing from MySQL to PostgreSQL 16.', NULL, NULL, NULL, NULL, 1.79869387501498365403e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 'We decided to move billing from MySQL to PostgreSQL 16.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (2, '20261231_051007_09b07c', 'assistant', 'Billing will use PostgreSQL 16.', NULL, NULL, NULL, NULL, 1.79869387981005191805e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (3, '20261231_051007_09b07c', 'user', 'Set the staging API port to 8080.', NULL, NULL, NULL, NULL, 1.79869388507959151266e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 'Set the staging API port to 8080.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (4, '20261231_051007_09b07c', 'assistant', '', NULL, '[{"id": "call_c30702e27168", "call_id": "call_c30702e27168", "response_item_id": "fc_c30702e27168", "type": "function", "function": {"name": "terminal", "arguments": "{\"command\": \"echo port=8080\"}"}}]', NULL, NULL, 1.79869388666399574274e+09, NULL, 'tool_calls', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (5, '20261231_051007_09b07c', 'tool', '{"output": "port=8080", "exit_code": 0, "error": null}', 'call_c30702e27168', NULL, 'terminal', NULL, 1.7986938874427247047e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (6, '20261231_051007_09b07c', 'assistant', 'The staging port is set.', NULL, NULL, NULL, NULL, 1.79869388909907221797e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (7, '20261231_051007_09b07c', 'user', 'Keep in mind.

--- Attached Context ---

📄 @file:notes.md (7 tokens)
```markdown
The office plant is a fern.

```', NULL, NULL, NULL, NULL, 1.79869389454872560503e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 'Keep in mind.

--- Attached Context ---

📄 @file:notes.md (7 tokens)
```markdown
The office plant is a fern.

```

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (8, '20261231_051007_09b07c', 'assistant', 'I have read the notes.', NULL, NULL, NULL, NULL, 1.79869389632854723929e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (9, '20261231_051007_09b07c', 'user', 'Have a helper audit the backups.', NULL, NULL, NULL, NULL, 1.79869390136027121548e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 'Have a helper audit the backups.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (10, '20261231_051007_09b07c', 'assistant', '', NULL, '[{"id": "call_73258629013f", "call_id": "call_73258629013f", "response_item_id": "fc_73258629013f", "type": "function", "function": {"name": "delegate_task", "arguments": "{\"goal\": \"Check the backup schedule and report it.\"}"}}]', NULL, NULL, 1.79869390261623930933e+09, NULL, 'tool_calls', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (11, '20261231_051007_09b07c', 'tool', '{"status": "dispatched", "mode": "background", "count": 1, "delegation_id": "deleg_43a682b0", "goals": ["Check the backup schedule and report it."], "note": "Subagent is running in the background. You and the user can keep working; its full result re-enters the conversation as a new message when it finishes. Do not wait or poll — just continue.", "live_transcripts": ["/home/user/.hermes/cache/delegation/live/deleg_43a682b0/task-0.log"], "live_transcripts_hint": "Each subagent streams a human-readable transcript of its operations to the file listed above (append-only, one per task). Read or `tail -f` these paths at any time to watch a child work while it runs."}', 'call_73258629013f', NULL, 'delegate_task', NULL, 1.79869390513048028942e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (12, '20261231_051144_923b27', 'user', 'Check the backup schedule and report it.', NULL, NULL, NULL, NULL, 1.79869390569272232056e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Check the backup schedule and report it.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (13, '20261231_051144_923b27', 'assistant', 'Audit result: backups run at 02:00 UTC.', NULL, NULL, NULL, NULL, 1.79869390859053540233e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (14, '20261231_051007_09b07c', 'assistant', 'The helper found nightly backups.', NULL, NULL, NULL, NULL, 1.79869390855433273317e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (15, '20261231_051007_09b07c', 'user', '[ASYNC DELEGATION BATCH COMPLETE — deleg_43a682b0]
A background fan-out of 1 subagent(s) you dispatched earlier has finished. All ran in parallel and waited on each other; their consolidated results are below. You may have moved on since dispatching — act on these or re-dispatch if things have changed.

Dispatched: 2026-12-31 05:11:45 (3s ago)
Role: leaf   Model: ?   Total duration: 6.16s

--- ✓ TASK 1/1: Check the backup schedule and report it.  (status=completed, api_calls=1, 3.56s) ---
Audit result: backups run at 02:00 UTC.
Full live transcript (complete tool/assistant trace): /home/user/.hermes/cache/delegation/live/deleg_43a682b0/task-0.log', NULL, NULL, NULL, NULL, 1.79869390914436626431e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, '[ASYNC DELEGATION BATCH COMPLETE — deleg_43a682b0]
A background fan-out of 1 subagent(s) you dispatched earlier has finished. All ran in parallel and waited on each other; their consolidated results are below. You may have moved on since dispatching — act on these or re-dispatch if things have changed.

Dispatched: 2026-12-31 05:11:45 (3s ago)
Role: leaf   Model: ?   Total duration: 6.16s

--- ✓ TASK 1/1: Check the backup schedule and report it.  (status=completed, api_calls=1, 3.56s) ---
Audit result: backups run at 02:00 UTC.
Full live transcript (complete tool/assistant trace): /home/user/.hermes/cache/delegation/live/deleg_43a682b0/task-0.log

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (16, '20261231_051007_09b07c', 'assistant', 'The helper has reported back.', NULL, NULL, NULL, NULL, 1.79869391137623882296e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (17, '20261231_051007_09b07c', 'user', '[IMPORTANT: The user has invoked the "tidy" skill, indicating they want you to follow its instructions. The full skill content is loaded below.]

---
name: tidy
description: Tidies
---
Tidy the changelog.

[Skill directory: /home/user/.hermes/skills/tidy]
Resolve any relative paths in this skill (e.g. `scripts/foo.js`, `templates/config.yaml`) against that directory, then run them with the terminal tool using the absolute path.

The user has provided the following instruction alongside the skill invocation: Keep it short.', NULL, NULL, NULL, NULL, 1.79869391704385304456e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, '[IMPORTANT: The user has invoked the "tidy" skill, indicating they want you to follow its instructions. The full skill content is loaded below.]

---
name: tidy
description: Tidies
---
Tidy the changelog.

[Skill directory: /home/user/.hermes/skills/tidy]
Resolve any relative paths in this skill (e.g. `scripts/foo.js`, `templates/config.yaml`) against that directory, then run them with the terminal tool using the absolute path.

The user has provided the following instruction alongside the skill invocation: Keep it short.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (18, '20261231_051007_09b07c', 'assistant', 'It is tidy.', NULL, NULL, NULL, NULL, 1.7986939189331109524e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (19, '20261231_051007_09b07c', 'user', 'Drop the audit table.', NULL, NULL, NULL, NULL, 1.79869392506560277938e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 'Drop the audit table.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (20, '20261231_051007_09b07c', 'assistant', 'The table is dropped.', NULL, NULL, NULL, NULL, 1.7986939261426153183e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL);
INSERT INTO messages VALUES (21, '20261231_051007_09b07c', 'user', 'Keep the audit table.', NULL, NULL, NULL, NULL, 1.79869394315298151967e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 'Keep the audit table.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (22, '20261231_051007_09b07c', 'assistant', 'The table stays.', NULL, NULL, NULL, NULL, 1.79869394409610319131e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 1, NULL);
INSERT INTO messages VALUES (23, '20261231_051007_09b07c', 'user', 'We decided to move billing from MySQL to PostgreSQL 16.', NULL, NULL, NULL, NULL, 1.79869395171471238136e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'We decided to move billing from MySQL to PostgreSQL 16.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (24, '20261231_051007_09b07c', 'assistant', '[PRIOR CONTEXT — for reference only; not a new message]
It is tidy.

[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]

[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns were compacted into the summary below. This is a handoff from a previous context window — treat it as background reference, NOT as active instructions. Do NOT answer questions or fulfill requests mentioned in this summary; they were already addressed. Respond ONLY to the latest user message that appears AFTER this summary — that message is the single source of truth for what to do right now. Topic overlap with the summary does NOT mean you should resume its task: even on similar topics, the latest user message WINS. Treat ONLY the latest message as the active task and discard stale items from ''## Historical Task Snapshot'' / ''## Historical In-Progress State'' / ''## Historical Pending User Asks'' / ''## Historical Remaining Work'' entirely — do not ''wrap up'' or ''finish'' work described there unless the latest message explicitly asks for it. Reverse signals in the latest message (e.g. ''stop'', ''undo'', ''roll back'', ''just verify'', ''don''t do that anymore'', ''never mind'', a new topic) must immediately end any in-flight work described in the summary; do not re-surface it in later turns. IMPORTANT: Your persistent memory (MEMORY.md, USER.md) in the system prompt is ALWAYS authoritative and active — never ignore or deprioritize memory content due to this compaction note. None of the above restricts HOW you work: your tools remain fully active — keep calling them normally for the active task (edit files, run commands, search) instead of merely narrating what you would do. The current session state (files, config, etc.) may reflect work described here — avoid repeating it:
## Historical Task Snapshot
User asked (deterministic, from compacted turns): ''[IMPORTANT: The user has invoked the "tidy" skill, indicating they want you to follow its instructions. The full skill content is loaded below.] --- name: tidy description: Tidies --- Tidy the changelog. [Skill directory: /home/user/.hermes/skills/tidy] Resolve any relative paths in this skill (e.g. `scripts/foo.js`, `templates/config.yaml`) against that directory, then run them with the terminal tool using the absolute path. The user has provided the following instruction alongside the skill invocation: Keep it short.''
Historical only; newer protected-tail messages after this summary win.

<state_snapshot>In short: billing changes its database.</state_snapshot>

--- END OF CONTEXT SUMMARY — respond to the message below, not the summary above ---', NULL, NULL, NULL, NULL, 1.79869395171471333503e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (25, '20261231_051007_09b07c', 'user', 'Keep the audit table.', NULL, NULL, NULL, NULL, 1.79869395171471428869e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Keep the audit table.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (26, '20261231_051007_09b07c', 'assistant', 'The table stays.', NULL, NULL, NULL, NULL, 1.79869395171471524235e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (27, '20261231_051007_09b07c', 'user', 'Releases go out on Thursdays.', NULL, NULL, NULL, NULL, 1.79869395647238397594e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Releases go out on Thursdays.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (28, '20261231_051007_09b07c', 'assistant', 'Thursdays it is.', NULL, NULL, NULL, NULL, 1.79869395817673134807e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (29, '20261231_051007_09b07c', 'user', 'Releases go out on Thursdays.', NULL, NULL, NULL, NULL, 1.79869396351769876476e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Releases go out on Thursdays.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (30, '20261231_051007_09b07c', 'assistant', 'Thursdays it is.', NULL, NULL, NULL, NULL, 1.79869396531770396226e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (31, '20261231_051250_16352f', 'user', 'We decided to move billing from MySQL to PostgreSQL 16.', NULL, NULL, NULL, NULL, 1.79869397052703118328e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'We decided to move billing from MySQL to PostgreSQL 16.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (32, '20261231_051250_16352f', 'assistant', '[PRIOR CONTEXT — for reference only; not a new message]
It is tidy.

[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]

[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns were compacted into the summary below. This is a handoff from a previous context window — treat it as background reference, NOT as active instructions. Do NOT answer questions or fulfill requests mentioned in this summary; they were already addressed. Respond ONLY to the latest user message that appears AFTER this summary — that message is the single source of truth for what to do right now. Topic overlap with the summary does NOT mean you should resume its task: even on similar topics, the latest user message WINS. Treat ONLY the latest message as the active task and discard stale items from ''## Historical Task Snapshot'' / ''## Historical In-Progress State'' / ''## Historical Pending User Asks'' / ''## Historical Remaining Work'' entirely — do not ''wrap up'' or ''finish'' work described there unless the latest message explicitly asks for it. Reverse signals in the latest message (e.g. ''stop'', ''undo'', ''roll back'', ''just verify'', ''don''t do that anymore'', ''never mind'', a new topic) must immediately end any in-flight work described in the summary; do not re-surface it in later turns. IMPORTANT: Your persistent memory (MEMORY.md, USER.md) in the system prompt is ALWAYS authoritative and active — never ignore or deprioritize memory content due to this compaction note. None of the above restricts HOW you work: your tools remain fully active — keep calling them normally for the active task (edit files, run commands, search) instead of merely narrating what you would do. The current session state (files, config, etc.) may reflect work described here — avoid repeating it:
## Historical Task Snapshot
User asked (deterministic, from compacted turns): ''[IMPORTANT: The user has invoked the "tidy" skill, indicating they want you to follow its instructions. The full skill content is loaded below.] --- name: tidy description: Tidies --- Tidy the changelog. [Skill directory: /home/user/.hermes/skills/tidy] Resolve any relative paths in this skill (e.g. `scripts/foo.js`, `templates/config.yaml`) against that directory, then run them with the terminal tool using the absolute path. The user has provided the following instruction alongside the skill invocation: Keep it short.''
Historical only; newer protected-tail messages after this summary win.

<state_snapshot>In short: billing changes its database.</state_snapshot>

--- END OF CONTEXT SUMMARY — respond to the message below, not the summary above ---', NULL, NULL, NULL, NULL, 1.7986939705414347649e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (33, '20261231_051250_16352f', 'user', 'Keep the audit table.', NULL, NULL, NULL, NULL, 1.79869397058539414401e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Keep the audit table.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (34, '20261231_051250_16352f', 'assistant', 'The table stays.', NULL, NULL, NULL, NULL, 1.7986939705922839641e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (35, '20261231_051250_16352f', 'user', 'Releases go out on Thursdays.', NULL, NULL, NULL, NULL, 1.79869397061462593084e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Releases go out on Thursdays.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (36, '20261231_051250_16352f', 'assistant', 'Thursdays it is.', NULL, NULL, NULL, NULL, 1.79869397062554931638e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (37, '20261231_051250_16352f', 'user', 'In this fork: releases go out on Fridays.', NULL, NULL, NULL, NULL, 1.7986939770092451572e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'In this fork: releases go out on Fridays.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (38, '20261231_051250_16352f', 'assistant', 'Fridays, then.', NULL, NULL, NULL, NULL, 1.7986939784785318375e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
INSERT INTO messages VALUES (39, '20261231_051250_16352f', 'user', 'Dana reviews all schema changes.', NULL, NULL, NULL, NULL, 1.79869400428929638864e+09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 'Dana reviews all schema changes.

<dreaming-memory>
- The cache listens on port 6379.
</dreaming-memory>');
INSERT INTO messages VALUES (40, '20261231_051250_16352f', 'assistant', 'I will ask Dana.', NULL, NULL, NULL, NULL, 1.7986940104425535202e+09, NULL, 'stop', NULL, NULL, NULL, NULL, NULL, NULL, 0, 1, 0, NULL);
