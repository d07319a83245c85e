FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION=$VERSION && mkdir /data

# A reviewer needs git and its agent program, which the server's image leaves out:
#   docker build --target runner --build-arg AGENTS=@openai/codex -t conclave-runner .
FROM node:24-slim AS runner
ARG AGENTS=""
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --create-home runner \
    && if [ -n "$AGENTS" ]; then npm install --global $AGENTS; fi
COPY --from=build /src/bin/conclave /usr/local/bin/conclave
USER 65532
ENTRYPOINT ["conclave"]

# The server. The base has CA certificates, a writable /tmp and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/conclave /usr/local/bin/conclave
COPY --from=build --chown=65532:65532 /data /data
ENV CONCLAVE_LISTEN=0.0.0.0:8080 CONCLAVE_DATA_DIR=/data
USER 65532:65532
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["conclave"]
CMD ["serve"]
