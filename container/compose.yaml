# It has not been run by the project's tests. See docs/getting-started.md.
services:
  embody:
    build: {context: .., dockerfile: container/Containerfile}
    restart: unless-stopped
    environment:
      # A name that ends in .local does not resolve inside a container.
      EMBODY_MQTT_URL: ${EMBODY_MQTT_URL:?set it to mqtt://embody:PASSWORD@IP_ADDRESS}
    # For a broker on the machine that runs Docker. On Linux, the name exists only with this line.
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["8830:8830"]
    volumes: ["embody:/home/embody"]

  # Only with --profile broker.
  mosquitto:
    profiles: [broker]
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports: ["1883:1883"]
    volumes: ["./mosquitto:/mosquitto/config"]

volumes:
  embody:
