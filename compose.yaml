# conclave on a durable Redis. Put the CONCLAVE_* settings in .env; see docs/deploy.md.
services:
  conclave:
    build: .
    image: conclave
    env_file:
      - path: .env
        required: false
    environment:
      CONCLAVE_LISTEN: 0.0.0.0:8080
      CONCLAVE_REDIS_URL: redis://redis:6379
    ports:
      - 127.0.0.1:8080:8080 # put a TLS proxy in front
    networks: [default, store]
    read_only: true
    volumes:
      - spool:/tmp # large deliveries wait on disk, not in memory
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      redis:
        condition: service_healthy

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    networks: [store]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  store:
    internal: true

volumes:
  redis:
  spool:
