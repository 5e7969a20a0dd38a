bin_PROGRAMS += tools/photon-forwarder/photon-forwarder
tools_photon_forwarder_photon_forwarder_SOURCES = tools/photon-forwarder/main.c \
	tools/photon-forwarder/options.c tools/photon-forwarder/options.h
tools_photon_forwarder_photon_forwarder_LDADD = libphoton.la
tools_photon_forwarder_photon_forwarder_LDFLAGS = $(PROGRAM_RPATH)
