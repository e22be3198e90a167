-- Times are nanoseconds since the first event. Unknown is NULL.
CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE diagnostics (recording INTEGER, severity TEXT, code TEXT, message TEXT, count INTEGER);
CREATE TABLE recordings (
  id INTEGER PRIMARY KEY, producer TEXT, host TEXT, pid INTEGER, rank INTEGER, world_size INTEGER, command TEXT);
CREATE TABLE tags (recording INTEGER, key TEXT, value TEXT);
CREATE TABLE devices (
  id INTEGER PRIMARY KEY, ordinal INTEGER, name TEXT, uuid TEXT, compute_major INTEGER, compute_minor INTEGER,
  sm_count INTEGER, memory_bytes INTEGER);

-- Names are long and repeat, so they are stored once; the views kernels, calls and ranges put them back.
CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT, full_name TEXT);

-- Likewise the paths of ranges and the names of operators, for the view kernels.
CREATE TABLE labels (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE kernel_events (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, device INTEGER, stream INTEGER,
  name_id INTEGER, grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
  registers INTEGER, static_shared_bytes INTEGER, dynamic_shared_bytes INTEGER, local_bytes INTEGER, graph INTEGER,
  timing TEXT, natural_duration_ns INTEGER, added_ns INTEGER, call_start_ns INTEGER, step INTEGER, warm_up INTEGER,
  range_path_id INTEGER, operator_id INTEGER, user_frame INTEGER);
CREATE TABLE copies (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, device INTEGER, stream INTEGER,
  bytes INTEGER, direction TEXT, source TEXT, destination TEXT);
CREATE TABLE memsets (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, device INTEGER, stream INTEGER,
  bytes INTEGER, memory TEXT);
CREATE TABLE call_events (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, thread INTEGER, name_id INTEGER,
  result INTEGER, stack INTEGER);
CREATE TABLE range_events (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, thread INTEGER, name_id INTEGER, domain TEXT, kind TEXT,
  unclosed INTEGER, shapes TEXT, types TEXT);
-- A stack is the id of its innermost frame.
CREATE TABLE frames (id INTEGER PRIMARY KEY, caller INTEGER, kind TEXT, function TEXT, file TEXT, line INTEGER, text TEXT);
CREATE TABLE syncs (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, device INTEGER, stream INTEGER,
  kind TEXT, event_device INTEGER, event_stream INTEGER, event_record_correlation INTEGER);
CREATE TABLE allocations (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, device INTEGER, address INTEGER,
  bytes INTEGER, memory TEXT, released INTEGER);
CREATE TABLE migrations (
  recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER, device INTEGER, kind TEXT,
  amount INTEGER);
-- The tables of the other kinds of event are made from their declarations: see export.cpp.

CREATE TABLE counter_values (
  profile INTEGER, recording INTEGER, correlation INTEGER, name_id INTEGER, metric TEXT, value REAL, unit TEXT);
CREATE TABLE samples (recording INTEGER, device INTEGER, time_ns INTEGER, metric TEXT, value REAL, unit TEXT);

CREATE VIEW kernels AS SELECT n.name, n.full_name, e.*, p.text AS range_path, o.text AS operator
  FROM kernel_events e JOIN names n ON n.id = e.name_id
  LEFT JOIN labels p ON p.id = e.range_path_id LEFT JOIN labels o ON o.id = e.operator_id;
CREATE VIEW calls AS SELECT n.name, e.* FROM call_events e JOIN names n ON n.id = e.name_id;
CREATE VIEW ranges AS SELECT n.full_name AS name, e.* FROM range_events e JOIN names n ON n.id = e.name_id;
CREATE VIEW counters AS SELECT n.name AS kernel, v.* FROM counter_values v JOIN names n ON n.id = v.name_id;
