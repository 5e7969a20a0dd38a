EXTRA_DIST += bench/README.md bench/run bench/cases bench/implementations.sh bench/choose.awk \
	bench/chart bench/chart.awk bench/ratios.awk bench/report.awk bench/time-job bench/apps \
	bench/charm bench/lci bench/photon bench/floor bench/forwarder bench/footprint bench/harness \
	bench/profile bench/shmem bench/start bench/sweep bench/threads bench/verbs
