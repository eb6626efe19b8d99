mqtt:
  url: ""
