MANUAL_PAGES = $(sort $(wildcard $(srcdir)/man/*.in $(srcdir)/man/*/*.in))
MANUAL_TOOLS = man/generate man/declarations.awk man/pages.awk
MANUAL_FACTS = $(sort $(wildcard $(srcdir)/include/*.h)) $(srcdir)/include/photon-shmem/generics.h \
	$(srcdir)/include/photon-shmem/types.h $(srcdir)/transport/base/settings.def
EXTRA_DIST += $(MANUAL_PAGES) $(MANUAL_TOOLS) man/README.md

# A release ships the pages, so they depend on nothing that is built, and `make clean` keeps them.
if HAVE_SCDOC
man/pages/redirects: $(MANUAL_PAGES) $(MANUAL_TOOLS) $(MANUAL_FACTS) $(ROUTINE_LISTS) configure.ac \
		| $(nodist_pkginclude_HEADERS)
	$(AM_V_GEN)AWK='$(AWK)' SCDOC='$(SCDOC)' $(srcdir)/man/generate man/pages '$(PACKAGE_STRING)' \
		$(nodist_pkginclude_HEADERS) $(MANUAL_FACTS) $(MANUAL_PAGES)
endif

dist-hook: man/pages/redirects
	cp -pR '$(<D)' '$(distdir)/man/'

if HAVE_MANUAL
noinst_DATA += man/pages/redirects
INSTALL_DATA_HOOKS += install-manual
UNINSTALL_HOOKS += uninstall-manual

# One process writes the thousands of redirects, where links would take one each.
install-manual: man/pages/redirects uninstall-manual
	for section in 1 3 7; do \
		$(MKDIR_P) '$(DESTDIR)$(mandir)'/man$$section && \
		$(INSTALL_DATA) '$(<D)'/*.$$section '$(DESTDIR)$(mandir)'/man$$section || exit; \
	done
	umask 022 && $(AWK) -v to='$(DESTDIR)$(mandir)' '{ folder = "man" substr($$1, length($$1)) "/"; \
		file = to "/" folder $$1; print ".so " folder $$2 >file; close(file) }' $<

uninstall-manual: man/pages/redirects
	{ ls '$(<D)'; cut -d ' ' -f 1 $<; } | sed -n 's|.*\.\([137]\)$$|man\1/&|p' | \
		{ ! cd '$(DESTDIR)$(mandir)' 2>/dev/null || xargs rm -f; }
endif
