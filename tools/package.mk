# Installing, and the packages: a relocatable tarball, and a wheel that adds the Python package.
PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
INSTALLED_FILES := bin/ctxsan lib/libctxsan.so include/ctxsan.h share/man/man1/ctxsan.1

.PHONY: install uninstall installed-files dist dist-tree wheel

installed-files: $(addprefix $(BUILD)/,$(INSTALLED_FILES))

$(BUILD)/include/ctxsan.h: shim/ctxsan.h
	install -D -m 644 $< $@

$(BUILD)/launcher: tools/wheel/launcher.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) $(LDFLAGS) -s -o $@ $<

install: installed-files
	install -D -m 755 $(BUILD)/bin/ctxsan "$(INSTALL_ROOT)/bin/ctxsan"
	install -D -m 644 $(BUILD)/lib/libctxsan.so "$(INSTALL_ROOT)/lib/libctxsan.so"
	install -D -m 644 shim/ctxsan.h "$(INSTALL_ROOT)/include/ctxsan.h"
	install -D -m 644 $(MAN_PAGE) "$(INSTALL_ROOT)/share/man/man1/ctxsan.1"

uninstall:
	rm -f $(foreach file,$(INSTALLED_FILES),"$(INSTALL_ROOT)/$(file)")

DIST := $(BUILD)/dist
DIST_NAME := ctxsan-$(VERSION)-linux-$(ARCH)
DIST_TREE := $(DIST)/$(DIST_NAME)

# The command finds its bundled libraries by an RPATH, which unlike a RUNPATH serves their own
# dependencies too. The shim has none, since it must not alter where its host's libraries are found.
ifdef BUNDLED_LIBRARIES
$(CTXSAN): private override LDFLAGS += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/ctxsan'
endif

# GLIBC=2.28 builds against conda-forge's copy of that glibc, and bundles its elfutils, which
# unlike a recent distribution's run on it.
ifdef GLIBC
DIST_CONDA := $(abspath $(DEPS)/glibc-$(GLIBC))
DIST_SYSROOT := $(DIST_CONDA)/$(ARCH)-conda-linux-gnu/sysroot
DIST_FETCH := tools/scripts/fetch-conda.sh $(DIST_CONDA) \
	sysroot_linux-$(ARCH:x86_%=%)=$(GLIBC) elfutils
DIST_FLAGS := \
	CPPFLAGS='--sysroot=$(DIST_SYSROOT) -isystem $(DIST_CONDA)/include -idirafter /usr/include' \
	LDFLAGS='--sysroot=$(DIST_SYSROOT) -B$(DIST_SYSROOT)/usr/lib64 -L$(DIST_CONDA)/lib \
	-Wl,-rpath-link,$(DIST_SYSROOT)/lib64:$(DIST_CONDA)/lib'
endif

dist-tree:
	@$(DIST_FETCH)
	rm -rf $(DIST_TREE)
	@$(MAKE) --no-print-directory BUILD=$(DIST)/build$(GLIBC) BUNDLED_LIBRARIES=1 $(DIST_FLAGS) \
		DESTDIR= PREFIX=$(DIST_TREE) install $(DIST)/build$(GLIBC)/launcher
	cp $(DIST)/build$(GLIBC)/launcher $(DIST)
	tools/scripts/bundle.sh $(DIST_TREE) $(DIST_CONDA)

dist: dist-tree
	tar -C $(DIST) --owner=0 --group=0 --sort=name -czf $(DIST_TREE).tar.gz $(DIST_NAME)
	@echo "Wrote $(DIST_TREE).tar.gz"

wheel: dist-tree
	rm -f $(DIST)/*.whl
	@python3 -B tools/wheel/backend.py $(DIST_TREE) $(DIST)

# The package as links to this checkout and this build, for PYTHONPATH=build/python.
PYTHON_PACKAGE := $(BUILD)/python

.PHONY: python-package
python-package: $(SHIM) $(CTXSAN) $(BUILD)/include/ctxsan.h
	@rm -rf $(PYTHON_PACKAGE)
	@install -D -t $(PYTHON_PACKAGE)/ctxsan-$(VERSION).dist-info tools/wheel/entry_points.txt
	@printf 'Name: ctxsan\nVersion: $(VERSION)\n' > $(PYTHON_PACKAGE)/ctxsan-$(VERSION).dist-info/METADATA
	@cp -Rs "$(CURDIR)"/tools/wheel/*ctxsan* $(PYTHON_PACKAGE)
	@ln -s ../../bin ../../lib ../../include $(PYTHON_PACKAGE)/ctxsan
