# Installs the descriptors, and a SystemTap tapset for each library that is here.

.PHONY: install-probes
install: install-probes

# A tapset has to name its library in full. One that cannot be made, as for
# a JDK without probes, is left out with the reason.
install-probes: export JVM_LIBRARY = $(if $(HAS_JDK),$(JDK)/lib/server/libjvm.so)
install-probes: all
	install -d "$$ROOT/share/farside/probes" "$$ROOT/share/farside/tapset"
	install -m 644 $(GENERATED)/probes/*.desc "$$ROOT/share/farside/probes"
	@umask 022; tapset() { \
		file=$$ROOT/share/farside/tapset/$$1.stp; descriptor=$(GENERATED)/probes/$$1.desc; shift; \
		$(BUILD)/bin/farside probes gen $$descriptor "$$@" >"$$file" || { rm "$$file"; echo "Left out $$file"; }; \
	}; \
	tapset openshmem --prefix farside --lib $(BUILD)/lib/libfarside.so --installed-as "$${ROOT#"$$DESTDIR"}/lib/libfarside.so"; \
	[ -z "$$JVM_LIBRARY" ] || tapset jni --prefix hotspot.jni --lib "$$JVM_LIBRARY"
