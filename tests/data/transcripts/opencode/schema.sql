PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (
  id text PRIMARY KEY, parent_id text, directory text, permission text, time_created integer, time_updated integer
);
CREATE TABLE IF NOT EXISTS message (
  id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text
);
CREATE TABLE IF NOT EXISTS part (
  id text PRIMARY KEY, message_id text, session_id text, time_created integer, time_updated integer, data text
);
CREATE TABLE IF NOT EXISTS credential (id text PRIMARY KEY, value text);
CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);
