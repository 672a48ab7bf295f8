// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/module.h"
#include "daemon/peers/terms.h"

struct appraisal {
	struct errand errand;
	union address peer;
	uint32_t abilities;
	bool listens;
	unsigned int generation;
	/* NULL once cancelled. */
	void *owner;
	void (*done)(void *owner, uint32_t abilities);
};

static unsigned int generation;

static void appraisal_done(struct errand *errand);

static void appraisal_work(struct errand *errand)
{
	struct appraisal *appraisal = container_of(errand, struct appraisal, errand);
	enum kernel_tls tls = tls_probe_kernel();

	if (tls == KERNEL_TLS_USABLE)
		appraisal->abilities |= WIRE_HAS_KERNEL_TLS;
	else if (tls == KERNEL_TLS_LACKS_CIPHER)
		appraisal->abilities |= WIRE_LACKS_CIPHER;
	if (appraisal->listens && module_reaches_by_rdma(&appraisal->peer))
		appraisal->abilities |= WIRE_HAS_RDMA;
}

static void appraisal_run(struct appraisal *appraisal)
{
	appraisal->abilities = 0;
	appraisal->listens = module_listens_rdma();
	appraisal->generation = generation;
	errand_start(&appraisal->errand, appraisal_work, appraisal_done);
}

static void appraisal_done(struct errand *errand)
{
	struct appraisal *appraisal = container_of(errand, struct appraisal, errand);

	if (appraisal->owner && appraisal->generation != generation) {
		appraisal_run(appraisal);
		return;
	}
	if (appraisal->owner)
		appraisal->done(appraisal->owner, appraisal->abilities);
	free(appraisal);
}

struct appraisal *appraisal_start(const union address *peer, void *owner,
				  void (*done)(void *owner, uint32_t abilities))
{
	struct appraisal *appraisal = must(malloc(sizeof(*appraisal)));

	*appraisal = (struct appraisal){ .peer = *peer, .owner = owner, .done = done };
	appraisal_run(appraisal);
	return appraisal;
}

void appraisal_cancel(struct appraisal *appraisal)
{
	if (appraisal)
		appraisal->owner = NULL;
}

void appraisals_outdate(void)
{
	generation++;
}

uint32_t terms_wish(const struct conn *conn)
{
	enum config_encrypt encrypt = this_node->config->encrypt;

	if (encrypt == ENCRYPT_ALWAYS || (encrypt == ENCRYPT_AUTO && !conn_within_host(conn)))
		return WIRE_WANTS_ENCRYPTION;
	return 0;
}

int terms_decide(struct terms *terms, uint32_t abilities, const struct wire_hello *hello,
		 struct reason *reason)
{
	uint32_t both = abilities & hello->abilities, either = abilities | hello->abilities;
	bool ours_works = abilities & WIRE_HAS_KERNEL_TLS;

	*terms = (struct terms){ 0 };
	random_fill(&terms->link, sizeof(terms->link));
	terms->rdma_port = terms_rdma_port(abilities);
	terms->encrypt = !!(either & WIRE_WANTS_ENCRYPTION);
	if (!terms->encrypt || both & (WIRE_HAS_RDMA | WIRE_HAS_KERNEL_TLS))
		return 0;
	return explain(
		reason, ENOPROTOOPT,
		"the kernel of %s %s, or on a trusted network set encrypt = never on both nodes (snuclrun --encrypt never)",
		ours_works ? hello->from : own_name(),
		(ours_works ? hello->abilities : abilities) & WIRE_LACKS_CIPHER ?
			"has no ChaCha20-Poly1305 in its TLS; use Linux 5.11 or later there" :
			"has no TLS; run modprobe tls there");
}

uint32_t terms_rdma_port(uint32_t abilities)
{
	return abilities & WIRE_HAS_RDMA ? this_node->config->rdma_port : 0;
}
