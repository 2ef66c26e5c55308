# What build systems, shells and man look for in an installed tree. As prerequisites of install, these rules get its ROOT.

.PHONY: install-aliases install-cmake install-manual install-modulefile install-valgrind
install: install-aliases install-cmake install-manual install-modulefile install-valgrind

# Makefiles name the libraries of Open MPI and SOS. The wrappers search lib/farside first, which is ours alone.
# In lib, any file of such a name belongs to another package, which even a new link beside it could hide.
install-aliases: all
	install -d "$$ROOT/lib/farside"
	@for name in oshmem sma; do \
		ln -sfn ../libfarside.so "$$ROOT/lib/farside/lib$$name.so" || exit; \
		link=$$ROOT/lib/lib$$name.so; other=; \
		for file in "$$link" "$$link".* "$${link%.so}.a"; do \
			if [ -e "$$file" ] || [ -L "$$file" ]; then other=$$file; break; fi; \
		done; \
		if [ -z "$$other" ]; then ln -s libfarside.so "$$link" || exit; \
		elif [ "$$(readlink "$$other")" != libfarside.so ]; then \
			echo "Kept another package's $$other: -l$$name finds Farside through the wrappers, or with -L$${ROOT#"$$DESTDIR"}/lib/farside."; \
		fi; \
	done

install-cmake: all
	install -d "$$ROOT/lib/cmake/Farside"
	version=$$($(BUILD)/bin/farside --version) && sed "s/@VERSION@/$${version##* }/" packaging/cmake/FarsideConfigVersion.cmake.in >$(BUILD)/FarsideConfigVersion.cmake
	install -m 644 packaging/cmake/FarsideConfig.cmake $(BUILD)/FarsideConfigVersion.cmake "$$ROOT/lib/cmake/Farside"
	rm $(BUILD)/FarsideConfigVersion.cmake

install-manual: all
	umask 022 && CGO_ENABLED=0 GOARCH= $(GO) run -trimpath -tags manual ./cmd/farside manual "$$ROOT/share" \
		oshrun oshcc oshc++ oshCC oshcxx oshfort $(if $(HAS_JDK),oshjavac)

install-modulefile: all
	version=$$($(BUILD)/bin/farside --version) && sed "s/@VERSION@/$${version##* }/" packaging/modulefile.in >$(BUILD)/modulefile
	install -D -m 644 $(BUILD)/modulefile "$$ROOT/share/modulefiles/farside"
	rm $(BUILD)/modulefile

install-valgrind: all
	install -D -m 644 capi/valgrind.supp "$$ROOT/share/farside/valgrind.supp"
