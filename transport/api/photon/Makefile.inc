libphoton_la_SOURCES += \
	transport/api/photon/atomic.c \
	transport/api/photon/buffers.c \
	transport/api/photon/buffers.h \
	transport/api/photon/collectives.c \
	transport/api/photon/communicators.c \
	transport/api/photon/communicators.h \
	transport/api/photon/completion.c \
	transport/api/photon/completion.h \
	transport/api/photon/config.c \
	transport/api/photon/config.h \
	transport/api/photon/datagram.c \
	transport/api/photon/datagram.h \
	transport/api/photon/datatype.c \
	transport/api/photon/datatype.h \
	transport/api/photon/device.c \
	transport/api/photon/device.h \
	transport/api/photon/direct.c \
	transport/api/photon/direct.h \
	transport/api/photon/events.c \
	transport/api/photon/events.h \
	transport/api/photon/life.c \
	transport/api/photon/probe.c \
	transport/api/photon/rendezvous.c \
	transport/api/photon/rendezvous.h \
	transport/api/photon/requests.c \
	transport/api/photon/requests.h \
	transport/api/photon/state.c \
	transport/api/photon/state.h \
	transport/api/photon/transfer.h \
	transport/api/photon/wire.c \
	transport/api/photon/wire.h

include_HEADERS += include/photon.h include/photon_api.h include/photon_atomics.h \
	include/photon_attributes.h include/photon_buffer.h include/photon_collectives.h \
	include/photon_config.h include/photon_wc.h \
	include/photon_pwc.h include/photon_request.h include/libphoton.h
photonincludedir = $(includedir)/photon
photoninclude_HEADERS = include/photon/util.h
