model: mine
plugins:
  enabled:
    - embody-mqtt
display:
  platforms:
    embody:
      streaming: true
      tool_progress: "off"
      long_running_notifications: false
platforms:
  embody:
    gateway_restart_notification: false
    extra:
      allow_admin_from:
        - nobody
      user_allowed_commands:
        - stop
        - new
