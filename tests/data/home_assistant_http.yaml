# Home Assistant's stored settings for its web server, but for the port.
server_host: [127.0.0.1]
cors_allowed_origins: []
ip_ban_enabled: false
login_attempts_threshold: -1
ssl_profile: modern_v4
ssl_peer_certificate_remote: false
use_x_frame_options: true
created_at: "2026-01-01T00:00:00+00:00"
error: null
error_message: null
