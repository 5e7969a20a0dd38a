repo:
  namespace: photon
  api: v2.0
