/* Adverts for buffers, their matching, and the FIN that ends each. */
#ifndef PH_PHOTON_RENDEZVOUS_H
#define PH_PHOTON_RENDEZVOUS_H

/* Drops the adverts that nobody has matched. */
void rendezvous_close(void);

#endif
