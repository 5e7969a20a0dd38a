libphoton_la_SOURCES += transport/api/forwarding.h \
	transport/api/forwarder/assembly.c \
	transport/api/forwarder/assembly.h \
	transport/api/forwarder/client.c \
	transport/api/forwarder/client.h \
	transport/api/forwarder/description.c \
	transport/api/forwarder/description.h \
	transport/api/forwarder/draft.c \
	transport/api/forwarder/draft.h \
	transport/api/forwarder/handshake.c \
	transport/api/forwarder/handshake.h \
	transport/api/forwarder/libxsp.c \
	transport/api/forwarder/protocol.h \
	transport/api/forwarder/secret.c \
	transport/api/forwarder/secret.h \
	transport/api/forwarder/serve.c \
	transport/api/forwarder/server.c \
	transport/api/forwarder/server.h \
	transport/api/forwarder/transfer.c \
	transport/api/forwarder/xsp.c \
	transport/api/forwarder/xsp.h

include_HEADERS += include/libxsp_client.h include/photon_io.h include/photon_xsp.h \
	include/photon_xsp_forwarder.h

if HAVE_MPI
lib_LTLIBRARIES += libphoton-mpi.la
libphoton_mpi_la_SOURCES = transport/api/forwarder/mpi.c
libphoton_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libphoton_mpi_la_LDFLAGS = $(LIBRARY_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/transport/api/forwarder/libphoton-mpi.map
libphoton_mpi_la_LIBADD = libphoton.la $(MPI_LIBS)
endif
EXTRA_DIST += transport/api/forwarder/libphoton-mpi.map
