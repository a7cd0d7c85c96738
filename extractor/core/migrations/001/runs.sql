CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    command TEXT NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,               -- stays NULL if the process died
    outcome TEXT,
    not_activity_reason TEXT,
    errors TEXT NOT NULL DEFAULT '[]',
    details TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX runs_by_command ON runs (command, started_at);
