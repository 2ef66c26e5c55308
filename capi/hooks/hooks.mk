# What oshcc --check adds to a program: the hooks, and the names of the functions that they wrap.

HOOK_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard capi/hooks/*.c))
CHECK_FILES := $(BUILD)/lib/libfarside-check.a $(BUILD)/lib/check.wraps

all: $(CHECK_FILES)

$(HOOK_OBJECTS): $(wildcard capi/hooks/*.h) capi/hooks/hooks.mk
# They find the program's line by their return address, and must not call the functions that they wrap. Reports must not cite their lines.
$(HOOK_OBJECTS): override CFLAGS += -O2 -g0 -fno-builtin -U_FORTIFY_SOURCE
# With only the attribute in the source, clang 14 calls a 16-byte swap that no library has.
$(BUILD)/objects/capi/hooks/atomics.o: override CFLAGS += $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mcx16)

$(BUILD)/lib/libfarside-check.a: $(HOOK_OBJECTS)
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lib/check.wraps: $(BUILD)/lib/libfarside-check.a
	nm $< | sed -n 's/.* [TW] __wrap_/--wrap=/p' >$@

.PHONY: install-check
install: install-check
install-check: all
	install -d "$$ROOT/lib/farside"
	install -m 644 $(CHECK_FILES) capi/hooks/check.specs "$$ROOT/lib/farside"
