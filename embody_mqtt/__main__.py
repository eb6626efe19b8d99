from embody_mqtt.cli import main

main()
