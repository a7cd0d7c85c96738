"""From transcripts to clean, redacted turns. `transcripts.Transcripts` is the way in, and a scan goes like this:

1. `listing` finds the files, and `saving.plan_reading` makes a task of each one that has changed.
2. `workers` share the tasks out, and `reading` carries one out. `detection` finds the file's agent, whose reader in
   `agents` says what each record is. `conversation.turns` decides which are turns, and `cleaning` redacts and shortens
   them. `journals` does the same for OCAS journals.
3. `saving` stores the `messages` that come back, and `scopes` names each session's project.

Turns are then served from the store. `clean_text` writes them out, and `progress` notes which have been extracted.
"""
