"""Input past these limits is refused at once."""

TEXT_BYTES = 32 * 1024
MEDIA_BYTES = 3_000_000
PACKET_BYTES = 4 * 1024 * 1024
# JSON may spend six bytes on one byte of text.
MESSAGE_BYTES = 8 * TEXT_BYTES
JSON_DEPTH = 16
# A line, a table cell or a mark of emphasis each takes the parser a few steps.
MARKDOWN_STEPS = 50_000
# A quote is one level, and a list with its item two.
MARKDOWN_DEPTH = 100
MEMBERS = 64
SOURCES = 64
COMMANDS_PER_SECOND = 50
ATTACHMENTS = 16
WAITING_ASKS = 5
LABEL_CHARACTERS = 64
TOOL_CHARACTERS = 128
QUESTION_LINE_CHARACTERS = 200
LAST_REPLY_CHARACTERS = 2500
REPLY_CHARACTERS = 256 * 1024
TTL_SECONDS = 24 * 3600

# Timers, alarms and reminders together, and how far off one may end.
TIMERS = 128
TIMER_DAYS = 31
TIMER_SECONDS = TIMER_DAYS * 24 * 3600
REMINDER_CHARACTERS = 200

# Tabs that one relay serves as rooms.
ROOMS = 12
# Two seconds of a tab's microphone.
AUDIO_POST_BYTES = 64_000
AUDIO_POSTS_PER_SECOND = 50
# A tab may run this much faster than the clock, and this far ahead, to catch up after a stall.
AUDIO_SPEED = 1.25
AUDIO_BURST_SECONDS = 4

ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
