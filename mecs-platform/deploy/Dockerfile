# From the repository's root:
#   docker build -f mecs-platform/deploy/Dockerfile --target platform -t mecs-platform:0.1.0 .
#   docker build -f mecs-platform/deploy/Dockerfile --target skirmish -t skirmish:0.1.0 .

FROM rust:1.94-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p mecs-platform \
    && cargo build --locked --release -p game-example --features platform

FROM debian:bookworm-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home mecs
USER 10001
WORKDIR /home/mecs

FROM base AS skirmish
COPY --from=build /source/target/release/game-example /usr/local/bin/
ENTRYPOINT ["game-example", "instance"]

FROM base AS platform
COPY --from=build /source/target/release/mecs-platform /usr/local/bin/
COPY game-example/content /usr/share/skirmish/content
ENV MECS_PLATFORM_LISTEN=0.0.0.0:7700
EXPOSE 7700
ENTRYPOINT ["mecs-platform", "serve"]
