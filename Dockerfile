FROM rust:1.95-slim-bookworm AS build
# OpenSSL is built from source, with these.
RUN apt-get update && apt-get install --yes --no-install-recommends make perl
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    CARGO_PROFILE_RELEASE_STRIP=symbols cargo install --locked --path . --root /out

# There is no PostgreSQL in this image: give it DATABASE_URL and PIXHOOK_MASTER_KEY.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home pixhook
COPY --from=build /out/bin/pixhook /usr/local/bin/pixhook
USER 10001
ENV PIXHOOK_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${PIXHOOK_LISTEN##*:}/healthz" || exit 1
ENTRYPOINT ["pixhook"]
CMD ["serve"]
