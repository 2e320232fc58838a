# pixhook beside PostgreSQL. docs/production.md shows how to make the two secrets.
services:
  pixhook:
    build: .
    env_file:
      - path: .env
        required: false
    environment:
      DATABASE_URL: postgres://pixhook@postgres/pixhook
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
      PIXHOOK_MASTER_KEY: ${PIXHOOK_MASTER_KEY:?make one with openssl rand -hex 32}
      PIXHOOK_LISTEN: 0.0.0.0:8080
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    # Longer than a node takes to stop with the default PIXHOOK_SHUTDOWN_GRACE.
    stop_grace_period: 35s
    restart: unless-stopped

  postgres:
    image: postgres:17
    # docs/production.md explains these.
    command: postgres -c shared_buffers=1GB -c max_wal_size=16GB -c checkpoint_timeout=15min
    environment:
      POSTGRES_USER: pixhook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server of the first set-up listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pixhook]
      interval: 5s
      start_period: 60s
    shm_size: 256mb
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  postgres:
