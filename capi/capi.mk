# What gets installed: the farside command, libfarside.so, and the Go core that it loads.

.PHONY: all install FORCE
.DELETE_ON_ERROR:

all: $(PRODUCTS)

# Go knows best what is out of date.
$(BUILD)/bin/farside: FORCE
	CGO_ENABLED=0 $(GO) build -trimpath -o $@ ./cmd/farside

# The folders of capi/src, from the bottom: a file uses only its own floor and those below.
# They are linked in this order, so an upper floor's destructors run first.
FLOORS := base threads crossing memory teams calls check job observe exports
C_SOURCES := $(wildcard $(FLOORS:%=capi/src/%/*.c) $(GENERATED)/capi/*.c)
C_HEADERS := $(wildcard $(GENERATED)/capi/*.h capi/src/*/*.h capi/include/*.h)
C_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(C_SOURCES:$(BUILD)/%=%))
CFLAGS ?= -O2 -g1
LIBRARY_FLAGS := -fno-strict-aliasing -std=gnu11 -D_GNU_SOURCE -DSHMEMX_NO_GENERICS -DSHMEMX_NO_INLINE -Icapi/include -iquote capi/src -iquote $(GENERATED)/capi \
	-fPIC -fvisibility=hidden -fno-plt -falign-functions=32

COMPILE = mkdir -p $(@D) && $(CC) $(LIBRARY_FLAGS) $(WARNINGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/objects/%.o: %.c $(C_HEADERS) capi/capi.mk
	$(COMPILE)

# An entry point takes the standard's parameters, whether it needs them or not.
$(BUILD)/objects/generated/%.o: $(GENERATED)/%.c $(C_HEADERS) capi/capi.mk
	$(COMPILE) -Wno-unused-parameter

# Vectors make short reductions as quick here as in the core.
$(BUILD)/objects/capi/src/calls/reduce.o: override CFLAGS += -O3 -fno-trapping-math

# An entry point must jump to its twins, which find the program's line by their return address.
$(BUILD)/objects/generated/capi/%.o: override CFLAGS += -O2

# Their functions only pass their arguments on, and are as many as all the others.
$(BUILD)/objects/generated/capi/observed_%.o: override CFLAGS += -Og

# More would take twice as long to compile, and only put two counters in a vector, which is slower.
$(BUILD)/objects/generated/capi/counted_%.o: override CFLAGS += -O1 -foptimize-sibling-calls

# The number rises only if a function goes or changes. Inlined calls find a new layout by themselves.
SONAME := libfarside.so.1

$(BUILD)/lib/libfarside.so: $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

# It has its own unwinder, so that a program need load no other library.
# It stays loaded, as the globals stay mapped and the fork handlers registered.
$(BUILD)/lib/$(SONAME): $(C_OBJECTS) capi/src/base/states.ld
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,$(SONAME),-z,nodelete,-z,defs,-Bsymbolic-functions $(LDFLAGS) -o $@ $(C_OBJECTS) -T $(filter %.ld,$^) -pthread -ldl -static-libgcc

CSHARED := internal/base/goruntime/cshared

# internal/base/goruntime/README.md explains the settings and the edit.
# Without debug information (-w), gdb does not ask for Go's scripts.
# Go's cache sees only a package's own folder, so capi/core has links to the headers that it takes from capi/src.
$(BUILD)/lib/libfarside-core.so: FORCE
	CGO_ENABLED=1 CC="$(CC)" $(if $(WERROR),CGO_CFLAGS="-O2 -g $(WERROR)") $(GO) build -trimpath -buildmode=c-shared \
		-ldflags '-w -X runtime.godebugDefault=$(shell cat $(CSHARED)/godebug.txt)' -o $@ ./capi/core
	CGO_ENABLED=0 GOARCH= $(GO) run -trimpath ./$(CSHARED)/blocksignals $@

# The shell reads the folder from its environment, so any name is safe. Not all shells expand PREFIX=~/x.
install: export ROOT = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ^~,$(HOME),^$(PREFIX)),$(if $(filter-out /%,$(firstword $(PREFIX))),$(CURDIR)/)$(PREFIX))

# Only a tapset names the prefix, so the tree may move. The wrappers search include/farside,
# which can come first without hiding other headers, and which no compiler demotes as a system folder.
install: all
	install -d "$$ROOT/bin" "$$ROOT/lib/pkgconfig" "$$ROOT/include/mpp" "$$ROOT/include/farside"
	install -m 755 $(BUILD)/bin/farside "$$ROOT/bin"
	for name in oshrun oshcc oshc++ oshCC oshcxx oshfort; do ln -sf farside "$$ROOT/bin/$$name" || exit; done
	install -m 755 $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libfarside-core.so "$$ROOT/lib"
	ln -sf $(SONAME) "$$ROOT/lib/libfarside.so"
	install -m 644 capi/include/*.h $(GENERATED)/include/*.h "$$ROOT/include"
	install -m 644 capi/include/mpp/*.h "$$ROOT/include/mpp"
	for name in $(notdir $(wildcard capi/include/* $(GENERATED)/include/*)); do ln -sfn ../$$name "$$ROOT/include/farside/$$name" || exit; done
	version=$$($(BUILD)/bin/farside --version) && sed "s/@VERSION@/$${version##* }/" capi/farside.pc.in >$(BUILD)/farside.pc
	install -m 644 $(BUILD)/farside.pc "$$ROOT/lib/pkgconfig"
	rm $(BUILD)/farside.pc
