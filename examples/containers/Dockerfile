# An image with the launcher and one Go program. Build it in the folder that holds go.mod:
#
#   docker build -f examples/containers/Dockerfile -t wordcount:1 .
FROM golang:1.26 AS build
# Your program's package, such as . or ./cmd/solver
ARG PACKAGE=./examples/wordcount
# Static binaries need nothing else in the image.
ENV CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -o /out/bin/program "$PACKAGE"
# The launcher has the version that go.mod names. -mod=mod fetches the modules that only it needs.
RUN go build -mod=mod -o /out/bin/farside github.com/farside/farside/cmd/farside
RUN mkdir -m 1777 /out/tmp

FROM scratch
COPY --from=build /out/ /
# Some words to count. Copy your own input, or mount it.
COPY --from=build /usr/local/go/src/net/http /data
USER 65532:65532
# No shell comes between, so the launcher gets the signal that stops the container.
ENTRYPOINT ["/bin/farside"]
CMD ["run", "/bin/program", "/data"]
