PREFIX ?= /usr/local
GO ?= go
BUILD := build
WARNINGS := -Wall -Wextra -Werror

.PHONY: all install test test-race test-arm64 lint clean FORCE

all: $(BUILD)/bin/farside $(BUILD)/lib/libfarside.so $(BUILD)/lib/libfarside-core.so

# Go knows best what is out of date.
$(BUILD)/bin/farside: FORCE
	CGO_ENABLED=0 $(GO) build -trimpath -o $@ ./cmd/farside

install: all
	install -D -m 755 $(BUILD)/bin/farside "$(DESTDIR)$(PREFIX)/bin/farside"

test:
	$(GO) test ./...

test-race:
	$(GO) test -race -short ./shmem/... ./internal/...

# Needs Debian's qemu-user. The launcher's tests are left out, as they run programs of their own.
test-arm64:
	GOARCH=arm64 $(GO) vet ./...
	GOARCH=arm64 $(GO) test -short -exec qemu-aarch64 ./shmem/... ./internal/heap ./internal/kernel ./internal/mem

lint:
	$(GO) vet ./...
	golangci-lint run ./...

clean:
	rm -rf $(BUILD)

include capi/capi.mk
include bench/bench.mk
