# The Java binding, which is built if there is a JDK of version 17 or later. JDK= leaves it out.

JDK ?= $(or $(JAVA_HOME),$(shell javac=$$(command -v javac) && javac=$$(readlink -f "$$javac") && echo "$${javac%/bin/javac}"))
HAS_JDK := $(shell test -f "$(JDK)/include/jni.h" && grep -Eqs '^JAVA_VERSION="(1[7-9]|[2-9][0-9])' "$(JDK)/release" && echo yes)

.PHONY: install-java

ifeq ($(HAS_JDK),)
install-java:
	@echo "The Java binding is left out, as there is no JDK of version 17 or later."
else

JAVA_SOURCES := $(wildcard java/src/shmem/*.java $(GENERATED)/java/shmem/*.java)
JARS := $(BUILD)/share/java
# These tools run for a moment, which the optimizing compiler only makes longer.
BRIEF := -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC

all: $(JARS)/farside.jar $(BUILD)/lib/libfarside-java.so

$(BUILD)/lib/libfarside-java.so: $(wildcard java/native/*) $(GENERATED)/java/invoke.c $(BUILD)/lib/libfarside.so
	$(CC) -shared -std=gnu11 -DSHMEMX_NO_GENERICS -DSHMEMX_NO_INLINE -fPIC -fvisibility=hidden -Icapi/include -iquote capi/src -iquote java/native \
		-isystem "$(JDK)/include" -isystem "$(JDK)/include/linux" $(WARNINGS) -Wno-unused-parameter $(CFLAGS) $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -L$(BUILD)/lib -lfarside '-Wl,-rpath,$$ORIGIN,-z,defs'

# Joining strings by invokedynamic would add to the start of every PE.
$(JARS)/farside.jar: $(JAVA_SOURCES) java/manifest.txt
	@rm -rf $(BUILD)/java/classes && mkdir -p $(@D)
	"$(JDK)/bin/javac" $(BRIEF) --release 17 -Xlint:all $(WERROR) -XDstringConcat=inline -d $(BUILD)/java/classes $(JAVA_SOURCES)
	"$(JDK)/bin/jar" $(BRIEF) --create --file $@ --manifest java/manifest.txt -C $(BUILD)/java/classes .

$(JARS)/farside-sources.jar: $(JAVA_SOURCES)
	@mkdir -p $(@D)
	"$(JDK)/bin/jar" $(BRIEF) --create --file $@ -C java/src . $(patsubst $(GENERATED)/java/%,-C $(GENERATED)/java %,$(filter $(GENERATED)/%,$^))

$(JARS)/farside-javadoc.jar: $(JAVA_SOURCES)
	@rm -rf $(BUILD)/java/doc && mkdir -p $(@D)
	"$(JDK)/bin/javadoc" $(BRIEF) -quiet -notimestamp -Xdoclint:all,-missing $(WERROR) -d $(BUILD)/java/doc $(JAVA_SOURCES)
	"$(JDK)/bin/jar" $(BRIEF) --create --file $@ -C $(BUILD)/java/doc .

install-java: all $(JARS)/farside-sources.jar $(JARS)/farside-javadoc.jar
	install -d "$$ROOT/bin" "$$ROOT/lib" "$$ROOT/share/java"
	ln -sf farside "$$ROOT/bin/oshjavac"
	install -m 755 $(BUILD)/lib/libfarside-java.so "$$ROOT/lib"
	version=$$($(BUILD)/bin/farside --version) && sed "s/@VERSION@/$${version##* }/" java/pom.xml >$(BUILD)/farside.pom
	install -m 644 $(JARS)/*.jar $(BUILD)/farside.pom "$$ROOT/share/java"
	rm $(BUILD)/farside.pom

endif

# As a prerequisite, it gets ROOT from install.
install: install-java
