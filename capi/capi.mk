# The C library: libfarside.so, and the Go core that it loads.

C_SOURCES := $(wildcard capi/src/*.c)
C_HEADERS := $(wildcard capi/src/*.h capi/include/*.h)
C_OBJECTS := $(C_SOURCES:capi/src/%.c=$(BUILD)/capi/%.o)
CFLAGS ?= -O2 -g1
LIBRARY_FLAGS := -fno-strict-aliasing -std=gnu11 -D_GNU_SOURCE -DSHMEMX_NO_GENERICS -Icapi/include -fPIC -fvisibility=hidden -fno-plt -falign-functions=32

$(BUILD)/capi/%.o: capi/src/%.c $(C_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_FLAGS) $(WARNINGS) $(CFLAGS) -c -o $@ $<

# An entry point takes the standard's parameters, whether it needs them or not.
$(BUILD)/capi/%_generated.o: WARNINGS += -Wno-unused-parameter

# It stays loaded, as the globals stay mapped and the fork handlers registered.
$(BUILD)/lib/libfarside.so: $(C_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,libfarside.so,-z,nodelete,-z,defs $(LDFLAGS) -o $@ $^ -pthread -ldl

# The runtime sends no signals, and keeps the large stacks on which a program's handlers may run.
$(BUILD)/lib/libfarside-core.so: FORCE
	CGO_ENABLED=1 CC="$(CC)" $(GO) build -trimpath -buildmode=c-shared \
		-ldflags '-X runtime.godebugDefault=asyncpreemptoff=1,gcshrinkstackoff=1,cgocheck=0' -o $@ ./capi/core
