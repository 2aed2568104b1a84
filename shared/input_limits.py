"""How much of each input is accepted. Each limit is well above real use; docs/security.md."""

KB = 1024
MB = 1024 * KB

SETTINGS_BYTES = 1 * MB
SWEEP_HOURS = 90 * 24
MESSAGE_BYTES = 64 * KB
ALERT_BYTES = 1 * MB
EXPORT_BYTES = 512 * MB
TRACE_CHARACTERS = 1 * MB
FRAMES = 5_000
CHAINED_EXCEPTIONS = 100
NESTING = 200
"""Of JSON values and of syntax trees' declarations."""
SOURCE_FILE_BYTES = 4 * MB
REPLY_BYTES = 1 * MB
FIX_CHANGED_LINES = 400
FIX_ADDED_BYTES = 64 * KB
FIX_FILES = 10
CI_LOG_BYTES = 4 * MB
"""The end of a longer log is read."""
