lib_LTLIBRARIES += liblci.la
liblci_la_SOURCES = \
	transport/api/lci/check.h \
	transport/api/lci/collective.c \
	transport/api/lci/device.c \
	transport/api/lci/device.h \
	transport/api/lci/endpoint.c \
	transport/api/lci/event.c \
	transport/api/lci/event.h \
	transport/api/lci/flow.c \
	transport/api/lci/flow.h \
	transport/api/lci/life.c \
	transport/api/lci/long.c \
	transport/api/lci/long.h \
	transport/api/lci/match.c \
	transport/api/lci/match.h \
	transport/api/lci/memory.c \
	transport/api/lci/memory.h \
	transport/api/lci/receive.c \
	transport/api/lci/receive.h \
	transport/api/lci/send.c \
	transport/api/lci/variables.c \
	transport/api/lci/variables.h
liblci_la_CFLAGS = $(AM_CFLAGS) $(LIBRARY_CFLAGS)
liblci_la_LDFLAGS = $(LIBRARY_LDFLAGS) -Wl,--version-script=$(srcdir)/transport/api/lci/liblci.map
liblci_la_LIBADD = libphoton.la
EXTRA_liblci_la_DEPENDENCIES = transport/api/lci/liblci.map
include_HEADERS += include/lci.h include/lci_config.h

EXTRA_DIST += transport/api/lci/liblci.map

# LCI's scripts launch with `lcrun -n N PROGRAM`.
INSTALL_EXEC_HOOKS += install-lcrun
UNINSTALL_HOOKS += uninstall-lcrun
install-lcrun: uninstall-lcrun
	cd '$(DESTDIR)$(bindir)' && $(LN_S) oshrun lcrun
uninstall-lcrun:
	rm -f '$(DESTDIR)$(bindir)/lcrun'
