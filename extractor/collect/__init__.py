"""From transcripts to clean, redacted turns. `transcripts.Transcripts` is the way in, and a scan goes like this:

1. `sources` lists the files.
2. `store.planning` makes a task of each one that has changed.
3. `reading` carries out the tasks. A reader from `formats` says what each record is, `conversation` decides which
   are turns, and `cleaning` redacts and shortens them. `journals` does the same for OCAS journals.
4. `store.saving` stores the `messages` that come back.

Turns are then served from the store. `clean_text` writes them out, and `progress` notes which have been extracted.
"""
