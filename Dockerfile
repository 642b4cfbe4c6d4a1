# Targets: `release` (the default), `chromium` (also renders pages), and `prebuilt` (takes dist/pgtrawl as it is).
ARG BASE_IMAGE=debian:bookworm-slim
ARG RUST_IMAGE=rust:1.95-bookworm

FROM ${BASE_IMAGE} AS runtime
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    ca-certificates git libssl3 openssh-client tesseract-ocr tzdata \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && useradd --uid 10001 --create-home pgtrawl
COPY deploy/run-as-owner /usr/local/bin/
# A number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /home/pgtrawl
ENTRYPOINT ["pgtrawl"]

# Without BuildKit every stage above the target is built, so this one stays above the compiler's.
FROM runtime AS prebuilt
COPY dist/pgtrawl /usr/local/bin/

# The Rust image has OpenSSL's headers and pkg-config.
FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package pgtrawl

FROM runtime AS chromium
USER root
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends chromium \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
USER 10001
COPY --from=build /src/target/release/pgtrawl /usr/local/bin/

FROM runtime AS release
COPY --from=build /src/target/release/pgtrawl /usr/local/bin/
