FORWARDER_CLIENTS = tests/forwarder/client tests/forwarder/session
$(FORWARDER_CLIENTS): %: %.c stage.stamp
	$(STAGED_OSHCC) $< -o $@
check_DATA += $(FORWARDER_CLIENTS)
CLEANFILES += $(FORWARDER_CLIENTS)

TESTS += tests/forwarder/forwarder.test
EXTRA_DIST += $(addprefix tests/forwarder/,forwarder.test client.c fuzz.c session.c with_mpi.c)
