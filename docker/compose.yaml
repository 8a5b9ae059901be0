# The demo: a simulated flight, replayed through the daemon to the ground station.
#   docker compose --file docker/compose.yaml up --build
# Then open the address that the station prints, with localhost as its host.
name: warmspot-demo

x-image: &image
  build:
    context: ..
    dockerfile: docker/ground.Dockerfile

services:
  station:
    <<: *image
    # Off loopback the page asks for its token, and only this computer can reach the port.
    command: [ground, --out, demo, --host, 0.0.0.0, --mavlink, "udpin:0.0.0.0:14550"]
    ports:
      - 127.0.0.1:8470:8470

  simulator:
    <<: *image
    command: [simulate, --seed, "1", --out, flight]
    volumes:
      - aircraft:/var/lib/warmspot

  aircraft:
    <<: *image
    command: [replay, flight/flight.mp4, --out, /tmp/out, --realtime, --linger, "30", --mavlink, "udpout:station:14550"]
    volumes:
      - aircraft:/var/lib/warmspot
    depends_on:
      station:
        condition: service_started
      simulator:
        condition: service_completed_successfully

volumes:
  aircraft:
